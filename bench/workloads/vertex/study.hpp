#pragma once

// The vertexer on generated time frames: how well it finds them, and how fast.

#include <functional>

#include "bench/workloads/vertex/score.hpp"
#include "bench/workloads/vertex/time_frame.hpp"

namespace beambench::bench {

/// Of those with 20 lines or more, apart from simultaneous ones within 1 mm of each other.
[[nodiscard]] VertexScore scoreFor(const TimeFrame& frame);

struct VertexStudy {
    std::string device;
    std::uint64_t lines = 0;
    VertexScore score;
    Backend checkedAgainst = Backend::Reference;  ///< the CPU for a GPU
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
    /// The time for ten times the lines, as a multiple.
    struct Growth {
        double moreCollisions = 0;
        double busierCollisions = 0;
    };

    Backend backend = Backend::Cpu;
    std::string device;
    std::uint64_t lines = 0;
    std::uint64_t vertices = 0;
    double differenceMm = 0;  ///< from the reference
    Times seconds;            ///< on a GPU, of lines in its memory
    double referenceSeconds = 0;
    std::optional<Gpu> gpu;
    std::optional<Growth> growth;
};

/// Times each case for `seconds`.
[[nodiscard]] VertexSpeed measureVertices(const FrameSource& source, Backend backend, double seconds,
                                          bool withGrowth);

}  // namespace beambench::bench
