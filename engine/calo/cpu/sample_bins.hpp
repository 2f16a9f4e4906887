#pragma once

// A histogram with a bin for each sample is far larger than the cache, and adding a fill to it takes longer than
// reading the fill. So only each sample's distance from the pedestal is added up, which needs fewer bits: 8 for a
// channel with little noise, and 16 for the others. Sums that grow too large are moved to the histogram.

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/calo/cpu/kernels.hpp"
#include "engine/calo/plan.hpp"

namespace beambench::calo::cpu {

class SampleBins {
public:
    /// A channel, and one of its samples.
    struct Place {
        std::uint32_t channel;
        std::uint32_t sample;
    };

    /// One pass scans at most `tileWords` words.
    SampleBins(const Rules& rules, std::size_t tileWords)
        : samples_(rules.samples),
          bins_(allocateBuffer(Backend::Cpu, std::size_t{rules.channels} * samples_ * sizeof(std::int16_t))),
          channels_(rules.channels),
          words_(tileWords) {
        overflows_.reserve(tileWords * rules.channels);
        std::ranges::fill(bins_.bytes(), std::byte{0});
    }

    /// Call it before a channel's samples are added. `base` is the value that will be subtracted from them, and
    /// `variance` is that of their noise.
    void beginFill(std::uint32_t channel, std::int32_t base, double variance) {
        // With a higher rms than this, 8 bits overflow so often that 16 bits are quicker.
        constexpr double kMostNoiseForBytes = 12;
        Account& account = channels_[channel];
        if (std::exchange(account.isEmpty, false)) {
            account.usesBytes = variance <= kMostNoiseForBytes * kMostNoiseForBytes;
        }
        account.bases += base;
    }

    /// Does what cpu::scan() does, and adds sample - base to each sample's bin. `own` is where the pass's samples
    /// begin, and `next` is where its next samples begin. Call finishTile() before the samples are gone.
    std::size_t scan(const Pass& pass, std::int16_t base, Place own, Place next,
                     std::span<std::int32_t> histogram) {
        const Listed listed = scanAndAddNarrowly(pass, {base, of(own), of(next), words_.data()});
        for (const std::uint32_t word : std::span(words_).first(listed.overflows)) {
            const std::uint32_t offset = word * kWordSamples;
            const std::size_t count = std::min<std::size_t>(kWordSamples, pass.samples.size() - offset);
            overflows_.push_back({pass.samples.subspan(offset, count), base,
                                  of({own.channel, own.sample + offset}),
                                  &histogram[(own.channel * samples_) + own.sample + offset]});
        }
        return listed.alerts;
    }

    /// Adds the words that did not fit into their bins to the histogram. Their bins in the histogram must be
    /// fetched from memory, which is quicker for many words at once.
    void finishTile() {
        addWidely(overflows_);
        overflows_.clear();
    }

    /// Adds the bins to the histogram, and clears them.
    void spill(std::span<std::int32_t> histogram) {
        for (std::uint32_t c = 0; c < channels_.size(); ++c) {
            const auto add = [&, bases = channels_[c].bases](auto* narrow) {
                for (std::int32_t& bin : histogram.subspan(c * samples_, samples_)) {
                    bin = wrappingSum(bin, bases + std::exchange(*narrow++, 0));
                }
            };
            std::visit(add, of({c, 0}));
            channels_[c] = {};
        }
    }

private:
    /// What a channel's bins hold.
    struct Account {
        bool isEmpty = true;
        bool usesBytes = false;
        std::int64_t bases = 0;  ///< the sum of the bases of the fills in the bins
    };

    [[nodiscard]] NarrowBins of(Place place) const {
        const std::size_t start = place.channel * samples_;
        if (channels_[place.channel].usesBytes) {
            return bins_.as<std::int8_t>() + (start * sizeof(std::int16_t)) + place.sample;
        }
        return bins_.as<std::int16_t>() + start + place.sample;
    }

    std::size_t samples_;
    Buffer bins_;
    std::vector<Account> channels_;
    std::vector<std::uint32_t> words_;
    std::vector<Overflow> overflows_;
};

}  // namespace beambench::calo::cpu
