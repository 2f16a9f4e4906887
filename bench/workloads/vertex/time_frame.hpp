#pragma once

#include "beambench/vertex.hpp"
#include "bench/workloads/vertex/settings.hpp"

namespace beambench::bench {

/// What time frames are generated from.
struct FrameSource {
    VertexSettings settings;
    std::int64_t seed = 1;
};

[[nodiscard]] inline FrameSource frameSourceOf(const Settings& settings) {
    return {settings.sections.get<VertexSettings>(), settings.seed};
}

/// Lines from a simple model of ALICE's inner tracker in continuous readout. The beam is at x = y = 0.
struct TimeFrame {
    static constexpr double kUsualNs = 32 * 3564 * 24.95;

    /// The frame depends only on the source and the index, and not on the frames made before it.
    TimeFrame(const FrameSource& source, std::uint64_t index);

    double readoutNs;                   ///< a line's time is its readout frame
    std::vector<vertex::Line> lines;    ///< by readout frame, and in no order within one
    std::vector<vertex::Vertex> truth;  ///< by time, which is exact
};

enum class LinesFrom : std::uint8_t { File, Generator };

[[nodiscard]] vertex::Cuts cutsOf(const VertexSettings& own, LinesFrom from);

}  // namespace beambench::bench
