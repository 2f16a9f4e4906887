#include "bench/pipeline/run.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include "beambench/version.hpp"
#include "bench/experiment/experiment.hpp"
#include "bench/pipeline/crate_pipeline.hpp"
#include "bench/pipeline/host_clock.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {

Run::Run(const StartRun& request, LiveFills liveFills, const Shown& shown,
         const std::function<bool()>& isCancelled)
    : settings_(withSeed(loadSettings(request.settingsFile, request.assignments))),
      database_(request.database),
      feed_(openFeed(request, liveFills, isCancelled)),
      rack_(request.replay.empty()
                ? std::make_unique<Rack>(settings_, request.database,
                                         Rack::Crate{feed_->ownEmulator().has_value(), feed_->ownEmulator()})
                : nullptr),
      header_(beginRun(request)),
      packer_(openFiles(request)),
      slow_(rack_ ? std::make_unique<SlowControl>(*rack_, settings_, request.database, header_.run) : nullptr) {
    logInfo(fmt::format("run {}: {} x {} samples from {} {}, backend {} ({}), into {}", header_.run,
                        header_.map.size(), header_.samples, header_.source, header_.origin, header_.backend,
                        header_.device, packer_.files().front().string()));
    if (header_.constants.templates.empty() && settings_.pulses.fit == Switch::On) {
        logInfo("pulses are not fitted, since no template is in force for these samples: see `template learn`");
    }
    feed_->show(shown);
    feed_->start();
    thread_ = std::jthread([this] { pack(); });
}

std::unique_ptr<Feed> Run::openFeed(const StartRun& request, LiveFills liveFills,
                                    const std::function<bool()>& isCancelled) {
    static_cast<void>(calo::chooseBackend(request.backend));  // before any crate is touched
    if (request.replay.empty() && settings_.isBuilt()) {
        return openExperiment(settings_, request, liveFills, isCancelled);
    }
    return std::make_unique<CratePipeline>(settings_,
                                           request.replay.empty() ? openCrate(settings_, request, database_)
                                                                  : openRecording(settings_, request, isCancelled),
                                           request, liveFills, database_);
}

db::RunHeader Run::beginRun(const StartRun& request) {
    db::RunHeader header = feed_->header();
    header.startedUnixNs = unixNowNs();
    header.takenUnixNs = header.takenUnixNs != 0 ? header.takenUnixNs : header.startedUnixNs;
    header.version = kVersion;
    header.settings = listSettings(withoutCommand(settings_));
    // A new database starts again at 1, and must not meet the files of an old one.
    header.run = request.number != 0 ? database_.beginRunAs(header, request.number)
                                     : database_.beginRun(header, db::highestRunIn(request.out));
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

void Run::pack() {
    pthread_setname_np(pthread_self(), "packer");
    bool working = true;
    while (const Fragment* fragment = feed_->next()) {
        writingSince_ = now();
        if (!working) {
            packer_.discard(*fragment);
        } else if (!error_.attempt([&] { packer_.write(*fragment); })) {
            working = false;
            feed_->stop();
        }
        writingSince_ = HUGE_VAL;
    }
    const double lastWritten = now();
    if (const std::exception_ptr error = feed_->error()) {
        error_.attempt([&] { std::rethrow_exception(error); });
    }
    if (working) {
        error_.attempt([&] { packer_.finish(counts().fills); });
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

RunStatus Run::counts() const {
    const PackerStage::Tally tally = packer_.tally();
    RunStatus status{.files = packer_.files(),
                     .fills = tally.fills,
                     .damage = tally.damage,
                     .fillsSaturated = tally.saturated,
                     .fillsWithPulseInPedestal = tally.withPulseInPedestal,
                     .fillsWithTooManyPulses = tally.withTooManyPulses,
                     .islands = tally.islands,
                     .pulses = tally.pulses,
                     .positrons = tally.positrons,
                     .storedBytes = tally.bytes,
                     .stages = tally.stages};
    feed_->describe(status);
    return status;
}

RunStatus Run::status() const {
    RunStatus status = counts();
    status.header = header_;
    const SlowControl::Status slow = slow_ ? slow_->status() : SlowControl::Status();
    status.readings = slow.latest;
    status.instrumentAlarms = slow.byName;
    for (const db::Alarm& alarm : slow.alarms) {
        status.alarms.push_back(fmt::format("{}: {}", alarm.name, alarm.message));
    }
    status.diskStalled = now() - writingSince_ > settings_.alarms.diskStallSeconds;
    if (Clock::now() >= nextLookAtDisk_ && !status.diskStalled) {
        std::error_code error;
        const std::uintmax_t free = std::filesystem::space(status.files.back(), error).available;
        diskBytes_ = error ? std::nullopt : std::optional(free);
        nextLookAtDisk_ = Clock::now() + std::chrono::seconds(1);
    }
    status.diskBytes = diskBytes_;
    const std::scoped_lock lock(mutex_);
    status.seconds = end_.value_or(now());
    return status;
}

void Run::finish() {
    thread_.join();
    const RunStatus last = status();
    error_.attempt([&] {
        db::RunOutcome outcome{textOf(error_.get()), last.fills, last.islands, last.source.rawBytes, last.files};
        const std::vector<CrateRecord> records = feed_->records();
        for (const CrateRecord& record : records) {
            outcome.pedestals = record.pedestals;
            database_.endRun(header_, record.crate, outcome);
        }
        db::Models(database_).addUses(header_.run, records.front().models);
    });
    if (const std::exception_ptr error = error_.get()) {
        std::rethrow_exception(error);
    }
}

}  // namespace beambench::bench
