// The eight steps of Table 2 in W. Gohn, "Data Acquisition with GPUs: The DAQ for the Muon g-2 Experiment at
// Fermilab", one plain loop each. It shares no arithmetic with the tuned backends, which must match it to the bit.
//
// Pedestals stay exact because everything is scaled by the length of the pedestal window.

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "engine/calo/backends.hpp"

namespace beambench::calo {
namespace {

using Marks = std::vector<bool>;

class ReferenceEngine final : public HostEngine {
public:
    explicit ReferenceEngine(const Config& config)
        : HostEngine(config), config_(config), everyChannel_(config.channels.size()) {
        std::iota(everyChannel_.begin(), everyChannel_.end(), 0U);
    }

    [[nodiscard]] Backend backend() const override { return Backend::Reference; }
    [[nodiscard]] std::string device() const override { return "CPU, plain loops"; }

private:
    Result compute(const Fill& fill, std::span<std::int32_t> histogram) override {
        fill_ = fill;
        computePedestals();
        findIslands();
        decimate(sumWaveforms(false));
        addToHistogram(histogram);
        return {summaries_, islands_, islandChannels_, islandSamples_, qSum_, {}};
    }

    [[nodiscard]] bool present(std::size_t c) const { return !fill_.channels[c].empty(); }

    /// The sample minus the pedestal, times the length of the pedestal window.
    [[nodiscard]] std::int64_t signal(std::size_t c, std::size_t t) const {
        return present(c) ? (std::int64_t{fill_.channels[c][t]} * config_.pedestalSamples) - summaries_[c].sum : 0;
    }

    [[nodiscard]] bool exceeds(std::int64_t signal, Polarity polarity, double threshold) const {
        const std::int64_t height = polarity == Polarity::Positive ? signal : -signal;
        return static_cast<double>(height) > threshold * config_.pedestalSamples;
    }

    [[nodiscard]] bool isOverThreshold(std::size_t c, std::size_t t) const {
        return present(c) && exceeds(signal(c, t), config_.polarityOf(c),
                                     config_.channels[c].threshold.value_or(config_.threshold));
    }

    [[nodiscard]] bool isMaskedTime(std::size_t t) const { return t >= config_.maskBegin && t < config_.maskEnd; }

    [[nodiscard]] bool marks(std::size_t c, std::size_t t) const {
        return isOverThreshold(c, t) && !config_.channels[c].masked && !isMaskedTime(t);
    }

    // Step 1: sum each channel's pedestal window.
    void computePedestals() {
        summaries_.assign(everyChannel_.size(), {});
        for (const std::uint32_t c : everyChannel_) {
            ChannelSummary& summary = summaries_[c];
            if (!present(c)) {
                summary.flags = kAbsent;
                continue;
            }
            for (const std::int64_t sample : fill_.channels[c].first(config_.pedestalSamples)) {
                summary.sum += sample;
                summary.sumOfSquares += sample * sample;
            }
            for (std::size_t t = 0; t < config_.pedestalSamples; ++t) {
                summary.flags |= isOverThreshold(c, t) ? kPulseInPedestal : 0;
            }
            for (const std::int16_t sample : fill_.channels[c]) {
                summary.flags |= sample <= config_.adcMin || sample >= config_.adcMax ? kSaturated : 0;
            }
        }
    }

    // Step 2: mark the samples that pass the threshold.
    [[nodiscard]] Marks markCrystals(const std::vector<std::uint32_t>& channels) const {
        Marks marked(config_.samples);
        for (const std::uint32_t c : channels) {
            for (std::size_t t = 0; t < config_.samples; ++t) {
                if (marks(c, t)) {
                    marked[t] = true;
                }
            }
        }
        return marked;
    }

    [[nodiscard]] Marks markSum() const {
        const std::vector<std::int64_t> sum = sumWaveforms(true);
        Marks marked(config_.samples);
        for (std::size_t t = 0; t < config_.samples; ++t) {
            marked[t] = exceeds(sum[t], config_.polarityOf(0), config_.threshold) && !isMaskedTime(t);
        }
        return marked;
    }

    // Step 3: widen the marks by the pre- and post-samples.
    [[nodiscard]] Marks grow(const Marks& marked) const {
        Marks grown(marked.size());
        std::size_t done = 0;
        for (std::size_t t = 0; t < marked.size(); ++t) {
            if (marked[t]) {
                done = std::max(done, t - std::min<std::size_t>(t, config_.presamples));
                for (; done < marked.size() && done <= t + config_.postsamples; ++done) {
                    grown[done] = true;
                }
            }
        }
        return grown;
    }

