#pragma once

#include <filesystem>

#include "bench/api/table.hpp"

namespace beambench::bench {

/// The operator's answer to a prompt. The last three need no prompt.
enum class Answer : std::uint8_t {
    Done,
    Skip,
    Abort,
    Pause,  ///< a scan waits before its next point
    GoOn,   ///< ends a pause
};

/// How far a scan is, and its main plot so far.
struct ScanStatus {
    std::size_t pointsTaken = 0;
    std::size_t points = 0;
    std::optional<double> secondsLeft;
    bool paused = false;
    std::string title;
    std::string xLabel;
    std::string yLabel;
    std::vector<double> x;  ///< this and the next two have a value for each point of the plot
    std::vector<double> y;
    std::vector<double> errors;
    std::vector<double> fitX;  ///< this and the next are the fitted curve
    std::vector<double> fitY;
    Table results;  ///< the name of each of the scan's numbers, and its value with its error as text
};

struct ProcedureStatus {
    std::string name;
    bool running = true;
    std::uint32_t run = 0;
    std::string step;
    std::size_t results = 0;  ///< of all steps and channels, so far
    std::size_t resultsInAll = 0;
    std::string prompt;  ///< the prompt that waits for an answer
    Table channels;      ///< each one's verdict, its verdict in each step, and what failed
    std::string verdict;
    std::string error;
    std::vector<std::string> warnings;
    std::filesystem::path report;
    std::optional<ScanStatus> scan;  ///< the present scan, or the last
    bool badInput = false;           ///< the cause of the error lay in the settings or the procedure's file
    std::string summary;             ///< at the end: what `procedure --json` prints
};

}  // namespace beambench::bench
