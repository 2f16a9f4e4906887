#include "bench/pipeline/live_view.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/emulation/true_islands.hpp"

namespace beambench::bench {

void LiveView::pick(std::uint32_t channel, std::span<const std::uint32_t> others) {
    constexpr std::size_t kMostOtherSamples = std::size_t{1} << 21;
    const std::size_t room = std::min(others_.size(), kMostOtherSamples / std::max(config_.samples, 1U));
    std::size_t count = 0;
    for (const std::uint32_t other : others) {
        if (count < room && other < config_.channels.size()) {
            others_.at(count++) = other;
        }
    }
    otherCount_ = count;
    picked_ = channel;
}

void LiveView::offer(const db::EventInfo& info, std::uint32_t waveform, const calo::Fill& samples,
                     const calo::Result& result) {
    const std::uint32_t picked =
        std::min<std::uint32_t>(picked_, static_cast<std::uint32_t>(config_.channels.size() - 1));
    if (counting_) {
        persist(samples, result, picked);
    }
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
        return;
    }
    fresh_ = true;
    newest_.fill = info.fill;
    newest_.trigger = info.trigger;
    newest_.waveform = waveform;
    newest_.sumDecimation = config_.sumDecimation;
    newest_.qSum.assign(result.qSum.begin(), result.qSum.end());
    keepPicked(samples, result, picked);
    keepOthers(samples, result);
    newest_.islands.clear();
    for (const calo::Island& island : result.islands) {
        newest_.islands.push_back({island.firstSample, island.length, height(result, island)});
    }
    if (result.islands.empty()) {
        newest_.traces.clear();
        return;
    }
    const auto highest = std::ranges::max_element(newest_.islands, {}, &LiveFill::Island::height);
    keepTraces(result, result.islands[static_cast<std::size_t>(highest - newest_.islands.begin())]);
}

void LiveView::persist(const calo::Fill& samples, const calo::Result& result, std::uint32_t picked) {
    const std::span<const std::int16_t> all = samples.channels[picked];
    const double level = result.channels[picked].pedestal(config_.pedestalSamples);
    const double threshold = config_.channels[picked].threshold.value_or(config_.threshold);
    const int sign = signOf(config_.polarityOf(picked));
    const std::scoped_lock lock(persistenceMutex_);
    if (std::exchange(persisted_, picked) != picked) {
        persistence_ = {};
    }
    persistence_.countFill();
    for (const calo::Island& island : result.islands) {
        if (std::size_t{island.firstSample} + island.length > all.size()) {
            continue;
        }
        const auto own = all.subspan(island.firstSample, island.length);
        if (std::ranges::any_of(own, [&](std::int16_t sample) { return sign * (sample - level) > threshold; })) {
            persistence_.addIsland(own, level);
        }
    }
}

void LiveView::keepWaveform(const calo::Fill& samples, const calo::Result& result, std::uint32_t channel,
                            LiveFill::Picked& own) const {
    own.channel = channel;
    own.samples.assign(samples.channels[channel].begin(), samples.channels[channel].end());
    own.pedestal = result.channels[channel].pedestal(config_.pedestalSamples);
    own.threshold =
        signOf(config_.polarityOf(channel)) * config_.channels[channel].threshold.value_or(config_.threshold);
}

void LiveView::keepOthers(const calo::Fill& samples, const calo::Result& result) {
    newest_.others.resize(otherCount_);
    for (std::size_t i = 0; i < newest_.others.size(); ++i) {
        keepWaveform(samples, result, others_.at(i), newest_.others[i]);
    }
}

