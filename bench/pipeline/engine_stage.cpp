#include "bench/pipeline/engine_stage.hpp"

#include <cmath>

#include "bench/pipeline/hit_processor.hpp"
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
      chain_(source.samples > 0
                 ? std::make_unique<WaveformChain>(settings, source, tuning, backend, liveFills, database)
                 : nullptr),
      banks_(chain_ ? chain_->calo.config() : tuning.config, settings.crate.number, source.scale.isUnsigned),
      channels_(chain_ ? source.map.size() : 0) {
    if (chain_) {
        processors_ = chain_->processors;
        monitors_ = chain_->monitors;
    } else {
        further_.push_back(std::make_unique<HitProcessor>(settings, source, tuning));
    }
    for (const ProcessorMaker make : furtherProcessors()) {
        if (std::unique_ptr<Processor> processor = make(settings, source)) {
            further_.push_back(std::move(processor));
        }
    }
    for (const std::unique_ptr<Processor>& processor : further_) {
        processors_.push_back(processor.get());
    }
    for (const Processor* processor : processors_) {
        std::ranges::copy(processor->tables(), std::back_inserter(layouts_));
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
        if (chain_) {
            chain_->laser.observe(event);
        }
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
    banks.stampNs = raw.listed ? std::nullopt : raw.stampNs;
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
    // A tracker's raw data are smaller than its table of hits.
    if (event.mustKeepRaw() || !chain_) {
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
