#pragma once

#include <span>

#include "bench/api/status.hpp"

namespace beambench::bench {

/// Adds one channel's islands to a Persistence plot.
class LivePersistence {
public:
    void countFill() { ++sum_.fills; }
    void addIsland(std::span<const std::int16_t> samples, double pedestal);
    [[nodiscard]] const Persistence& sum() const { return sum_; }

private:
    /// Makes room for these heights, and for an island of this length.
    void cover(std::int32_t least, std::int32_t most, std::size_t length);

    Persistence sum_;
    std::int32_t least_ = 0;
    std::int32_t most_ = 0;
};

}  // namespace beambench::bench
