#include "bench/pipeline/run.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "beambench/version.hpp"
#include "bench/log.hpp"
#include "bench/pipeline/host_clock.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

/// A ring's memory is all made resident at the start, so short fills and replays get only what they can use.
std::size_t ringBytes(std::uint32_t megabytes, const SourceInfo& source, std::size_t largestRecord) {
    constexpr std::size_t kLiveFills = 512;
    constexpr std::size_t kReplayedFills = 3;
    const std::size_t fillBytes = (source.map.size() * (source.samples + 128) * sizeof(std::int16_t)) + 65536;
    const std::size_t useful = fillBytes * (source.kind == "replay" ? kReplayedFills : kLiveFills);
    return std::max(std::min(std::size_t{megabytes} * 1'000'000, useful), largestRecord);
}

}  // namespace

Run::Run(const StartRun& request, LiveFills liveFills, std::uint32_t pickedChannel)
    : settings_(withSeed(loadSettings(request.settingsFile, request.assignments))),
      backend_(calo::chooseBackend(request.backend)),
      database_(request.database),
      source_(request.replay.empty() ? openCrate(settings_, request, database_)
                                     : openRecording(settings_, request)),
      constants_(constantsFor(settings_, source_->info(), &database_)),
      engine_(settings_, source_->info(), constants_, backend_, liveFills, request.database),
      rawRing_(allocateBuffer(
          backend_, ringBytes(settings_.pipeline.rawRingMb, source_->info(), source_->info().largestEventBytes))),
      resultRing_(allocateBuffer(
          Backend::Cpu, ringBytes(settings_.pipeline.resultRingMb, source_->info(), engine_.largestFragment()))),
      rack_(request.replay.empty() ? std::make_unique<Rack>(settings_, request.database,
                                                            Rack::Crate{source_->info().ownEmulator.has_value(),
                                                                        source_->info().ownEmulator})
                                   : nullptr),
      header_(beginRun(request)),
      packer_(openFiles(request)),
      slow_(rack_ ? std::make_unique<SlowControl>(*rack_, settings_, request.database, header_.run) : nullptr) {
    logInfo(fmt::format("run {}: {} x {} samples from {} {}, backend {} ({}), into {}", header_.run,
                        header_.map.size(), header_.samples, header_.source, header_.origin, header_.backend,
                        header_.device, packer_.files().front().string()));
    if (constants_.templates.empty() && settings_.pulses.fit == Switch::On) {
        logInfo("pulses are not fitted, since no template is in force for these samples: see `template learn`");
    }
    pick(pickedChannel);
    for (const auto& [name, work] :
         {std::pair{"packer", &Run::pack}, {"engine", &Run::process}, {"reader", &Run::read}}) {
        threads_.emplace_back([this, name = name, work = work] {
            pthread_setname_np(pthread_self(), name);
            (this->*work)();
        });
    }
}

Run::~Run() {
    stop();
}

db::RunHeader Run::beginRun(const StartRun& request) {
    const SourceInfo& source = source_->info();
    const std::int64_t now = unixNowNs();
    // Run files are passed around: a command may hold a secret, and must not come back out of another's file.
    Settings withoutCommand = settings_;
    withoutCommand.alarms.command.clear();
    db::RunHeader header{.startedUnixNs = now,
                         .takenUnixNs = source.unixNs != 0 ? source.unixNs : now,
                         .version = kVersion,
                         .source = source.kind,
                         .origin = source.origin,
                         .emulated = source.emulated,
                         .backend = std::string(backendName(backend_)),
                         .device = engine_.engine().device(),
                         .samples = source.samples,
                         .sampleNs = source.sampleNs,
                         .map = source.map,
                         .settings = listSettings(withoutCommand),
                         .constants = constants_};
    header.constants.sets.insert(header.constants.sets.end(), source.offsetSets.begin(), source.offsetSets.end());
    std::ranges::sort(header.constants.sets);
    // A new database starts again at 1, and must not meet the files of an old one.
    header.run = database_.beginRun(header, db::highestRunIn(request.out));
    return header;
}

db::RunWriter Run::openFiles(const StartRun& request) {
    try {
        db::RunWriter writer(request.out, header_, settings_.record.compression,
                             static_cast<std::uint64_t>(settings_.record.subrunMb * 1e6));
        database_.addFile(header_.run, 0, writer.files().front());
        return writer;
    } catch (const std::exception& error) {
        database_.endRun(header_, settings_.crate.number, {.error = error.what()});
        throw;
    }
}

