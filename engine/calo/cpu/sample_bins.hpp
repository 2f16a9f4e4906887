#pragma once

// A histogram with a bin for each sample is far larger than the cache, and adding a fill to it takes longer than
// reading the fill. So only each sample's distance from the pedestal is added up, which needs fewer bits: 8 for a
// channel with little noise, and 16 for the others. addNarrowly() moves sums that grow too large to the histogram.

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/calo/cpu/kernels.hpp"
#include "engine/calo/plan.hpp"

namespace beambench::calo::cpu {

class SampleBins {
public:
    explicit SampleBins(const Rules& rules)
        : samples_(rules.samples),
          bins_(allocateBuffer(Backend::Cpu, std::size_t{rules.channels} * samples_ * sizeof(std::int16_t))),
          channels_(rules.channels) {
        std::ranges::fill(bins_.bytes(), std::byte{0});
    }

    /// Call it before a channel's samples are added. `base` is the value that will be subtracted from them, and
    /// `variance` is that of their noise.
    void beginFill(std::uint32_t channel, std::int32_t base, double variance) {
        // With a higher rms than this, 8 bits overflow so often that 16 bits are quicker.
        constexpr double kMostNoiseForBytes = 6;
        Account& account = channels_[channel];
        if (std::exchange(account.isEmpty, false)) {
            account.usesBytes = variance <= kMostNoiseForBytes * kMostNoiseForBytes;
        }
        account.bases += base;
    }

    [[nodiscard]] NarrowBins of(std::uint32_t channel, std::uint32_t firstSample) const {
        const std::size_t start = channel * samples_;
        if (channels_[channel].usesBytes) {
            return bins_.as<std::int8_t>() + (start * sizeof(std::int16_t)) + firstSample;
        }
        return bins_.as<std::int16_t>() + start + firstSample;
    }

    /// Adds the bins to the histogram, and clears them.
    void spill(std::span<std::int32_t> histogram) {
        for (std::uint32_t c = 0; c < channels_.size(); ++c) {
            const auto add = [&, bases = channels_[c].bases](auto* narrow) {
                for (std::int32_t& bin : histogram.subspan(c * samples_, samples_)) {
                    bin = wrappingSum(bin, bases + std::exchange(*narrow++, 0));
                }
            };
            std::visit(add, of(c, 0));
            channels_[c] = {};
        }
    }

private:
    /// What a channel's bins hold.
    struct Account {
        bool isEmpty = true;
        bool usesBytes = false;
        std::int64_t bases = 0;
    };

    std::size_t samples_;
    Buffer bins_;
    std::vector<Account> channels_;
};

}  // namespace beambench::calo::cpu
