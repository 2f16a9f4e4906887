#pragma once

#include <optional>
#include <string>
#include <vector>

#include "beambench/inference.hpp"

namespace beambench::bench {

struct BatchSpeed {
    std::size_t rows = 0;
    double seconds = 0;  ///< the median time of one call
    std::optional<double> peerSeconds;
};

struct InferenceSpeed {
    std::string model;
    Backend backend = Backend::Cpu;
    std::string device;
    std::size_t passes = 0;
    std::size_t scratchBytes = 0;
    double coldSeconds = 0;    ///< from the file's bytes to an engine, with an empty cache
    double cachedSeconds = 0;  ///< the same, with the cache filled
    double error = 0;          ///< against the reference in FP32, relative to the output's scale
    bool resultsMatch = false;
    std::vector<BatchSpeed> batches;      ///< the largest first
    double baselineRowsPerS = 0;          ///< the reference on one thread
    std::optional<double> limitRowsPerS;  ///< on a GPU, only reading the inputs
};

struct InferenceCase {
    std::string model;  ///< empty for the TPC network, 246-128-128-7
    std::optional<std::uint64_t> rows;
    double seconds = 2;
    std::string peer;  ///< a shell command: given MODEL ROWS PRECISION BACKEND, it prints its seconds for a call
};

/// On a CPU it takes one thread. On a GPU the rows are in its memory, in the given precision.
[[nodiscard]] InferenceSpeed measureInference(inference::Precision precision, std::int64_t seed, Backend backend,
                                              const InferenceCase& wanted);

/// The same for each network of the suite, at a large and a small batch unless the case names one. The peer is
/// started once, with its four arguments for each batch, and prints a line for each.
[[nodiscard]] std::vector<InferenceSpeed> measureInferenceSuite(inference::Precision precision, std::int64_t seed,
                                                                Backend backend, const InferenceCase& wanted);

}  // namespace beambench::bench
