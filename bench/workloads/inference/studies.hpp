#pragma once

// The bench's two networks against the truth of their generators, and the samples that they are trained on.

#include <array>

#include "bench/calibration/calibration.hpp"
#include "bench/support/moments.hpp"
#include "bench/workloads/inference/tpc_clusters.hpp"

namespace beambench::bench {

/// Rows for a network, and what it should make of them.
struct TrainingSample {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    std::vector<float> features;
    std::vector<float> truth;
};

struct PileupStudy {
    struct Tags {
        std::uint64_t right = 0;
        std::uint64_t fake = 0;
    };

    std::string device;
    std::uint64_t piled = 0;  ///< islands with two positrons or more of at least 100 MeV
    std::uint64_t clean = 0;
    Tags network;
    std::optional<Tags> templateFit;  ///< the fit tags an island in which it finds two such positrons

    [[nodiscard]] double efficiency(const Tags& tags) const {
        return static_cast<double>(tags.right) / static_cast<double>(piled);
    }
    [[nodiscard]] double fakeRate(const Tags& tags) const {
        return static_cast<double>(tags.fake) / static_cast<double>(clean);
    }
};

/// `model` is a file, or empty for the built-in one. `kept` may be null.
[[nodiscard]] PileupStudy studyPileup(const Settings& settings, const db::RunConstants& constants, Backend backend,
                                      const std::string& model, std::uint64_t fills, TrainingSample* kept);

struct TpcStudy {
    using Residuals = std::array<Moments, TpcClusters::kOutputs.size()>;

    std::string device;
    Residuals network;
    Residuals centroid;
};

[[nodiscard]] TpcStudy studyTpc(inference::Precision precision, std::int64_t seed, Backend backend,
                                const std::string& model, std::uint64_t clusters, TrainingSample* kept);

}  // namespace beambench::bench