template <class Work>
bool Run::attempt(Work work) {
    try {
        work();
        return true;
    } catch (const std::exception& error) {
        stop();
        const std::scoped_lock lock(mutex_);
        if (error_) {
            logError(error.what());
        } else {
            error_ = std::current_exception();
            errorText_ = error.what();
        }
        return false;
    }
}

void Run::read() {
    attempt([&] {
        source_->read([&](std::size_t bytes) { return rawRing_.reserve(bytes); },
                      [&](const RawEvent& event) { rawRing_.push(event); });
    });
    inputEnded_ = true;
    rawRing_.close();
}

void Run::process() {
    bool working = true;
    for (; const RawEvent* event = rawRing_.front(); rawRing_.pop()) {
        if (working) {
            working = attempt([&] { engine_.process(*event, resultRing_); });
        } else {
            engine_.discard(*event);
        }
    }
    if (working) {
        attempt([&] { engine_.finish(resultRing_); });
    }
    resultRing_.close();
}

void Run::pack() {
    bool working = true;
    for (; const Fragment* fragment = resultRing_.front(); resultRing_.pop()) {
        if (working) {
            working = attempt([&] { packer_.write(*fragment); });
        } else {
            packer_.discard(*fragment);
        }
    }
    const Clock::time_point lastWritten = Clock::now();
    if (working) {
        attempt([&] { packer_.finish(fillCounts()); });
    }
    if (slow_) {
        slow_->stop();
    }
    const std::scoped_lock lock(mutex_);
    end_ = lastWritten;
    ended_.notify_all();
}

bool Run::waitFor(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    return ended_.wait_for(lock, timeout, [&] { return end_.has_value(); });
}

db::FillCounts Run::fillCounts() const {
    db::FillCounts fills = packer_.tally().fills;
    fills.lost += engine_.lost();
    const SourceCounts source = source_->counts();
    fills.triggered = source.triggered;
    fills.lost += source.lost;
    return fills;
}

RunStatus Run::status() const {
    const PackerStage::Tally tally = packer_.tally();
    RunStatus status{.header = header_,
                     .files = packer_.files(),
                     .fills = fillCounts(),
                     .damage = tally.damage,
                     .fillsSaturated = tally.saturated,
                     .fillsWithPulseInPedestal = tally.withPulseInPedestal,
                     .fillsWithTooManyPulses = tally.withTooManyPulses,
                     .islands = tally.islands,
                     .pulses = tally.pulses,
                     .positrons = tally.positrons,
                     .storedBytes = tally.bytes,
                     .rawRingLevel = rawRing_.level(),
                     .resultRingLevel = resultRing_.level(),
                     .source = source_->counts().status,
                     .stages = tally.stages,
                     .tagger = engine_.tagger().status(),
                     .channels = engine_.channels()};
    const SlowControl::Status slow = slow_ ? slow_->status() : SlowControl::Status();
    status.readings = slow.latest;
    status.instrumentAlarms = slow.byName;
    for (const db::Alarm& alarm : slow.alarms) {
        status.alarms.push_back(fmt::format("{}: {}", alarm.name, alarm.message));
    }
    if (Clock::now() >= nextLookAtDisk_) {
        std::error_code error;
        const std::uintmax_t free = std::filesystem::space(status.files.back(), error).available;
        diskBytes_ = error ? std::nullopt : std::optional(free);
        nextLookAtDisk_ = Clock::now() + std::chrono::seconds(1);
    }
    status.diskBytes = diskBytes_;
    const std::scoped_lock lock(mutex_);
    status.seconds = std::chrono::duration<double>(end_.value_or(Clock::now()) - start_).count();
    return status;
}

void Run::finish() {
    threads_.clear();
    const RunStatus last = status();
    attempt([&] {
        database_.endRun(
            header_, settings_.crate.number,
            {errorText_, last.fills, last.islands, last.source.rawBytes, last.files, engine_.pedestals()});
        db::Models(database_).addUses(header_.run, engine_.tagger().uses());
    });
    if (error_) {
        std::rethrow_exception(error_);
    }
}

}  // namespace beambench::bench
