#pragma once

// A simple model of ALICE's time projection chamber (TPC), for the example network. docs/inference.md describes
// it.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace beambench::bench {

struct TpcClusters {
    static constexpr std::size_t kRows = 3;
    static constexpr std::size_t kSide = 9;  ///< pads, and time bins
    static constexpr std::size_t kFeatures = (kRows * kSide * kSide) + 3;
    static constexpr std::array<std::string_view, 7> kOutputs{
        "pad_offset", "time_offset", "pad_width", "time_width", "charge_ratio", "pads_per_row", "bins_per_row"};

    /// Any cluster can be made without those before it.
    TpcClusters(std::uint64_t seed, std::uint64_t first, std::size_t count);

    std::vector<float> features;
    std::vector<float> truth;
    std::vector<float> centroids;  ///< the same outputs, from centres of gravity
};

}  // namespace beambench::bench
