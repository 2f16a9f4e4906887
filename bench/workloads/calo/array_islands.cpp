#include "bench/workloads/calo/array_islands.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <numeric>

#include "bench/pipeline/polarity_vote.hpp"
#include "bench/readout/recordings/file_events.hpp"
#include "bench/readout/recordings/pretrigger.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

using ChannelSpans = std::vector<std::span<const std::int16_t>>;

constexpr const char* kArrayName = "the array";
/// An array of up to this many samples is looked at whole before the engine starts. For a larger one that would
/// take longer than the engine does.
constexpr std::uint64_t kSmallArray = std::uint64_t{1} << 22;

/// Points `channels` at the first `length` samples of each waveform of a fill.
void locate(const db::WaveformArray& array, std::uint64_t fill, std::size_t length, ChannelSpans& channels) {
    const auto all = std::get<std::span<const std::int16_t>>(array.all);
    channels.resize(array.channels);
    for (std::size_t c = 0; c < channels.size(); ++c) {
        channels[c] = all.subspan(((fill * array.channels) + c) * array.samples,
                                  std::min<std::size_t>(length, array.samples));
    }
}

bool isSmall(const db::WaveformArray& array) {
    return array.fills * array.channels * array.samples <= kSmallArray;
}

std::optional<std::uint32_t> pretriggerOf(const db::WaveformArray& array, std::uint32_t window) {
    constexpr std::uint64_t kWaveformsOfLargeArray = 256;
    const std::uint64_t enough = isSmall(array) ? PretriggerSurvey::kEnoughFills
                                                : std::max<std::uint64_t>(kWaveformsOfLargeArray / array.channels,
                                                                          PretriggerSurvey::kFewestPulses);
    const std::size_t length = isSmall(array) ? array.samples : std::size_t{4} * window;
    PretriggerSurvey survey(array.channels, window);
    ChannelSpans channels;
    for (std::uint64_t fill = 0;
         fill < std::min(array.fills, enough) && array.fills >= PretriggerSurvey::kFewestPulses; ++fill) {
        locate(array, fill, length, channels);
        for (std::size_t c = 0; c < channels.size(); ++c) {
            survey.add(c, channels[c]);
        }
    }
    return survey.quietSamples();
}

/// In a large array, a channel is looked at only until it has shown a few pulses.
void votePolarity(const db::WaveformArray& array, calo::Config& config) {
    constexpr std::size_t kFirstLook = 16384;
    constexpr std::uint64_t kEnoughSamples = 16384;
    PolarityVote vote(config, false);
    ChannelSpans channels;
    for (std::uint64_t fill = 0; fill < array.fills && !vote.isSettled(); ++fill) {
        for (std::size_t length = isSmall(array) ? array.samples : kFirstLook;; length *= 4) {
            locate(array, fill, length, channels);
            const bool hasSeenEnough =
                !isSmall(array) && (fill * array.samples >= kEnoughSamples || length > kFirstLook);
            for (std::size_t c = 0; c < channels.size(); ++c) {
                channels[c] = channels[c].first(hasSeenEnough && vote.hasVoted(c) ? 0 : channels[c].size());
            }
            if (std::ranges::all_of(channels, [](auto own) { return own.empty(); })) {
                vote.applyTo(config);
                return;
            }
            vote.add({channels});
            if (length >= array.samples) {
                break;
            }
        }
    }
    vote.applyTo(config);
}

/// Keeps as many fills in flight as the engine allows.
template <class Take>
void processAll(calo::Engine& engine, const db::WaveformArray& array, bool onDevice, const Take& take) {
    std::vector<ChannelSpans> inFlight(engine.depth());
    for (std::uint64_t submitted = 0, collected = 0; collected < array.fills; ++collected) {
        for (; submitted < std::min<std::uint64_t>(array.fills, collected + inFlight.size()); ++submitted) {
            ChannelSpans& channels = inFlight[submitted % inFlight.size()];
            locate(array, submitted, array.samples, channels);
            const std::span whole(channels.front().data(), channels.size() * array.samples);
            engine.submit({channels, std::as_bytes(whole), onDevice});
        }
        take(collected, engine.collect());
    }
}

void append(std::uint64_t fill, const calo::Result& result, const calo::Config& config,
            const db::SampleScale& scale, ArrayIslands& found) {
    for (const calo::ChannelSummary& own : result.channels) {
        found.pedestals.push_back(scale.ofEngine(own.pedestal(config.pedestalSamples)));
        found.noise.push_back(scale.step * std::sqrt(own.variance(config.pedestalSamples)));
    }
    for (const calo::Island& island : result.islands) {
        found.fill.push_back(static_cast<std::int64_t>(fill));
        found.firstSample.push_back(island.firstSample);
        found.length.push_back(island.length);
        if (config.islandForm == calo::IslandForm::PerCrystal) {
            found.channel.push_back(result.channelsOf(island).front());
        }
    }
    found.qSum.insert(found.qSum.end(), result.qSum.begin(), result.qSum.end());
}

/// Two configurations that were made of the same settings can differ only in these.
bool areAlike(const calo::Config& a, const calo::Config& b) {
    return a.samples == b.samples && a.pedestalSamples == b.pedestalSamples && a.threshold == b.threshold &&
           a.maxDepth == b.maxDepth && a.adcMin == b.adcMin && a.adcMax == b.adcMax &&
           std::ranges::equal(a.channels, b.channels, [](const calo::Channel& one, const calo::Channel& other) {
               return one.polarity == other.polarity && one.threshold == other.threshold;
           });
}

