#pragma once

// A histogram with a bin for each sample is far larger than the cache, and adding a fill to it takes longer than
// reading the fill. So the fills are first added up in 16 bits, which halves that traffic.

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/calo/cpu/kernels.hpp"
#include "engine/calo/plan.hpp"

namespace beambench::calo::cpu {

class SampleBins {
public:
    /// The most fills that it takes between two calls of spill().
    static constexpr std::size_t kMostFills = 128;
    /// A sample that is further than this from its base must be moved to the histogram with widen().
    static constexpr std::int32_t kBand = INT16_MAX / kMostFills;

    explicit SampleBins(const Rules& rules)
        : samples_(rules.samples),
          bins_(allocateBuffer(Backend::Cpu, std::size_t{rules.channels} * samples_ * sizeof(std::int16_t))),
          bases_(rules.channels) {
        std::ranges::fill(bins_.bytes(), std::byte{0});
    }

    /// A channel's bins. Its samples are added to them as they are, and may wrap around.
    [[nodiscard]] std::int16_t* of(std::uint32_t channel) const {
        return bins_.as<std::int16_t>() + (channel * samples_);
    }
    /// Notes the value that a channel's samples stay close to in this fill.
    void addBase(std::uint32_t channel, std::int32_t base) { bases_[channel] += base; }

    void endFill(std::span<std::int32_t> histogram) {
        if (++fills_ == kMostFills) {
            spill(histogram);
        }
    }

    /// Adds the bins to the histogram, and clears them.
    void spill(std::span<std::int32_t> histogram) {
        for (std::uint32_t c = 0; c < bases_.size(); ++c) {
            const std::int32_t bases = std::exchange(bases_[c], 0);
            std::int16_t* narrow = of(c);
            for (std::int32_t& bin : histogram.subspan(c * samples_, samples_)) {
                bin += bases + static_cast<std::int16_t>(std::exchange(*narrow++, 0) - bases);
            }
        }
        fills_ = 0;
    }

private:
    std::size_t samples_;
    Buffer bins_;
    std::vector<std::int32_t> bases_;
    std::size_t fills_ = 0;
};

}  // namespace beambench::calo::cpu
