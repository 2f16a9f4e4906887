// One pass over the samples feeds the histogram, the Q-sum and the marks. The vector loop only notices stretches
// that leave a channel's quiet band; those few are then examined sample by sample, while still in the cache.

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/calo/backends.hpp"
#include "engine/calo/cpu/kernels.hpp"

namespace beambench::calo {
namespace {

/// A fill is scanned in tiles of this many samples: enough for the prefetchers to get going, and few enough for
/// the sums over channels to stay in the cache.
constexpr std::uint32_t kTileSamples = 65536;
constexpr std::uint32_t kMarksPerWord = 64;

/// Reserves room for the worst possible fill. Pages that no fill reaches never take up physical memory.
template <class T>
using Room = std::unique_ptr<T[]>;  // NOLINT(*-avoid-c-arrays)

template <class T>
Room<T> makeRoom(std::size_t count) {
    return std::make_unique_for_overwrite<T[]>(count);  // NOLINT(*-avoid-c-arrays)
}

class CpuEngine final : public HostEngine {
public:
    explicit CpuEngine(const Config& config)
        : HostEngine(config),
          rules_(plan().rules),
          tileSamples_(std::max(kTileSamples / (8 * rules_.histogramDecimation), 1U) * 8 *
                       rules_.histogramDecimation),
          wordsPerSet_((rules_.samples + kMarksPerWord - 1) / kMarksPerWord),
          qFromBins_(rules_.sumDecimation % rules_.histogramDecimation == 0 &&
                     rules_.channels * rules_.histogramDecimation <= kMaxGroupSamples),
          summaries_(rules_.channels),
          cuts_(rules_.channels),
          hit_(rules_.channels),
          marks_(wordsPerSet_ * rules_.markSets()),
          alerts_(cpu::maxAlerts(tileSamples_)),
          sharedBins_(tileSamples_ / rules_.histogramDecimation),
          sampleSums_(!qFromBins_ || rules_.thresholdOn == ThresholdOn::Sum ? tileSamples_ : 0),
          qSum_(rules_.sumBins),
          islandSamples_(makeRoom<std::int16_t>(plan().fillSamples())) {
        islands_.reserve(plan().maxIslands());
        islandChannels_.reserve(plan().maxIslandChannels());
        islandChannels_.resize(rules_.channels);
        std::iota(islandChannels_.begin(), islandChannels_.end(), 0U);
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cpu; }
    [[nodiscard]] std::string device() const override { return "CPU, " + cpu::instructionSet(); }

private:
    Result compute(const Fill& fill, std::span<std::int32_t> histogram) override {
        channels_ = fill.channels;
        measurePedestals();
        std::ranges::fill(qSum_, 0);
        for (std::uint32_t begin = 0; begin < rules_.samples; begin += tileSamples_) {
            scanTile({begin, std::min(begin + tileSamples_, rules_.samples)}, histogram);
        }
        for (std::uint32_t bin = 0; bin < rules_.sumBins; ++bin) {
            qSum_[bin] = rules_.qBin(bin, qSum_[bin], pedestalSum_);
        }

        islands_.clear();
        islandChannels_.resize(rules_.channels);
        sampleCount_ = 0;
        for (std::uint32_t set = 0; set < rules_.markSets(); ++set) {
            findIslands(set);
        }
        copyIslands();
        if (rules_.form == IslandForm::PerCrystal) {
            sortByTime(islands_);
        }
        return {summaries_, islands_, islandChannels_, {islandSamples_.get(), sampleCount_}, qSum_, {}};
    }

    [[nodiscard]] std::int32_t sign(std::uint32_t c) const { return plan().channels[c].sign; }

    void measurePedestals() {
        pedestalSum_ = 0;
        std::int64_t unmaskedSum = 0;
        for (std::uint32_t c = 0; c < rules_.channels; ++c) {
            ChannelSummary& summary = summaries_[c] = {};
            cuts_[c] = kNever;
            if (channels_[c].empty()) {
                summary.flags = kAbsent;
                continue;
            }
            std::int32_t highest = INT32_MIN;
            for (const std::int32_t sample : channels_[c].first(rules_.pedestalSamples)) {
                summary.sum += sample;
                summary.sumOfSquares += std::int64_t{sample} * sample;
                highest = std::max(highest, sign(c) * sample);
            }
            const std::int32_t cut = rules_.cut(sign(c), plan().channels[c].scaledThreshold, summary.sum);
            summary.flags = highest > cut ? kPulseInPedestal : 0;
            pedestalSum_ += summary.sum;
            if (!plan().channels[c].masked) {
                cuts_[c] = cut;
                unmaskedSum += summary.sum;
            }
        }
        sumCut_ = rules_.cut(rules_.sumSign, rules_.scaledSumThreshold, unmaskedSum);
    }

