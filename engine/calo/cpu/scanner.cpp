#include "engine/calo/cpu/scanner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/calo/cpu/kernels.hpp"

namespace beambench::calo::cpu {
namespace {

/// The most channels that are added up in 16 bits. With more, their quiet bands would be too narrow.
constexpr std::size_t kMostInGroup = 64;

/// While some samples are scanned, those that come this many scans later are fetched into the cache. If they
/// were fetched only one scan ahead, they would often arrive late.
constexpr std::size_t kScansAhead = 2;

/// A tile is the samples of one channel that are scanned at a time. It is so short that the first-level cache
/// holds it and its sums. If possible, its length is a multiple of a word and of eight bins.
std::uint32_t tileFor(std::uint32_t decimation) {
    constexpr std::uint32_t kUsual = 4096;
    const std::uint32_t unit = std::lcm(kWordSamples, 8 * decimation);
    return unit <= 2 * kUsual ? std::max((kUsual + (unit / 2)) / unit, 1U) * unit : kUsual;
}

/// The bits from `begin` to `end` of a word, where either may lie outside it.
std::uint64_t bitsBetween(std::int64_t begin, std::int64_t end) {
    const auto below = [](std::int64_t bit) {
        return bit >= kWordSamples ? UINT64_MAX : (std::uint64_t{1} << std::max<std::int64_t>(bit, 0)) - 1;
    };
    return below(end) & ~below(begin);
}

}  // namespace

Scanner::Scanner(const Plan& plan)
    : plan_(plan),
      rules_(plan.rules),
      tileSamples_(tileFor(rules_.histogramDecimation)),
      wordsPerSet_((rules_.samples + kWordSamples - 1) / kWordSamples),
      summaries_(rules_.channels),
      cuts_(rules_.channels),
      sumsRoom_(allocateBuffer(Backend::Cpu, tileSamples_ * sizeof(std::int16_t))),
      sums_(sumsRoom_.as<std::int16_t>(), tileSamples_),
      wideSums_(tileSamples_),
      isWide_(tileSamples_ / kWordSamples),
      alerts_(isWide_.size()),
      marks_(wordsPerSet_ * rules_.markSets()),
      narrowQSum_(rules_.sumBins),
      qSum_(rules_.sumBins) {
    lanes_.reserve(rules_.channels);
    if (rules_.form == IslandForm::Truncated) {
        hits_.reserve(wordsPerSet_ * rules_.channels);
        lastHits_.resize(wordsPerSet_);
    }
    if (rules_.histogramDecimation == 1) {
        sampleBins_.emplace(rules_, alerts_.size());
    }
}

void Scanner::scan(const Fill& fill, std::span<std::int32_t> histogram, const TakeWords& take) {
    for (std::uint32_t c = 0; c < rules_.channels; ++c) {
        measurePedestal(c, fill.channels[c]);
    }
    const auto totals = [&] {
        std::pair<std::int64_t, std::int64_t> pedestalsAndBases;
        for (const Lane& lane : lanes_) {
            pedestalsAndBases.first += summaries_[lane.channel].sum;
            pedestalsAndBases.second += lane.base;
        }
        return pedestalsAndBases;
    };
    lanes_.clear();
    listLanes(fill, false);
    unmasked_ = lanes_.size();
    const auto [unmaskedSum, unmaskedBases] = totals();
    sumCut_ = rules_.cut(rules_.sumSign, rules_.scaledSumThreshold,
                         unmaskedSum - (unmaskedBases * rules_.pedestalSamples));
    listLanes(fill, true);
    if (sampleBins_) {
        for (const Lane& lane : lanes_) {
            sampleBins_->beginFill(lane.channel, lane.base,
                                   summaries_[lane.channel].variance(rules_.pedestalSamples));
        }
    }

    std::ranges::fill(qSum_, 0);
    hits_.clear();
    std::ranges::fill(lastHits_, kNoHit);
    for (first_ = 0; first_ < rules_.samples; first_ += tileSamples_) {
        length_ = std::min(tileSamples_, rules_.samples - first_);
        scanTile(histogram);
        take(first_ / kWordSamples, (first_ + length_ + kWordSamples - 1) / kWordSamples);
    }
    // The bases have been subtracted from the samples, so they are subtracted from the pedestals too.
    const auto [pedestalSum, bases] = totals();
    finishQSum(pedestalSum - (bases * rules_.pedestalSamples));
}

void Scanner::complete(std::span<std::int32_t> histogram) {
    if (sampleBins_) {
        sampleBins_->spill(histogram);
    }
}

void Scanner::flagHits(std::uint32_t begin, std::uint32_t end, std::span<std::uint8_t> isHit) const {
    for (std::uint32_t word = begin / kWordSamples; word * kWordSamples < end; ++word) {
        const std::int64_t first = std::int64_t{word} * kWordSamples;
        const std::uint64_t inside = bitsBetween(begin - first, end - first);
        for (std::uint32_t at = lastHits_[word]; at != kNoHit; at = hits_[at].previous) {
            if ((hits_[at].bits & inside) != 0) {
                isHit[hits_[at].channel] = 1;
            }
        }
    }
}

void Scanner::measurePedestal(std::uint32_t channel, std::span<const std::int16_t> samples) {
    const ChannelRule& rule = plan_.channels[channel];
    ChannelSummary& summary = summaries_[channel] = {};
    cuts_[channel] = kNever;
    if (samples.empty()) {
        summary.flags = kAbsent;
        return;
    }
    std::int32_t highest = INT32_MIN;
    for (const std::int32_t sample : samples.first(rules_.pedestalSamples)) {
        summary.sum += sample;
        summary.sumOfSquares += std::int64_t{sample} * sample;
        highest = std::max(highest, rule.sign * sample);
    }
    const std::int32_t cut = rules_.cut(rule.sign, rule.scaledThreshold, summary.sum);
    summary.flags = highest > cut ? kPulseInPedestal : 0;
    cuts_[channel] = rule.masked ? kNever : cut;
}

bool Scanner::usesChannelCuts() const {
    return rules_.thresholdOn == ThresholdOn::AnyCrystal || rules_.form == IslandForm::Truncated;
}

void Scanner::listLanes(const Fill& fill, bool masked) {
    const auto band = static_cast<std::int32_t>(INT16_MAX / std::min<std::size_t>(rules_.channels, kMostInGroup));
    for (std::uint32_t c = 0; c < rules_.channels; ++c) {
        if (fill.channels[c].empty() || plan_.channels[c].masked != masked) {
            continue;
        }
        const auto base = static_cast<std::int32_t>(std::lround(summaries_[c].pedestal(rules_.pedestalSamples)));
        const std::int32_t cut = usesChannelCuts() ? cuts_[c] : kNever;
        const bool rises = plan_.channels[c].sign > 0;
        const std::int32_t least = std::max({rules_.adcMin + 1, base - band, rises ? INT32_MIN : -cut});
        const std::int32_t most = std::min({rules_.adcMax - 1, base + band, rises ? cut : INT32_MAX});
        lanes_.push_back({c, fill.channels[c].data(), base,
                          static_cast<std::int16_t>(std::min<std::int32_t>(least, INT16_MAX)),
                          static_cast<std::int16_t>(std::max<std::int32_t>(most, INT16_MIN))});
    }
}

void Scanner::scanTile(std::span<std::int32_t> histogram) {
    // Masked channels count in the Q-sum, but not in the sum that is compared with the threshold.
    const bool onSum = rules_.thresholdOn == ThresholdOn::Sum;
    const std::size_t middle = onSum ? unmasked_ : 0;
    std::ranges::fill(sums_, 0);
    scanLanes(0, middle, histogram);
    if (onSum) {
        markSums();
    }
    scanLanes(middle, lanes_.size(), histogram);
    addToBins({std::span(sums_).first(length_), first_, rules_.sumDecimation, narrowQSum_.data(), sums_.data(),
               narrowQSum_.data()});
    addWideSums();
    if (sampleBins_) {
        sampleBins_->finishTile();
    }
}

void Scanner::scanLanes(std::size_t begin, std::size_t end, std::span<std::int32_t> histogram) {
    for (std::size_t group = begin; group < end; group += kMostInGroup) {
        if (group > 0) {
            std::ranges::transform(wideSums_, sums_, wideSums_.begin(), std::plus());
            std::ranges::fill(isWide_, 1);
        }
        const std::size_t last = std::min(group + kMostInGroup, end);
        std::int32_t bases = 0;
        for (std::size_t index = group; index < last; ++index) {
            bases += lanes_[index].base;
        }
        std::fill_n(sums_.begin(), length_, static_cast<std::int16_t>(-bases));
        for (std::size_t index = group; index < last; ++index) {
            scanLane(index, histogram);
        }
    }
}

void Scanner::scanLane(std::size_t index, std::span<std::int32_t> histogram) {
    const Lane& lane = lanes_[index];
    const std::size_t ahead = index + kScansAhead;
    const Lane& nextLane = lanes_[ahead % lanes_.size()];
    const auto nextFirst = static_cast<std::uint32_t>(
        std::min<std::size_t>(first_ + (ahead / lanes_.size() * tileSamples_), rules_.samples - 1));
    const std::span samples(lane.samples + first_, length_);
    const std::int16_t* next = nextLane.samples + nextFirst;
    const Pass pass{samples, sums_.data(), lane.quietMin, lane.quietMax, alerts_.data(), next};
    std::size_t alerts = 0;
    if (sampleBins_) {
        alerts = sampleBins_->scan(pass, static_cast<std::int16_t>(lane.base), {lane.channel, first_},
                                   {nextLane.channel, nextFirst}, histogram);
    } else {
        const std::uint32_t width = rules_.histogramDecimation;
        const auto binsOf = [&](const Lane& own) {
            return &histogram[std::size_t{own.channel} * rules_.histogramBins];
        };
        alerts = cpu::scan(pass);
        addToBins({samples, first_, width, binsOf(lane), next, binsOf(nextLane) + (nextFirst / width)});
    }
    for (const std::uint32_t word : std::span(alerts_).first(alerts)) {
        examine(lane, word);
    }
}

void Scanner::examine(const Lane& lane, std::uint32_t word) {
    const std::uint32_t offset = word * kWordSamples;
    const std::span samples(lane.samples + first_ + offset, std::min(kWordSamples, length_ - offset));
    widen(samples, lane.base, &sums_[offset], &wideSums_[offset]);
    isWide_[word] = 1;
    const auto [least, most] = extremesOf(samples);
    summaries_[lane.channel].flags |= rules_.isSaturated(least) || rules_.isSaturated(most) ? kSaturated : 0;
    if (!usesChannelCuts()) {
        return;
    }
    const std::uint64_t bits =
        unmasked(word, marksOf(samples, plan_.channels[lane.channel].sign, cuts_[lane.channel]));
    if (rules_.thresholdOn == ThresholdOn::AnyCrystal) {
        mark(rules_.form == IslandForm::PerCrystal ? lane.channel : 0, word, bits);
    }
    if (bits != 0 && rules_.form == IslandForm::Truncated) {
        std::uint32_t& last = lastHits_[(first_ / kWordSamples) + word];
        hits_.push_back({bits, lane.channel, std::exchange(last, static_cast<std::uint32_t>(hits_.size()))});
    }
}

void Scanner::markSums() {
    for (std::uint32_t offset = 0; offset < length_; offset += kWordSamples) {
        const std::uint32_t word = offset / kWordSamples;
        const std::uint64_t bits = marksOfSums(&sums_[offset], &wideSums_[offset], rules_.sumSign, sumCut_);
        mark(0, word, unmasked(word, bits & bitsBetween(0, length_ - offset)));
    }
}

std::uint64_t Scanner::unmasked(std::uint32_t word, std::uint64_t bits) const {
    const std::int64_t first = first_ + (word * kWordSamples);
    return bits & ~bitsBetween(rules_.maskBegin - first, rules_.maskEnd - first);
}

void Scanner::mark(std::uint32_t set, std::uint32_t word, std::uint64_t bits) {
    marks(set)[(first_ / kWordSamples) + word] |= bits;
}

void Scanner::addWideSums() {
    for (std::uint32_t offset = 0; offset < length_; offset += kWordSamples) {
        if (std::exchange(isWide_[offset / kWordSamples], 0) == 0) {
            continue;
        }
        const std::uint32_t end = std::min(offset + kWordSamples, length_);
        for (std::uint32_t at = offset, bin = (first_ + offset) / rules_.sumDecimation; at < end; ++bin) {
            const std::uint32_t stop = std::min(((bin + 1) * rules_.sumDecimation) - first_, end);
            qSum_[bin] = std::accumulate(&wideSums_[at], wideSums_.data() + stop, qSum_[bin]);
            at = stop;
        }
        std::fill_n(&wideSums_[offset], kWordSamples, 0);
    }
}

/// Gives what Rules::qBin() gives, but without dividing for each bin. That works because all whole bins have the
/// same pedestal.
void Scanner::finishQSum(std::int64_t pedestalSum) {
    const std::int64_t pedestal = -rules_.qBin(0, 0, pedestalSum);
    // This is 0, unless a bin's exact pedestal ends in a half. Then it is 1 or -1, and the bins on that side of
    // the pedestal need it to round away from 0.
    const std::int64_t tie = rules_.qBin(0, pedestal, pedestalSum);
    const std::uint32_t last = rules_.sumBins - 1;
    for (std::uint32_t bin = 0; bin < last; ++bin) {
        const std::int64_t excess = qSum_[bin] + narrowQSum_[bin] - pedestal;
        qSum_[bin] = excess + (excess * tie >= 0 ? tie : 0);
    }
    qSum_[last] = rules_.qBin(last, qSum_[last] + narrowQSum_[last], pedestalSum);
    std::ranges::fill(narrowQSum_, 0);
}

}  // namespace beambench::calo::cpu
