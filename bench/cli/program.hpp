#pragma once

namespace beambench::cli {

/// Does what the program's arguments ask for, and returns its exit status.
int runCommand(int argc, char** argv);

}  // namespace beambench::cli