    void scanTile(cpu::Stretch tile, std::span<std::int32_t> histogram) {
        std::ranges::fill(sharedBins_, 0);
        std::ranges::fill(sampleSums_, 0);
        const std::uint32_t length = tile.end - tile.begin;
        // Masked channels come last, since they count in the Q-sum but not in the sum that is compared with the
        // threshold.
        scanChannels(tile, false, histogram);
        if (rules_.thresholdOn == ThresholdOn::Sum) {
            mark(std::span<const std::int32_t>(sampleSums_).first(length), tile.begin, rules_.sumSign, sumCut_, 0);
        }
        scanChannels(tile, true, histogram);

        const std::uint32_t width = qFromBins_ ? rules_.histogramDecimation : 1;
        const std::vector<std::int32_t>& sums = qFromBins_ ? sharedBins_ : sampleSums_;
        std::uint32_t bin = tile.begin / rules_.sumDecimation;
        std::uint32_t filled = tile.begin % rules_.sumDecimation;
        for (std::uint32_t i = 0; i * width < length; ++i) {
            qSum_[bin] += sums[i];
            filled += width;
            if (filled == rules_.sumDecimation) {
                filled = 0;
                ++bin;
            }
        }
    }

    void scanChannels(cpu::Stretch tile, bool masked, std::span<std::int32_t> histogram) {
        for (std::uint32_t c = 0; c < rules_.channels; ++c) {
            if (channels_[c].empty() || plan().channels[c].masked != masked) {
                continue;
            }
            if (!qFromBins_) {
                std::ranges::fill(sharedBins_, 0);  // These are not used here, but must not overflow.
            }
            const auto samples = channels_[c].subspan(tile.begin, tile.end - tile.begin);
            const std::int32_t cut = rules_.thresholdOn == ThresholdOn::Sum ? kNever : cuts_[c];
            const std::int32_t quietMin = std::max(rules_.adcMin + 1, sign(c) < 0 ? -cut : INT32_MIN);
            const std::int32_t quietMax = std::min(rules_.adcMax - 1, sign(c) > 0 ? cut : INT32_MAX);
            const std::size_t firstBin =
                (std::size_t{c} * rules_.histogramBins) + (tile.begin / rules_.histogramDecimation);
            const std::size_t alerts =
                cpu::scan({.samples = samples,
                           .decimation = rules_.histogramDecimation,
                           .histogram = &histogram[firstBin],
                           .shared = sharedBins_.data(),
                           .quietMin = static_cast<std::int16_t>(std::min<std::int32_t>(quietMin, INT16_MAX)),
                           .quietMax = static_cast<std::int16_t>(std::max<std::int32_t>(quietMax, INT16_MIN)),
                           .alerts = alerts_.data()});
            for (const cpu::Stretch alert : std::span(alerts_).first(alerts)) {
                examine(c, samples.subspan(alert.begin, alert.end - alert.begin), tile.begin + alert.begin, cut);
            }
            if (!sampleSums_.empty()) {
                cpu::addSamples(samples, sampleSums_.data());
            }
        }
    }

    void examine(std::uint32_t c, std::span<const std::int16_t> samples, std::uint32_t first, std::int32_t cut) {
        std::int16_t least = INT16_MAX;
        std::int16_t most = INT16_MIN;
        for (const std::int16_t sample : samples) {
            least = std::min(least, sample);
            most = std::max(most, sample);
        }
        summaries_[c].flags |= rules_.isSaturated(least) || rules_.isSaturated(most) ? kSaturated : 0;
        mark(samples, first, sign(c), cut, rules_.form == IslandForm::PerCrystal ? c : 0);
    }

    template <class Value>
    void mark(std::span<const Value> values, std::uint32_t first, std::int32_t polarity, std::int32_t cut,
              std::uint32_t set) {
        std::uint64_t* words = &marks_[set * wordsPerSet_];

        for (std::uint32_t i = 0; i < values.size(); ++i) {
            if (const std::uint32_t t = first + i; polarity * values[i] > cut && !rules_.isMaskedTime(t)) {
                words[t / kMarksPerWord] |= std::uint64_t{1} << (t % kMarksPerWord);
            }
        }
    }

