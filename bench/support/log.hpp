#pragma once

// Messages for the operator, on standard error.

#include <cstdint>
#include <string>
#include <string_view>

namespace beambench::bench {

/// The text with each control character written out, such as \n or \x1b, so that a terminal shows it and does not
/// obey it.
[[nodiscard]] std::string printable(std::string_view text);

void logInfo(std::string_view message);
void logWarning(std::string_view message);
void logError(std::string_view message);
void logOnlyWarnings(bool only = true);
/// Sets the name that is put in front of the calling thread's messages.
void logAs(std::string name);
[[nodiscard]] std::string logName();

/// While it exists, the calling thread logs nothing. It is for a trial of work that is done again afterwards.
class MutedLog {
public:
    MutedLog();
    MutedLog(const MutedLog&) = delete;
    MutedLog& operator=(const MutedLog&) = delete;
    ~MutedLog();
};

/// For a warning that may come with every fill: the first ten are shown, then the 100th, the 1000th and so on.
class RepeatedWarning {
public:
    void operator()(const std::string& message);

private:
    std::uint64_t count_ = 0;
    std::uint64_t nextShown_ = 1;
};

}  // namespace beambench::bench
