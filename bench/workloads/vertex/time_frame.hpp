#pragma once

#include "beambench/vertex.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// A toy of ALICE's inner layers in continuous readout. The beam is at x = y = 0.
struct TimeFrame {
    static constexpr double kUsualNs = 32 * 3564 * 24.95;

    /// Frame `index` of the seed, whichever were made before it.
    TimeFrame(const Settings& settings, std::uint64_t index);

    double readoutNs;                   ///< a line's time is its readout frame
    std::vector<vertex::Line> lines;    ///< by readout frame, and in no order within one
    std::vector<vertex::Vertex> truth;  ///< by time, which is exact
};

enum class LinesFrom : std::uint8_t { File, Generator };

[[nodiscard]] vertex::Cuts cutsOf(const Settings& settings, LinesFrom from);

}  // namespace beambench::bench