    /// Turns one set of marks into islands, and clears the marks for the next fill.
    void findIslands(std::uint32_t set) {
        std::optional<cpu::Stretch> open;  // the first and last mark of the island that is being built
        for (std::uint32_t w = 0; w < wordsPerSet_; ++w) {
            for (std::uint64_t& word = marks_[(set * wordsPerSet_) + w]; word != 0; word &= word - 1) {
                const std::uint32_t t = (w * kMarksPerWord) + static_cast<std::uint32_t>(std::countr_zero(word));
                if (open && rules_.joins(open->end, t)) {
                    open->end = t;
                    continue;
                }
                if (open) {
                    addIsland(*open, set);
                }
                open = {t, t};
            }
        }
        if (open) {
            addIsland(*open, set);
        }
    }

    void addIsland(cpu::Stretch marks, std::uint32_t set) {
        const std::uint32_t first = rules_.islandBegin(marks.begin);
        Island island{.firstSample = first,
                      .length = rules_.islandEnd(marks.end) - first,
                      .channelCount = rules_.form == IslandForm::PerCrystal ? 1 : rules_.channels,
                      .channelOffset = set,
                      .sampleOffset = sampleCount_};
        if (rules_.form == IslandForm::Truncated) {
            truncate(island);
        }
        sampleCount_ += island.length * island.channelCount;
        islands_.push_back(island);
    }

    void truncate(Island& island) {
        bool anyHit = false;
        for (std::uint32_t c = 0; c < rules_.channels; ++c) {
            bool hit = false;
            for (std::uint32_t t = island.firstSample;
                 cuts_[c] != kNever && t < island.firstSample + island.length; ++t) {
                hit |= sign(c) * channels_[c][t] > cuts_[c] && !rules_.isMaskedTime(t);
            }
            hit_[c] = hit;
            anyHit |= hit;
        }
        island.channelOffset = static_cast<std::uint32_t>(islandChannels_.size());
        const auto neighbours = plan().neighbours.begin();
        for (std::uint32_t c = 0; c < rules_.channels; ++c) {
            if (!anyHit ||
                std::any_of(neighbours + plan().neighbourBegin[c], neighbours + plan().neighbourBegin[c + 1],
                            [&](std::uint32_t other) { return hit_[other]; })) {
                islandChannels_.push_back(c);
            }
        }
        island.channelCount = static_cast<std::uint32_t>(islandChannels_.size()) - island.channelOffset;
    }

    /// These samples have left the cache, so each island's are fetched while the one before it is copied.
    void copyIslands() {
        for (std::size_t i = 0; i < islands_.size(); ++i) {
            const Island& island = islands_[i];
            const Island& next = islands_[std::min(i + 1, islands_.size() - 1)];
            std::int16_t* to = &islandSamples_[island.sampleOffset];
            for (std::uint32_t k = 0; k < island.channelCount; ++k, to += island.length) {
                const auto from = channels_[islandChannels_[island.channelOffset + k]];
                if (from.empty()) {
                    std::fill_n(to, island.length, 0);
                    continue;
                }
                __builtin_prefetch(&from[next.firstSample]);
                __builtin_prefetch(&from[next.firstSample + next.length - 1]);
                std::memcpy(to, &from[island.firstSample], island.length * sizeof(std::int16_t));
            }
        }
    }

    Rules rules_;
    std::uint32_t tileSamples_;
    std::size_t wordsPerSet_;
    /// Whether Q-sum bins are whole numbers of histogram bins whose sums over channels fit 32 bits.
    bool qFromBins_;

    std::span<const std::span<const std::int16_t>> channels_;
    std::vector<ChannelSummary> summaries_;
    std::vector<std::int32_t> cuts_;
    std::vector<bool> hit_;
    std::int64_t pedestalSum_ = 0;
    std::int32_t sumCut_ = 0;

    std::vector<std::uint64_t> marks_;
    std::vector<cpu::Stretch> alerts_;
    std::vector<std::int32_t> sharedBins_;
    std::vector<std::int32_t> sampleSums_;
    std::vector<std::int64_t> qSum_;

    std::vector<Island> islands_;
    std::vector<std::uint32_t> islandChannels_;
    Room<std::int16_t> islandSamples_;
    std::uint32_t sampleCount_ = 0;
};

}  // namespace

std::unique_ptr<Engine> makeCpuEngine(const Config& config) {
    return std::make_unique<CpuEngine>(config);
}

}  // namespace beambench::calo
