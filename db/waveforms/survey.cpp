#include "db/waveforms/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"

namespace beambench::db {
namespace {

/// Of a number that is not 0.
int lowestBitOf(double value) {
    constexpr int kMantissaBits = 52;
    constexpr int kBias = 1023;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return static_cast<int>(bits >> kMantissaBits & 0x7FFU) - kBias - kMantissaBits +
           std::countr_zero(bits | std::uint64_t{1} << kMantissaBits);
}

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
    return {static_cast<long double>(sum), static_cast<double>(least), static_cast<double>(most), 0};
}

}  // namespace

void SampleSpread::add(const SampleSpread& other) {
    sum += other.sum;
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    lowestBit = std::min(lowestBit, other.lowestBit);
    leastStep = std::min(leastStep, other.leastStep);
    beyondRange += other.beyondRange;
}

void WaveformTally::take(std::uint32_t channel, std::uint64_t first, const Samples& samples) {
    const auto add = [&]<class Sample>(std::span<const Sample> piece) {
        if (piece.empty()) {
            return;
        }
        Pending& own = pending_[channel];
        own.samples = first + piece.size();
        const auto head =
            piece.first(std::min(piece.size(), kBaselineSamples - std::min(first, kBaselineSamples)));
        own.baselineSum += std::accumulate(head.begin(), head.end(), 0.0);
        if constexpr (std::is_integral_v<Sample>) {
            pendingSpread_.add(spreadOf(piece));
        } else {
            addReals(channel, first, piece);
        }
    };
    std::visit(add, samples);
}

void WaveformTally::addReals(std::uint32_t channel, std::uint64_t first, std::span<const double> samples) {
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
        before = sample;
    }
    pendingSpread_.add(own);
}

void WaveformTally::commit(std::uint64_t fills) {
    for (const auto& [channel, own] : pending_) {
        WaveformContent::Channel& all = content_.channels[channel];
        ++all.waveforms;
        all.baselines += own.baselineSum / static_cast<double>(std::min(own.samples, kBaselineSamples));
        content_.samples = std::max(content_.samples, own.samples);
        content_.shortest = content_.waveforms++ == 0 ? own.samples : std::min(content_.shortest, own.samples);
    }
    if (content_.channels.size() > calo::kMaxChannels) {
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
    while (!(isEnough && isEnough(tally.content())) && file.next(take)) {
        tally.commit();
    }
    WaveformContent content = tally.content();
    content.traits = file.traits();
    for (auto& [number, channel] : content.channels) {
        channel.name = file.nameOf(number);
    }
    return content;
}

}  // namespace beambench::db