    // Step 4: each unbroken run of grown marks is one island.
    void merge(const Marks& grown, const std::vector<std::uint32_t>& channels) {
        for (std::uint32_t first = 0; first < config_.samples; ++first) {
            std::uint32_t end = first;
            while (end < config_.samples && grown[end]) {
                ++end;
            }
            if (end > first) {
                save(first, end, config_.islandForm == IslandForm::Truncated ? truncate(first, end) : channels);
                first = end;
            }
        }
    }

    /// The crystals that pass their threshold in the island, and their neighbours. If only their sum passes, all
    /// crystals.
    [[nodiscard]] std::vector<std::uint32_t> truncate(std::size_t first, std::size_t end) const {
        std::vector<Channel> hit;
        for (const std::uint32_t c : everyChannel_) {
            for (std::size_t t = first; t < end; ++t) {
                if (marks(c, t)) {
                    hit.push_back(config_.channels[c]);
                    break;
                }
            }
        }
        std::vector<std::uint32_t> kept;
        std::ranges::copy_if(everyChannel_, std::back_inserter(kept), [&](std::uint32_t c) {
            return hit.empty() || std::ranges::any_of(hit, [&](const Channel& other) {
                       return std::abs(other.x - config_.channels[c].x) <= 1 &&
                              std::abs(other.y - config_.channels[c].y) <= 1;
                   });
        });
        return kept;
    }

    // Step 5: copy the island's samples.
    void save(std::uint32_t first, std::uint32_t end, const std::vector<std::uint32_t>& channels) {
        islands_.push_back({.firstSample = first,
                            .length = end - first,
                            .channelCount = static_cast<std::uint32_t>(channels.size()),
                            .channelOffset = static_cast<std::uint32_t>(islandChannels_.size()),
                            .sampleOffset = static_cast<std::uint32_t>(islandSamples_.size())});
        for (const std::uint32_t c : channels) {
            islandChannels_.push_back(c);
            for (std::size_t t = first; t < end; ++t) {
                islandSamples_.push_back(present(c) ? fill_.channels[c][t] : std::int16_t{0});
            }
        }
    }

    void findIslands() {
        islands_.clear();
        islandChannels_.clear();
        islandSamples_.clear();
        if (config_.islandForm == IslandForm::PerCrystal) {
            for (const std::uint32_t c : everyChannel_) {
                merge(grow(markCrystals({c})), {c});
            }
            std::ranges::stable_sort(islands_, {}, &Island::firstSample);
        } else {
            const bool onSum = config_.thresholdOn == ThresholdOn::Sum;
            merge(grow(onSum ? markSum() : markCrystals(everyChannel_)), everyChannel_);
        }
    }

    // Step 6: add the channels up.
    [[nodiscard]] std::vector<std::int64_t> sumWaveforms(bool skipMasked) const {
        std::vector<std::int64_t> sum(config_.samples);
        for (const std::uint32_t c : everyChannel_) {
            for (std::size_t t = 0; t < config_.samples && !(skipMasked && config_.channels[c].masked); ++t) {
                sum[t] += signal(c, t);
            }
        }
        return sum;
    }

    // Step 7: add groups of samples up into the Q-sum.
    void decimate(const std::vector<std::int64_t>& sum) {
        qSum_.assign(plan().rules.sumBins, 0);
        for (std::size_t t = 0; t < sum.size(); ++t) {
            qSum_[t / config_.sumDecimation] += sum[t];
        }
        const std::int64_t window = config_.pedestalSamples;
        for (std::int64_t& bin : qSum_) {
            const std::int64_t nearest = (2 * std::abs(bin) + window) / (2 * window);
            bin = bin < 0 ? -nearest : nearest;
        }
    }

    // Step 8: add the fill to the Q histogram.
    void addToHistogram(std::span<std::int32_t> histogram) const {
        for (const std::uint32_t c : everyChannel_) {
            const auto bins = histogram.subspan(std::size_t{c} * plan().rules.histogramBins);
            for (std::uint32_t t = 0; t < fill_.channels[c].size(); ++t) {
                bins[t / config_.histogramDecimation] += fill_.channels[c][t];
            }
        }
    }

    Config config_;
    std::vector<std::uint32_t> everyChannel_;
    Fill fill_;
    std::vector<ChannelSummary> summaries_;
    std::vector<Island> islands_;
    std::vector<std::uint32_t> islandChannels_;
    std::vector<std::int16_t> islandSamples_;
    std::vector<std::int64_t> qSum_;
};

}  // namespace

std::unique_ptr<Engine> makeReferenceEngine(const Config& config) {
    return std::make_unique<ReferenceEngine>(config);
}

}  // namespace beambench::calo
