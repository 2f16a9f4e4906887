#pragma once

// The vertexer on generated time frames: how well it finds them, and how fast.

#include <functional>

#include "bench/workloads/vertex/score.hpp"
#include "bench/workloads/vertex/time_frame.hpp"

namespace beambench::bench {

/// An empty score for which a collision is findable if it has 20 lines, and no simultaneous one is within 1 mm.
[[nodiscard]] VertexScore scoreFor(const TimeFrame& frame);

struct VertexStudy {
    std::string device;
    std::uint64_t lines = 0;
    VertexScore score;
    Backend checkedAgainst = Backend::Reference;  ///< the reference for the CPU, and the CPU for any other backend
    double differenceMm = 0;
};

[[nodiscard]] VertexStudy studyVertices(const FrameSource& source, Backend backend, std::uint64_t frames);

struct VertexSpeed {
    struct Times {
        double chain = 0;
        double fit = 0;
    };
    struct Gpu {
        Times threadForPeak;
        double fromHostSeconds = 0;  ///< with the copy from pinned memory
    };
    /// How many times longer a frame with ten times the lines takes.
    struct Growth {
        double moreCollisions = 0;
        double busierCollisions = 0;
    };

    Backend backend = Backend::Cpu;
    std::string device;
    std::uint64_t lines = 0;
    std::uint64_t vertices = 0;
    double differenceMm = 0;  ///< from the reference
    Times seconds;            ///< on a GPU, with the lines already in its memory
    double referenceSeconds = 0;
    std::optional<Gpu> gpu;
    std::optional<Growth> growth;
};

/// Times each case for `seconds`.
[[nodiscard]] VertexSpeed measureVertices(const FrameSource& source, Backend backend, double seconds,
                                          bool withGrowth);

}  // namespace beambench::bench
