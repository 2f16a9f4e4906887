#include "bench/pipeline/crate_pipeline.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "bench/pipeline/memory.hpp"
#include "db/io/progress.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {
namespace {

/// A replay needs room for only a few fills.
std::size_t ringBytesFor(std::uint32_t megabytes, bool amongMany, const SourceInfo& source,
                         std::size_t largestRecord, std::size_t fillsAmongMany) {
    constexpr std::size_t kReplayedFills = 3;
    const std::size_t fill = fillBytesOf(source.map.size(), source.samples);
    const std::size_t useful = source.kind == "replay"
                                   ? std::min(std::size_t{megabytes} * 1'000'000, fill * kReplayedFills)
                                   : ringBytes(megabytes, amongMany, fill, fillsAmongMany);
    return std::max(useful, largestRecord);
}

}  // namespace

CratePipeline::CratePipeline(Settings settings, std::unique_ptr<Source> source, const RunRequest& request,
                             LiveFills liveFills, db::Database& database, const std::function<bool()>& isCancelled)
    : settings_(std::move(settings)),
      backend_(source->info().samples > 0 ? calo::chooseBackend(request.setup.backend) : Backend::Cpu),
      source_(std::move(source)),
      tuning_(tuneTo(source_->info(), settings_, request, database, isCancelled)),
      engine_(settings_, source_->info(), tuning_, backend_, liveFills, request.setup.database),
      rawRing_(allocateBuffer(
          backend_, ringBytesFor(settings_.pipeline.rawRingMb, settings_.usesEventBuilder(), source_->info(),
                                 source_->info().largestEventBytes, kRawFillsAmongMany))),
      resultRing_(
          allocateBuffer(Backend::Cpu, ringBytesFor(settings_.pipeline.resultRingMb, settings_.usesEventBuilder(),
                                                    source_->info(), engine_.largestFragment(), 1))) {}

db::RunHeader CratePipeline::header() const {
    const SourceInfo& source = source_->info();
    db::RunHeader header{
        .takenUnixNs = source.unixNs,
        .source = source.kind,
        .origin = source.origin,
        .emulated = source.emulated,
        .backend = std::string(backendName(backend_)),
        .device = engine_.device(),
        .samples = source.samples,
        .sampleNs = source.sampleNs,
        .map = source.map,
        .constants = tuning_.constants,
        .scale = source.scale,
        .conditions = source.conditions,
        .channels = describeChannels(source, settings_.crate.number, settings_.sections.named<ChannelSettings>()),
        .panel = source.panel};
    header.constants.sets.insert(header.constants.sets.end(), source.offsetSets.begin(), source.offsetSets.end());
    std::ranges::sort(header.constants.sets);
    return header;
}

void CratePipeline::start() {
    for (const auto& [name, work] :
         {std::pair{"engine", &CratePipeline::process}, {"reader", &CratePipeline::read}}) {
        threads_.emplace_back([this, name = name, work = work, gpu = cuda::chosenGpu(), speaker = logName()] {
            logAs(speaker);
            pthread_setname_np(pthread_self(), name);
            cuda::chooseGpu(gpu);
            (this->*work)();
        });
    }
}

void CratePipeline::read() {
    const db::ThreadProgress progress(
        [this](std::string_view task, double share) { readShare_ = task.empty() ? readShare_.load() : share; });
    error_.attempt([&] {
        source_->read([&](std::size_t bytes) { return rawRing_.reserve(bytes); },
                      [&](const RawEvent& event) { rawRing_.push(event); });
    });
    inputEnded_ = true;
    rawRing_.close();
}

void CratePipeline::process() {
    bool working = true;
    for (; const RawEvent* event = rawRing_.front(); rawRing_.pop()) {
        if (!working) {
            engine_.discard(*event);
        } else if (!error_.attempt([&] { engine_.process(*event, resultRing_); })) {
            working = false;
            stop();
        }
    }
    if (working) {
        error_.attempt([&] { engine_.finish(resultRing_); });
    }
    resultRing_.close();
}

const Fragment* CratePipeline::next() {
    if (taken_) {
        resultRing_.pop();
    }
    const Fragment* fragment = resultRing_.front();
    taken_ = fragment != nullptr;
    return fragment;
}

void CratePipeline::describe(RunStatus& status) const {
    const std::uint64_t dropped = engine_.lost();
    const SourceCounts source = source_->counts();
    status.fills.triggered = source.triggered;
    status.fills.lost += source.lost + dropped;
    status.source = source.status;
    status.source.readShare = readShare_;
    status.rawRingLevel = rawRing_.level();
    status.resultRingLevel = resultRing_.level();
    engine_.describe(status);
}

std::vector<CrateRecord> CratePipeline::records() const {
    return {{settings_.crate.number, engine_.pedestals(), engine_.models()}};
}

}  // namespace beambench::bench
