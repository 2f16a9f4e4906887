#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "beambench/backend.hpp"

namespace beambench::bench {

/// The shares of its time that one AI Engine tile spends in each state, as modelled.
struct TileLoad {
    unsigned column = 0;
    unsigned row = 0;
    double busy = 0;
    double starved = 0;
    double blocked = 0;
};

/// The vertex finder's results against the truth, and one readout frame of its latest time frame. Lengths are in
/// mm.
struct VertexDisplay {
    static constexpr double kUmInBin = 2;
    static constexpr std::size_t kBins = 101;  ///< centred on a residual of 0

    struct Point {
        double z = 0;
        double x = 0;
    };
    struct Segment {
        Point from;
        Point to;
    };

    std::uint64_t findable = 0;
    std::uint64_t matched = 0;  ///< findable vertices that were found
    std::uint64_t found = 0;
    std::uint64_t fakes = 0;
    std::vector<std::uint64_t> residuals = std::vector<std::uint64_t>(kBins);  ///< a histogram, in z
    std::vector<Segment> lines;                                                ///< a sample of the tracks
    std::vector<Point> vertices;
    std::vector<Point> truth;
};

struct WorkloadInfo {
    std::string name;
    std::string summary;
    std::string item;  ///< the noun for what it counts, such as "event"
    std::vector<Backend> backends;
    /// What each file holds that ComputeFiles takes, in words. Empty if the workload reads no files.
    std::vector<std::string> inputs;
    std::vector<std::string> endings;  ///< of the names of those files, such as ".lhe"
    std::string outputEnding;
};

/// One workload on one backend, fed by its generator.
struct EngineStatus {
    /// The histogram of errors has bins of half a decade, from 1e-17. Its first and last bin also take all beyond
    /// them.
    static constexpr double kFirstDecade = -17;
    static constexpr double kDecadesInBin = 0.5;
    static constexpr std::size_t kErrorBins = 30;

    std::string workload;
    Backend backend = Backend::Cpu;
    bool running = false;
    std::string error;  ///< why it stopped by itself
    std::string device;
    std::string task;       ///< such as "gg_ttg in f32"
    bool modelled = false;  ///< the rate and the energy are not measured
    std::uint64_t items = 0;
    std::uint64_t invalid = 0;  ///< items that gave no result
    double itemsPerS = 0;
    std::optional<double> joulesPerItem;
    std::vector<std::uint64_t> errors;  ///< a histogram of a sample's relative errors against the reference
    double worstError = 0;
    std::vector<TileLoad> tiles;
    std::optional<VertexDisplay> vertices;

    void addError(double error) {
        const double bin = (std::log10(error) - kFirstDecade) / kDecadesInBin;
        errors.resize(kErrorBins);
        ++errors.at(bin < kErrorBins ? static_cast<std::size_t>(std::max(bin, 0.0)) : kErrorBins - 1);
        worstError = std::max(worstError, error);
    }
};

}  // namespace beambench::bench
