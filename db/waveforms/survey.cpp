#include "db/waveforms/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>
#include <utility>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"

namespace beambench::db {
namespace {

constexpr double kNoiseBinsInOctave = 8;

template <class Count>
SampleSpread spreadOf(std::span<const Count> counts) {
    std::int64_t sum = 0;
    Count least = counts.front();
    Count most = least;
    for (const Count count : counts) {
        sum += count;
        least = std::min(least, count);
        most = std::max(most, count);
    }
    SampleSpread spread{static_cast<long double>(sum), static_cast<double>(least), static_cast<double>(most), 0};
    spread.count = counts.size();
    if (counts.size() > 1) {
        Count pairLeast = most;
        Count pairMost = least;
        for (std::size_t i = 1; i < counts.size(); ++i) {
            const Count before = counts[i - 1];
            const Count count = counts[i];
            pairLeast = std::min(pairLeast, std::max(before, count));
            pairMost = std::max(pairMost, std::min(before, count));
        }
        spread.pairLeast = pairLeast;
        spread.pairMost = pairMost;
    }
    return spread;
}

/// Keeps the kOutermostSamples samples that come first in that order.
template <class Order>
void keepOutermost(std::vector<double>& kept, double sample, Order order) {
    if (kept.size() < kOutermostSamples || order(sample, kept.back())) {
        kept.insert(std::ranges::upper_bound(kept, sample, order), sample);
        kept.resize(std::min(kept.size(), kOutermostSamples));
    }
}

}  // namespace

int lowestBitOf(double value) {
    constexpr int kMantissaBits = 52;
    constexpr int kBias = 1023;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return static_cast<int>(bits >> kMantissaBits & 0x7FFU) - kBias - kMantissaBits +
           std::countr_zero(bits | std::uint64_t{1} << kMantissaBits);
}

void SampleSpread::add(const SampleSpread& other) {
    sum += other.sum;
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    lowestBit = std::min(lowestBit, other.lowestBit);
    leastStep = std::min(leastStep, other.leastStep);
    beyondRange += other.beyondRange;
    count += other.count;
    pairLeast = std::min(pairLeast, other.pairLeast);
    pairMost = std::max(pairMost, other.pairMost);
}

double WaveformContent::Channel::noise() const {
    std::uint64_t below = 0;
    for (const auto& [bin, count] : noises) {
        below += count;
        if (2 * below >= waveforms) {
            return std::exp2(bin / kNoiseBinsInOctave);
        }
    }
    return 0;
}

void WaveformTally::take(std::uint32_t channel, std::uint64_t first, const Samples& samples) {
    const auto add = [&]<class Sample>(std::span<const Sample> piece) {
        if (piece.empty()) {
            return;
        }
        Pending& own = pending_[channel];
        own.start = own.samples == 0 ? first : own.start;
        const std::uint64_t before = std::exchange(own.samples, own.samples + piece.size());
        const auto head =
            piece.first(std::min(piece.size(), kBaselineSamples - std::min(before, kBaselineSamples)));
        own.baselineSum += std::accumulate(head.begin(), head.end(), 0.0);
        for (std::size_t i = 1; i < head.size(); ++i) {
            const double step = std::abs(static_cast<double>(head[i]) - static_cast<double>(head[i - 1]));
            own.baselineSteps += step < kBeyondRange ? step : 0;
        }
        SampleSpread spread;
        if constexpr (std::is_integral_v<Sample>) {
            spread = spreadOf(piece);
        } else {
            spread = spreadOfReals(channel, first, piece);
        }
        pendingSpread_.add(spread);
        if (content_.lowest.size() < kOutermostSamples || spread.least < content_.lowest.back() ||
            spread.most > content_.highest.back()) {
            std::ranges::for_each(piece, [&](double sample) { noteOutermost(sample); });
        }
    };
    std::visit(add, samples);
}

void WaveformTally::takeHit(std::uint32_t channel) {
    ++content_.hits;
    ++content_.hitsOfChannels[channel];
}

void WaveformTally::noteOutermost(double sample) {
    if (std::abs(sample) < kBeyondRange) {
        keepOutermost(content_.lowest, sample, std::less());
        keepOutermost(content_.highest, sample, std::greater());
    }
}

SampleSpread WaveformTally::spreadOfReals(std::uint32_t channel, std::uint64_t first,
                                          std::span<const double> samples) const {
    SampleSpread own;
    double before = NAN;
    for (const double& sample : samples) {
        if (std::isnan(sample)) {
            fail(fmt::format("fill {}, channel {}, sample {} is not a number", content_.fills, channel,
                             first + static_cast<std::uint64_t>(&sample - samples.data())));
        }
        if (std::abs(sample) >= kBeyondRange) {
            ++own.beyondRange;
            continue;
        }
        own.sum += sample;
        own.least = std::min(own.least, sample);
        own.most = std::max(own.most, sample);
        own.lowestBit = sample != 0 ? std::min(own.lowestBit, lowestBitOf(sample)) : own.lowestBit;
        const double step = std::abs(sample - before);
        own.leastStep = step > 0 && step < own.leastStep ? step : own.leastStep;
        if (own.count++ > 0) {
            own.pairLeast = std::min(own.pairLeast, std::max(before, sample));
            own.pairMost = std::max(own.pairMost, std::min(before, sample));
        }
        before = sample;
    }
    return own;
}

void WaveformTally::commit(std::uint64_t fills) {
    for (const auto& [channel, own] : pending_) {
        WaveformContent::Channel& all = content_.channels[channel];
        ++all.waveforms;
        all.baselines += own.baselineSum / static_cast<double>(std::min(own.samples, kBaselineSamples));
        // Gaussian noise steps by 2 / sqrt(pi) of its rms, on average.
        const double noise =
            own.baselineSteps /
            static_cast<double>(std::clamp<std::uint64_t>(own.samples - 1, 1, kBaselineSamples - 1)) /
            (2 * std::numbers::inv_sqrtpi);
        ++all.noises[static_cast<int>(std::ceil(kNoiseBinsInOctave * std::log2(std::max(noise, 1e-200))))];
        content_.samples = std::max(content_.samples, own.start + own.samples);
        content_.shortest = content_.waveforms++ == 0 ? own.samples : std::min(content_.shortest, own.samples);
    }
    if (std::max(content_.channels.size(), content_.hitsOfChannels.size()) > calo::kMaxChannels) {
        fail(fmt::format("fill {} takes it past the limit of {} channels", content_.fills, calo::kMaxChannels));
    }
    content_.fills += fills;
    content_.spread.add(std::exchange(pendingSpread_, {}));
    pending_.clear();
}

void WaveformTally::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", file_.string(), cause));
}

WaveformContent survey(WaveformFile& file, const std::filesystem::path& path,
                       const std::function<bool(const WaveformContent&)>& isEnough) {
    WaveformTally tally(path);
    const TakeSamples take = std::bind_front(&WaveformTally::take, &tally);
    for (std::optional<RecordInfo> record;
         !(isEnough && isEnough(tally.content())) && (record = file.next(take));) {
        if (record->listed) {
            tally.takeHit(record->listed->channel);
        }
        tally.commit();
    }
    WaveformContent content = tally.content();
    for (const auto& [number, hits] : content.hitsOfChannels) {
        if (content.isList()) {
            content.channels.try_emplace(number);
        }
    }
    content.traits = file.traits();
    for (auto& [number, channel] : content.channels) {
        channel.name = file.nameOf(number);
        channel.unit = file.unitOf(number);
    }
    return content;
}

}  // namespace beambench::db
