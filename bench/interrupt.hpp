#pragma once

namespace beambench::bench {

/// From now on Ctrl-C, SIGTERM, SIGQUIT and SIGHUP only set interrupted(). Another one, a second or more later,
/// ends the program at once.
void catchInterrupts();
[[nodiscard]] bool interrupted();

/// While one lives, no further signal ends the program.
class Uninterruptible {
public:
    Uninterruptible();
    Uninterruptible(const Uninterruptible&) = delete;
    Uninterruptible& operator=(const Uninterruptible&) = delete;
    ~Uninterruptible();
};

}  // namespace beambench::bench