void LiveView::keepPicked(const calo::Fill& samples, const calo::Result& result, std::uint32_t picked) {
    constexpr std::size_t kMostFitPoints = 100000;
    constexpr double kStep = 0.25;
    LiveFill::Picked& own = newest_.picked;
    keepWaveform(samples, result, picked, own);
    const calo::Channel& channel = config_.channels[own.channel];
    const int sign = signOf(config_.polarityOf(picked));
    own.fit.clear();
    if (!channel.pulseTemplate) {
        return;
    }
    const calo::Curve& curve = curves_[*channel.pulseTemplate];
    const std::span<const calo::Pulse> pulses =
        std::ranges::equal_range(result.pulses, own.channel, {}, &calo::Pulse::channel);
    // Pulses whose templates overlap make one line.
    for (auto first = pulses.begin(), last = first; first != pulses.end() && own.fit.size() < kMostFitPoints;
         first = last) {
        double end = 0;
        for (last = first; last != pulses.end() && (last == first || last->time() - curve.before() < end);
             ++last) {
            end = last->time() + curve.after();
        }
        auto near = first;
        for (double at = first->time() - curve.before(); at <= end && own.fit.size() < kMostFitPoints;
             at += kStep) {
            near = std::find_if(near, last, [&](const calo::Pulse& p) { return p.time() + curve.after() >= at; });
            double value = first->pedestal;
            for (auto pulse = near; pulse != last && pulse->time() - curve.before() <= at; ++pulse) {
                value += sign * double{pulse->height} * curve.at(at - pulse->time());
            }
            own.fit.push_back({at, value});
        }
        own.fit.push_back({end, NAN});
    }
}

std::shared_ptr<const LiveFill> LiveView::latest(const Source* source) {
    std::shared_ptr<LiveFill> copy;
    if (const std::scoped_lock lock(mutex_); std::exchange(fresh_, false)) {
        copy = std::make_shared<LiveFill>(newest_);
    }
    if (const auto shot = copy && source != nullptr ? source->truthOf(*copy) : std::nullopt) {
        copy->truth = truthOf(*shot, *copy);
    }

    std::unique_lock lock(persistenceMutex_);
    if (!copy && shown_ && shown_->picked.channel == persisted_ &&
        shown_->persistence.fills != persistence_.sum().fills) {
        lock.unlock();
        copy = std::make_shared<LiveFill>(*shown_);
        lock.lock();
    }
    if (copy) {
        copy->persistence = copy->picked.channel == persisted_ ? persistence_.sum() : Persistence();
        shown_ = copy;
    }
    return shown_;
}

LiveFill::Truth LiveView::truthOf(const emulator::Shot& shot, const LiveFill& fill) const {
    LiveFill::Truth truth{.islands = countIslands(shot, {}, config_).truth};
    for (const emulator::Pulse& pulse : shot.pulses.at(fill.picked.channel)) {
        truth.pulses.push_back({pulse.timeNs / fill.sampleNs, pulse.height});
    }
    return truth;
}

float LiveView::pedestal(const calo::Result& result, const calo::Island& island, std::size_t k) const {
    return static_cast<float>(result.channels[result.channelsOf(island)[k]].pedestal(config_.pedestalSamples));
}

float LiveView::height(const calo::Result& result, const calo::Island& island) {
    sums_.assign(island.length, 0);
    for (std::size_t k = 0; k < island.channelCount; ++k) {
        const auto samples = result.samplesOf(island).subspan(k * island.length, island.length);
        const float level = pedestal(result, island, k);
        const auto sign = static_cast<float>(signOf(config_.polarityOf(result.channelsOf(island)[k])));
        for (std::size_t i = 0; i < samples.size(); ++i) {
            sums_[i] += sign * (static_cast<float>(samples[i]) - level);
        }
    }
    return std::ranges::max(sums_);
}

void LiveView::keepTraces(const calo::Result& result, const calo::Island& island) {
    const auto samplesOf = [&](std::size_t k) {
        return result.samplesOf(island).subspan(k * island.length,
                                                std::min<std::size_t>(island.length, kMaxTraceSamples));
    };
    ranking_.clear();
    for (std::size_t k = 0; k < island.channelCount; ++k) {
        const auto [least, most] = std::ranges::minmax(samplesOf(k));
        ranking_.emplace_back(most - least, k);
    }
    std::ranges::sort(ranking_, std::greater());
    newest_.tracesBegin = island.firstSample;
    newest_.traces.resize(std::min(ranking_.size(), kMaxTraces));
    for (std::size_t rank = 0; rank < newest_.traces.size(); ++rank) {
        const std::size_t k = ranking_[rank].second;
        LiveFill::Trace& trace = newest_.traces[rank];
        trace.channel = result.channelsOf(island)[k];
        trace.samples.clear();
        for (const std::int16_t sample : samplesOf(k)) {
            trace.samples.push_back(static_cast<float>(sample) - pedestal(result, island, k));
        }
    }
}

}  // namespace beambench::bench
