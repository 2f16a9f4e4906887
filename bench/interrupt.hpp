#pragma once

namespace beambench::bench {

/// From now on Ctrl-C, SIGTERM and SIGHUP only set interrupted(). Another one, a second or more later, ends the
/// program at once.
void catchInterrupts();
[[nodiscard]] bool interrupted();

}  // namespace beambench::bench
