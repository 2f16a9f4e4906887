#pragma once

#include <filesystem>

#include "bench/api/table.hpp"

namespace beambench::bench {

/// The operator's answer to a prompt.
enum class Answer : std::uint8_t { Done, Skip, Abort };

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
};

}  // namespace beambench::bench
