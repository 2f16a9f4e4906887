#pragma once

#include <functional>
#include <map>

#include "bench/support/cluster.hpp"
#include "bench/workloads/amplitude/parameters.hpp"
#include "bench/workloads/amplitude/setup.hpp"

namespace beambench::bench {

struct FileEvaluation {
    Backend backend = Backend::Cpu;
    std::string device;
    bool emulated = false;
    std::map<amplitude::Process, std::uint64_t> byProcess;
    ModelParameters parameters;
    // Each event of the file is evaluated, skipped, or counted in tally.invalid.
    std::uint64_t evaluated = 0;
    std::uint64_t skipped = 0;
    amplitude::Tally tally;
    std::uint64_t putOnShell = 0;
    std::uint64_t ownAlphaS = 0;  ///< events that used the strong coupling that the file gives for them
    std::uint64_t malformed = 0;
    std::uint64_t offShell = 0;
    std::uint64_t unbalanced = 0;
    Differences fromFile;  ///< between the results and the file's me2 column
    std::string cut;
    std::vector<std::string> warnings;
};

/// Calls `take` in order for each event that is not skipped, with its place among all of the file's events. An
/// invalid one has NaN. Memory does not grow with the file. Throws InputError.
[[nodiscard]] FileEvaluation evaluateFile(const std::filesystem::path& path, const Settings& settings,
                                          Backend backend,
                                          const std::function<void(std::uint64_t event, double me2)>& take,
                                          Cluster* cluster = nullptr);

}  // namespace beambench::bench
