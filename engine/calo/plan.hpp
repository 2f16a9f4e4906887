#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "beambench/calo.hpp"
#include "engine/calo/arithmetic.hpp"
#include "engine/calo/pulses/rules.hpp"

namespace beambench::calo {

/// A checked configuration, and the sizes and tables that follow from it.
struct Plan {
    /// Throws InputError.
    explicit Plan(const Config& config);

    /// Throws InputError if the fill does not have this shape.
    void checkShape(const Fill& fill) const;

    [[nodiscard]] std::size_t fillSamples() const { return std::size_t{rules.channels} * rules.samples; }
    [[nodiscard]] std::size_t histogramSize() const { return std::size_t{rules.channels} * rules.histogramBins; }
    [[nodiscard]] std::size_t maxIslands() const { return maxIslandsPerSet * rules.markSets(); }
    /// Result::islandChannels starts with every channel in order; truncated islands add their own lists.
    [[nodiscard]] std::size_t maxIslandChannels() const {
        return rules.channels * (1 + (rules.form == IslandForm::Truncated ? maxIslandsPerSet : 0));
    }

    Rules rules{};
    std::vector<ChannelRule> channels;
    /// Channel c and its neighbours are neighbours[neighbourBegin[c]] up to neighbours[neighbourBegin[c + 1]].
    std::vector<std::uint32_t> neighbourBegin;
    std::vector<std::uint32_t> neighbours;
    std::size_t maxIslandsPerSet = 0;
    /// The number of fills between flushes: as configured, or fewer where a 32-bit bin could overflow.
    std::uint32_t flushEvery = 0;
    PulsePlan pulses;
};

}  // namespace beambench::calo
