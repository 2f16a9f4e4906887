#pragma once

#include <span>
#include <string>
#include <string_view>

#include "beambench/errors.hpp"

namespace beambench::bench {

struct PythonNeed {
    std::string_view work;    ///< such as "writing a ROOT file"
    std::string_view module;  ///< what must be there besides the package beambench
    std::string_view extra;   ///< the package's extra that installs it, in brackets; may be empty
};

/// The work needs the Python package. The message says what to install.
class NeedsPython : public InputError {
public:
    explicit NeedsPython(const PythonNeed& own);

    PythonNeed need;
};

/// Replaces this process with `python3 -m beambench ARGUMENTS`, which has the same commands. It returns only if
/// there is no such python3, or if that lacks what is needed.
void continueInPython(const PythonNeed& need, std::span<const std::string> arguments);

}  // namespace beambench::bench
