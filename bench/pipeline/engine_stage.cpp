#include "bench/pipeline/engine_stage.hpp"

#include <cmath>

#include "bench/pipeline/host_clock.hpp"
#include "bench/pipeline/polarity_vote.hpp"
#include "bench/settings/derived.hpp"
#include "bench/sources/sequencer.hpp"

namespace beambench::bench {
namespace {

using wire::wfd5::TriggerType;

std::uint32_t secondsOf(std::int64_t unixNs) {
    return static_cast<std::uint32_t>((unixNs != 0 ? unixNs : unixNowNs()) / 1'000'000'000);
}

/// A GPU takes memory for each fill in flight. It is the fills of different crates that overlap there.
calo::Config oneAtATime(calo::Config config) {
    config.maxDepth = 1;
    return config;
}

}  // namespace

EngineStage::EngineStage(const Settings& settings, const SourceInfo& source, const Tuning& tuning, Backend backend,
                         LiveFills liveFills, const std::filesystem::path& database)
    : source_(source),
      record_(settings.record),
      config_(tuning.config),
      engine_(calo::makeEngine(oneAtATime(config_), backend)),
      device_(engine_->device()),
      findsPolarity_(tuning.findsPolarity),
      check_(tuning.checksTemplates ? std::optional(TemplateCheck(config_)) : std::nullopt),
      clusterer_(makeClusterer(settings, source, tuning.constants)),
      // Its few rows would queue for the bus behind the other crates' fills.
      tagger_(settings, source, config_, settings.isBuilt() && backend == Backend::Cuda ? Backend::Cpu : backend,
              database),
      banks_(config_, settings.crate.number, source.scale.isUnsigned),
      liveFills_(liveFills),
      live_(config_),
      watch_(config_, settings.alarms, source.scale),
      spectra_(liveFills == LiveFills::On && !config_.templates.empty()
                   ? std::make_unique<LiveSpectra>(settings, source.samples,
                                                   source.sampleNs.value_or(wire::wfd5::kSampleNs))
                   : nullptr),
      channels_(source.map.size()),
      baselines_(source.map.size()) {}

void EngineStage::process(const RawEvent& event, Ring<Fragment>& out) {
    if (event.fills == 0) {
        emit({.info = event.info,
              .crateEvent = event.crate ? &*event.crate : nullptr,
              .withRaw = true,
              .timeline = event.timeline},
             {.eventId = db::midas::kFillEvent, .unixTime = secondsOf(event.info.unixNs)}, out);
    }
    for (std::uint32_t waveform = 0; waveform < event.fills; ++waveform) {
        try {
            processFill(event, waveform, out);
        } catch (const std::exception&) {
            lost_ += event.fills - waveform;
            throw;
        }
    }
}

calo::Fill EngineStage::locate(const RawEvent& event, std::uint32_t waveform, db::EventInfo& info) {
    const calo::Fill fill = locateFill(source_, event, waveform, channels_);
    if (!event.crate) {
        return fill;
    }
    const wire::CrateEvent& crate = *event.crate;
    const wire::ChannelIndex* any = nullptr;
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        if (const wire::ChannelIndex* channel = usableChannel(crate, source_.map[c], source_.samples, waveform)) {
            baselines_[c].boardSerial = crate.board(source_.map[c].slot).serial;
            any = channel;
        }
    }
    info.fill += waveform;
    info.lostBefore = waveform == 0 ? info.lostBefore : 0;
    if (crate.type == TriggerType::Readout && any != nullptr) {
        const std::int64_t clock =
            wire::unwrap(crate.asyncClock(*any, waveform), wire::wfd5::kClockBits, info.clock);
        info.unixNs += info.unixNs != 0 ? (clock - info.clock) * wire::wfd5::kClockTickNs : 0;
        info.clock = clock;
    }
    return fill;
}

void EngineStage::processFill(const RawEvent& event, std::uint32_t waveform, Ring<Fragment>& out) {
    db::EventInfo info = event.info;
    db::EventContent content{.timeline = event.timeline};
    const calo::Fill fill = locate(event, waveform, info);
    content.timeline.engineStart = unixNowNs();
    // The raw bank is as on the wire, so big-endian samples are turned round only for the engine.
    if (event.crate && waveform == 0) {
        content.crateEvent = &*event.crate;
        content.withRaw = wantsRaw(event);
        event.crate->swapBigEndianSamples();
    }
    if (std::exchange(findsPolarity_, false)) {
        findPolarity(fill);
    }
    calo::Result result = engine_->process(fill);
    dropMisfits(result);
    if (event.isClipped) {
        flagClipped(event.onlyChannel.value_or(0), result);
    }
    content.stampNs = event.stampNs;
    content.widthsNs = event.widthsNs.first(result.islands.empty() ? 0 : event.widthsNs.size());
    if (!config_.templates.empty()) {
        content.positrons = clusterer_.cluster(result.pulses);
    }
    content.pileup = tagger_.score(info, result);
    content.timeline.processed = unixNowNs();
    content.info = info;
    content.result = &result;
    content.histogram = result.histogram;

    Fragment fragment{.eventId = db::midas::kFillEvent,
                      .unixTime = secondsOf(info.unixNs),
                      .isFill = true,
                      .damage = static_cast<std::uint32_t>(info.damage),
                      .islands = result.islands.size(),
                      .pulses = result.pulses.size(),
                      .positrons = content.positrons ? content.positrons->size() : 0,
                      .tooManyPulses = result.tooManyPulses,
                      .timeline = content.timeline};
    for (std::size_t c = 0; c < baselines_.size(); ++c) {
        const calo::ChannelSummary& channel = result.channels[c];
        fragment.channelFlags |= channel.flags;
        if ((channel.flags & (calo::kAbsent | calo::kPulseInPedestal)) == 0) {
            ++baselines_[c].fills;
            baselines_[c].pedestals += channel.pedestal(config_.pedestalSamples);
            baselines_[c].variances += channel.variance(config_.pedestalSamples);
        }
    }
    watch_.add(result);
    if (liveFills_ == LiveFills::On) {
        live_.offer(info, waveform, fill, result);
    }
    if (spectra_ && content.positrons) {
        spectra_->add(*content.positrons);
    }
    emit(content, fragment, out);
}

void EngineStage::findPolarity(const calo::Fill& fill) {
    PolarityVote vote(config_, true);
    vote.add(fill);
    calo::Config found = config_;
    vote.applyTo(found);
    if (std::ranges::count(found.channels, calo::Polarity::Negative, &calo::Channel::polarity) != 0) {
        engine_ = calo::makeEngine(oneAtATime(found), engine_->backend());
        vote.applyTo(config_);
    }
}

void EngineStage::dropMisfits(calo::Result& result) {
    constexpr std::size_t kFewestToJudge = 20;
    constexpr std::size_t kEnoughInChannel = 500;
    if (!check_) {
        return;
    }
    if (check_->evidence() < kEnoughInChannel * config_.channels.size()) {
        check_->add(result);
        misfits_.update([&](std::vector<std::uint32_t>& channels) { channels = check_->misfits(kFewestToJudge); });
    }
    if (const std::vector<std::uint32_t> misfits = misfits_.copy(); !misfits.empty()) {
        fitting_.clear();
        std::ranges::copy_if(result.pulses, std::back_inserter(fitting_), [&](const calo::Pulse& pulse) {
            return !std::ranges::binary_search(misfits, pulse.channel);
        });
        result.pulses = fitting_;
    }
}

std::vector<ChannelStatus> EngineStage::channels() const {
    std::vector<ChannelStatus> all = watch_.channels();
    for (const std::uint32_t c : all.empty() ? std::vector<std::uint32_t>() : misfits_.copy()) {
        all[c].templateMisfits = true;
    }
    return all;
}

void EngineStage::flagClipped(std::uint32_t channel, calo::Result& result) {
    flaggedChannels_.assign(result.channels.begin(), result.channels.end());
    flaggedChannels_[channel].flags |= calo::kSaturated;
    result.channels = flaggedChannels_;
    flaggedPulses_.assign(result.pulses.begin(), result.pulses.end());
    if (!flaggedPulses_.empty()) {
        std::ranges::max_element(flaggedPulses_, {}, &calo::Pulse::height)->flags |= calo::kPulseSaturated;
    }
    result.pulses = flaggedPulses_;
}

bool EngineStage::wantsRaw(const RawEvent& event) {
    if (event.info.triggerType == static_cast<std::int64_t>(TriggerType::Readout)) {
        return true;
    }
    const bool prescaled =
        record_.rawPrescale != 0 && muonEvents_++ % record_.rawPrescale == record_.rawOffset % record_.rawPrescale;
    return prescaled || (event.info.damage != 0 && damagedKept_++ < record_.damagedRawLimit);
}

void EngineStage::emit(const db::EventContent& content, Fragment fragment, Ring<Fragment>& out) const {
    const std::span<std::byte> room = out.reserve(banks_.sizeOf(content));
    const bool turned = content.withRaw && content.result != nullptr;
    if (turned) {
        content.crateEvent->swapBigEndianSamples();
    }
    fragment.banks = room.first(banks_.write(content, room));
    if (turned) {
        content.crateEvent->swapBigEndianSamples();
    }
    out.push(fragment);
}

void EngineStage::finish(Ring<Fragment>& out) {
    if (const auto histogram = engine_->flush()) {
        emit({.histogram = histogram}, {.eventId = db::midas::kHistogramEvent, .unixTime = secondsOf(0)}, out);
    }
}

std::vector<db::PedestalMeasurement> EngineStage::pedestals() const {
    std::vector<db::PedestalMeasurement> measured;
    for (std::uint32_t c = 0; c < baselines_.size(); ++c) {
        const Baseline& baseline = baselines_[c];
        if (const auto fills = static_cast<double>(baseline.fills); fills > 0) {
            measured.push_back({c, baseline.boardSerial, baseline.fills,
                                source_.scale.ofEngine(baseline.pedestals / fills),
                                source_.scale.step * std::sqrt(baseline.variances / fills)});
        }
    }
    return measured;
}

}  // namespace beambench::bench
