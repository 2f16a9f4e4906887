#include "bench/pipeline/engine_stage.hpp"

#include <cmath>

#include "bench/pipeline/peak_processor.hpp"
#include "bench/support/host_clock.hpp"

namespace beambench::bench {
namespace {

std::uint32_t secondsOf(std::int64_t unixNs) {
    return static_cast<std::uint32_t>((unixNs != 0 ? unixNs : unixNowNs()) / 1'000'000'000);
}

}  // namespace

EngineStage::EngineStage(const Settings& settings, const SourceInfo& source, const Tuning& tuning, Backend backend,
                         LiveFills liveFills, const std::filesystem::path& database)
    : source_(source),
      record_(settings.record),
      laser_(settings, source),
      calo_(tuning, makeClusterer(settings.pulses, source, tuning.constants), laser_, backend),
      // With several crates the tagger runs on the CPU: on the GPU its small copies would wait behind whole fills.
      tagger_(settings.infer, settings.calib, source, calo_.config(),
              settings.usesEventBuilder() && backend == Backend::Cuda ? Backend::Cpu : backend, database),
      banks_(calo_.config(), settings.crate.number, source.scale.isUnsigned),
      pedestals_(source, calo_.config().pedestalSamples),
      watch_(calo_.config(), settings.alarms, source),
      live_(calo_.config(), source.assumedSampleNs()),
      processors_{&calo_, &tagger_},
      monitors_{&pedestals_, &watch_},
      channels_(source.map.size()) {
    if (settings.sections.get<PeakSettings>().measure == Switch::On) {
        further_.push_back(std::make_unique<PeakProcessor>(settings, calo_.config(), source, tuning.constants));
    }
    for (const ProcessorMaker make : furtherProcessors()) {
        if (std::unique_ptr<Processor> processor = make(settings, source)) {
            further_.push_back(std::move(processor));
        }
    }
    for (const std::unique_ptr<Processor>& processor : further_) {
        processors_.push_back(processor.get());
    }
    processors_.push_back(&laser_);
    for (const Processor* processor : processors_) {
        std::ranges::copy(processor->tables(), std::back_inserter(layouts_));
    }
    if (liveFills == LiveFills::On) {
        monitors_.push_back(&live_);
    }
    if (liveFills == LiveFills::On && !calo_.config().templates.empty()) {
        spectra_ = std::make_unique<LiveSpectra>(settings, source.samples, source.assumedSampleNs());
        monitors_.push_back(spectra_.get());
    }
}

void EngineStage::describe(RunStatus& status) const {
    for (const Monitor* monitor : monitors_) {
        monitor->describe(status);
    }
    for (const Processor* processor : processors_) {
        processor->describe(status);
    }
}

void EngineStage::process(const RawEvent& event, Ring<Fragment>& out) {
    if (event.fills == 0) {
        laser_.observe(event);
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

void EngineStage::processFill(const RawEvent& raw, std::uint32_t waveform, Ring<Fragment>& out) {
    tables_.clear();
    Event event{raw, waveform, infoOfFill(source_, raw, waveform), locateFill(source_, raw, waveform, channels_),
                {},  tables_};
    db::EventContent& banks = event.banks;
    banks.info = event.info;
    banks.timeline = raw.timeline;
    banks.timeline.engineStart = unixNowNs();
    // The raw bank is as on the wire, so big-endian samples have their bytes swapped only for the engine.
    if (raw.crate && waveform == 0) {
        banks.crateEvent = &*raw.crate;
        banks.withRaw = wantsRaw(raw);
        raw.crate->swapBigEndianSamples();
    } else if (!raw.crate) {
        banks.withRaw = wantsRaw(raw);
        banks.waveforms = event.samples.channels;
        banks.isClipped = raw.isClipped;
    }
    for (Processor* processor : processors_) {
        processor->process(event);
    }
    banks.stampNs = raw.stampNs;
    banks.widthsNs = raw.widthsNs;
    banks.tables = tables_;
    banks.timeline.processed = unixNowNs();
    for (Monitor* monitor : monitors_) {
        monitor->observe(event);
    }
    emit(banks,
         {.eventId = db::midas::kFillEvent,
          .unixTime = secondsOf(event.info.unixNs),
          .isFill = true,
          .damage = static_cast<std::uint32_t>(event.info.damage),
          .counts = event.counts,
          .timeline = banks.timeline},
         out);
}

bool EngineStage::wantsRaw(const RawEvent& event) {
    if (event.mustKeepRaw()) {
        return true;
    }
    const bool prescaled =
        record_.rawPrescale != 0 && events_++ % record_.rawPrescale == record_.rawOffset % record_.rawPrescale;
    return prescaled || (event.info.damage != 0 && damagedKept_++ < record_.damagedRawLimit);
}

void EngineStage::emit(const db::EventContent& content, Fragment fragment, Ring<Fragment>& out) const {
    const std::span<std::byte> room = out.reserve(banks_.sizeOf(content));
    const bool turned = content.withRaw && content.crateEvent != nullptr && content.result != nullptr;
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
    for (Processor* processor : processors_) {
        if (db::EventContent banks; processor->finish(banks)) {
            emit(banks, {.eventId = db::midas::kHistogramEvent, .unixTime = secondsOf(0)}, out);
        }
    }
}

}  // namespace beambench::bench
