#include "bench/pipeline/live_persistence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace beambench::bench {
namespace {

constexpr auto kCellsInColumn = static_cast<std::size_t>(Persistence::kRows);

/// The row of a height above the pedestal, rounded down. The number of counts in a row is a power of two.
std::int32_t rowOfHeight(const Persistence& sum, std::int32_t height) {
    return height >> std::countr_zero(static_cast<std::uint32_t>(sum.countsInRow));
}

std::uint64_t& cellAt(Persistence& sum, std::size_t sample, std::int32_t height) {
    return sum.cells[(sample / sum.samplesInColumn * kCellsInColumn) +
                     static_cast<std::size_t>(rowOfHeight(sum, height) - sum.firstRow)];
}

}  // namespace

void LivePersistence::cover(std::int32_t least, std::int32_t most, std::size_t length) {
    const std::size_t covered = sum_.cells.size() / kCellsInColumn * sum_.samplesInColumn;
    if (least >= least_ && most <= most_ && length <= covered) {
        return;
    }
    least_ = std::min(least_, least);
    most_ = std::max(most_, most);
    length = std::max(length, covered);

    const Persistence old = sum_;
    while (rowOfHeight(sum_, most_) - rowOfHeight(sum_, least_) >= Persistence::kRows) {
        sum_.countsInRow *= 2;
    }
    while (length > std::size_t{sum_.samplesInColumn} * Persistence::kMostColumns) {
        sum_.samplesInColumn *= 2;
    }
    sum_.firstRow = rowOfHeight(sum_, least_);
    sum_.cells.assign((length + sum_.samplesInColumn - 1) / sum_.samplesInColumn * kCellsInColumn, 0);
    for (std::size_t i = 0; i < old.cells.size(); ++i) {
        if (old.cells[i] > 0) {
            const std::int32_t row = old.firstRow + static_cast<std::int32_t>(i % kCellsInColumn);
            cellAt(sum_, i / kCellsInColumn * old.samplesInColumn, row * old.countsInRow) += old.cells[i];
        }
    }
}

void LivePersistence::addIsland(std::span<const std::int16_t> samples, double pedestal) {
    if (samples.empty()) {
        return;
    }
    const auto level = static_cast<std::int32_t>(std::lround(pedestal));
    const auto [least, most] = std::ranges::minmax(samples);
    cover(least - level, most - level, samples.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
        ++cellAt(sum_, i, samples[i] - level);
    }
    ++sum_.islands;
}

}  // namespace beambench::bench