calo::Config configFor(const Settings& settings, const db::WaveformArray& array, const db::SampleScale& scale) {
    SourceInfo info;
    info.origin = kArrayName;
    info.map = wire::mapWithoutSlots(array.channels);
    info.channels.resize(array.channels);
    info.applyChannelMapFile(settings.crate);
    return engineConfigOf(settings, info.map, array.samples, scale);
}

}  // namespace

ArrayIslands IslandFinder::find(db::WaveformArray array, bool onDevice) {
    if (array.channels == 0 || array.channels > calo::kMaxChannels || array.samples == 0 ||
        array.samples > calo::kMaxFillSamples / array.channels) {
        throw InputError(
            fmt::format("{} has {} channels of {} samples; a fill may have 1 to {} channels and 1 to {} "
                        "samples in all. Time must be the last axis",
                        kArrayName, array.channels, array.samples, calo::kMaxChannels, calo::kMaxFillSamples));
    }
    if (const auto* codes = std::get_if<std::span<const std::uint16_t>>(&array.all);
        codes != nullptr && !onDevice) {
        // Most ADCs have fewer than 16 bits, and their codes are then the same as int16.
        if (std::reduce(codes->begin(), codes->end(), std::uint16_t{0}, std::bit_or()) <= INT16_MAX) {
            array.all = std::span(reinterpret_cast<const std::int16_t*>(codes->data()), codes->size());
        }
    }
    const bool isInt16 = std::holds_alternative<std::span<const std::int16_t>>(array.all);
    if (onDevice && (!isInt16 || settings_.calo.polarity == Settings::Calo::Polarity::Auto)) {
        throw InputError(
            "samples on the GPU are not copied to the host to be looked at, so they must be int16, and "
            "calo.polarity "
            "must be given as positive or negative");
    }
    try {
        return isInt16 ? findInPlace(array, onDevice) : findScaled(array);
    } catch (const std::exception&) {
        engine_.reset();  // it may still have fills in flight
        throw;
    }
}

ArrayIslands IslandFinder::findInPlace(const db::WaveformArray& array, bool onDevice) {
    constexpr std::uint64_t kMostInFlight = 8;
    const db::SampleScale scale{.bits = 16};
    Settings suited = settings_;
    std::uint32_t& window = suited.calo.engine.pedestalSamples;
    if (!onDevice) {
        window = pedestalWindowFor(settings_, kArrayName, pretriggerOf(array, window)).value_or(window);
    }
    calo::Config config = configFor(suited, array, scale);
    config.maxDepth = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(array.fills, 1, kMostInFlight));
    if (settings_.calo.polarity == Settings::Calo::Polarity::Auto) {
        votePolarity(array, config);
    }
    ArrayIslands found = begin(config, suited, scale);
    found.qSum.reserve(array.fills * ((array.samples / config.sumDecimation) + 1));
    processAll(*engine_, array, onDevice, [&](std::uint64_t fill, const calo::Result& result) {
        append(fill, result, config, scale, found);
    });
    return found;
}

ArrayIslands IslandFinder::findScaled(const db::WaveformArray& array) {
    db::FillReader file({.source = {kArrayName},
                         .pedestalSamples = settings_.calo.engine.pedestalSamples,
                         .open = [&] { return db::openWaveformArray(array); }});
    SourceInfo info;
    describeWaveformFile(settings_, kArrayName, file, info);
    const Settings suited = withFindingsOf(info, settings_);
    calo::Config config = configFor(suited, array, info.scale);
    std::vector<std::int16_t> counts(file.fillSamples());
    const db::WaveformArray one{std::span<const std::int16_t>(counts), 1, array.channels, array.samples};
    ChannelSpans channels;
    locate(one, 0, one.samples, channels);
    if (settings_.calo.polarity == Settings::Calo::Polarity::Auto) {
        PolarityVote vote(config, false);
        while (!vote.isSettled() && file.next(counts)) {
            vote.add({channels});
        }
        vote.applyTo(config);
        file.rewind(config.pedestalSamples);
    }
    ArrayIslands found = begin(config, suited, info.scale);
    for (std::uint64_t fill = 0; file.next(counts); ++fill) {
        append(fill, engine_->process({channels, std::as_bytes(std::span(counts))}), config, info.scale, found);
    }
    return found;
}

ArrayIslands IslandFinder::begin(const calo::Config& config, const Settings& suited,
                                 const db::SampleScale& scale) {
    if (!engine_ || !areAlike(config, config_)) {
        engine_.reset();
        engine_ = calo::makeEngine(config, backend_);
        config_ = config;
    }
    ArrayIslands found{.step = scale.step,
                       .threshold = suited.calo.engine.threshold,
                       .pedestalSamples = config.pedestalSamples,
                       .backend = engine_->backend()};
    for (std::size_t c = 0; c < config.channels.size(); ++c) {
        if (config.polarityOf(c) == calo::Polarity::Negative) {
            found.negativeChannels.push_back(static_cast<std::int64_t>(c));
        }
    }
    return found;
}

double IslandFinder::timeBareEngine(const db::WaveformArray& array, bool onDevice) {
    if (!engine_ || config_.channels.size() != array.channels || config_.samples != array.samples) {
        throw InputError("the engine has not had such an array");
    }
    const auto start = std::chrono::steady_clock::now();
    processAll(*engine_, array, onDevice, [](std::uint64_t /*fill*/, const calo::Result& /*result*/) {});
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace beambench::bench
