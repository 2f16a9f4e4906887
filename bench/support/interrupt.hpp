#pragma once

// What Ctrl-C does, and with it every other signal by which a user or a batch system asks a program to end.

namespace beambench::bench {

/// From now on a signal ends the program at once, with exit status 1. Unfinished output files are removed, and
/// `lastWords` is called on another thread.
void leaveAtInterrupt(void (*lastWords)());

/// For work that stops cleanly by itself: from now on the first signal only sets interrupted(). Another one, a
/// second or more later, ends the program at once.
void catchInterrupts();
[[nodiscard]] bool interrupted();

/// While an object of this class exists, no signal ends the program.
class Uninterruptible {
public:
    Uninterruptible();
    Uninterruptible(const Uninterruptible&) = delete;
    Uninterruptible& operator=(const Uninterruptible&) = delete;
    ~Uninterruptible();
};

}  // namespace beambench::bench
