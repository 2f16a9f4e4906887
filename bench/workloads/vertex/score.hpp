#pragma once

#include <array>

#include "beambench/vertex.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {

/// Compares found with known vertices. Each matches at most one other, at the same time and within 0.5 mm in z.
struct VertexScore {
    /// A known vertex is findable if it has this many lines, and no simultaneous one is within `apartMm` in z.
    std::uint32_t leastLines = 20;
    double apartMm = 0;
    double readoutNs = 0;  ///< if not 0, vertices in one readout frame of this length are simultaneous

    std::uint64_t findable = 0;
    std::uint64_t matched = 0;  ///< findable vertices that were found
    std::uint64_t found = 0;
    std::uint64_t fakes = 0;         ///< found vertices that match no known one, findable or not
    std::vector<double> zResiduals;  ///< found less true z of the matched vertices, in mm
    std::array<Moments, 3> residuals;
    std::array<Moments, 3> pulls;

    void add(std::span<const vertex::Vertex> vertices, std::span<const vertex::Vertex> known);

    [[nodiscard]] double efficiency() const {
        return static_cast<double>(matched) / static_cast<double>(findable);
    }
    [[nodiscard]] double fakeRate() const { return static_cast<double>(fakes) / static_cast<double>(found); }
    [[nodiscard]] double medianZResidual() const;
};

/// The furthest, in mm, that two backends put a vertex apart. Infinite if they differ in anything that is counted.
[[nodiscard]] double differenceOf(const vertex::Result& a, const vertex::Result& b);
inline constexpr double kSameVertexMm = 1e-3;

}  // namespace beambench::bench
