#include "bench/run/run.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include "beambench/version.hpp"
#include "bench/multicrate/crate_supervisor.hpp"
#include "bench/multicrate/multi_crate_readout.hpp"
#include "bench/pipeline/crate_pipeline.hpp"
#include "bench/pipeline/memory.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/host_clock.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/sqlite/logbook.hpp"
#include "db/sqlite/masks.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {

Run::Run(const RunRequest& request, LiveFills liveFills, const Shown& shown, AlarmBoard& board,
         const std::function<bool()>& isCancelled)
    : Run(settingsFor(request), nullptr, request, liveFills, shown, board, isCancelled) {}

Run::Run(const Settings& settings, const Loan& loan, const RunRequest& request, LiveFills liveFills,
         AlarmBoard& board, const std::function<bool()>& isCancelled)
    : Run({settings}, &loan, request, liveFills, {}, board, isCancelled) {}

Run::Run(RunSettings settings, const Loan* loan, const RunRequest& request, LiveFills liveFills,
         const Shown& shown, AlarmBoard& board, const std::function<bool()>& isCancelled)
    : settings_(std::move(settings.settings)),
      changedSettings_(std::move(settings.changed)),
      definitions_(definitionsOf(settings_.sections)),
      database_(request.setup.database),
      fragments_(openFragments(request, loan, liveFills, isCancelled)),
      histograms_(beginHistograms(liveFills)),
      instruments_(setUpLab(request, loan)),
      header_(beginRun(request)),
      packer_(openFiles(request)),
      alarms_(board, settings_.alarms.command, request.setup.database, header_.run),
      watch_(alarms_, settings_.alarms),
      slow_(instruments_ != nullptr
                ? std::make_unique<SlowControl>(*instruments_, settings_.slow, request.setup.database, header_.run,
                                                alarms_, InstrumentReader::Need::Bias)
                : nullptr) {
    const std::string records =
        header_.samples > 0 ? fmt::format("x {} samples", header_.samples) : "channels of hits";
    logInfo(fmt::format("run {}: {} {} from {} {}, backend {} ({}), into {}", header_.run, header_.map.size(),
                        records, header_.source, header_.origin, header_.backend, header_.device,
                        packer_.files().front().string()));

    fragments_->show(shown);
    fragments_->start();
    thread_ = std::jthread([this] { pack(); });
}

std::unique_ptr<FragmentSource> Run::openFragments(const RunRequest& request, const Loan* loan,
                                                   LiveFills liveFills, const std::function<bool()>& isCancelled) {
    cuda::chooseGpuFor(request.setup.backend, gpuFor(settings_.experiment, 0));
    static_cast<void>(calo::chooseBackend(request.setup.backend));  // before any crate is touched
    if (!request.replay.empty() && settings_.experiment.crates > 1) {
        return openMultiCrateReadout(settings_, request, liveFills, isCancelled);
    }
    if (!request.replay.empty()) {
        std::unique_ptr<Recording> recording = openRecording(settings_, request, isCancelled);
        settings_ = withFindingsOf(recording->info(), settings_);
        return std::make_unique<CratePipeline>(settings_, std::move(recording), request, liveFills, database_,
                                               isCancelled);
    }
    const std::vector<Settings> crates = eachCrate(settings_);
    if (loan == nullptr) {
        claims_ = claimCrates(crates, {CrateRight::Control});
    }
    if (const MemoryBudget memory = memoryBudgetOf(settings_); !memory.suffices()) {
        throw InputError(fmt::format("{}: {}", memory.text(), kMemoryRemedy));
    }
    if (loan != nullptr) {
        settings_.conditions = loan->conditions;
        stageMm_ = loan->stageMm;
    } else if (settings_.emulator.memoryFills == 0) {
        // An instrument that does not answer must not hold up the start, or a stop.
        Settings impatient = settings_;
        impatient.slow.timeoutMs = std::min(impatient.slow.timeoutMs, 1000U);
        const Instruments devices(impatient, request.setup.database);
        const InstrumentReader::Poll found =
            InstrumentReader(devices, impatient.slow, request.setup.database).poll();
        settings_.conditions = found.conditions;
        stageMm_ = found.stageMm;
    }
    if (settings_.usesEventBuilder()) {
        settings_.masks = db::Masks(database_).all();
        return openMultiCrateReadout(settings_, request, liveFills, isCancelled);
    }
    std::ranges::move(claimCrates(crates, {CrateRight::Readout}), std::back_inserter(claims_));
    const Settings own = forCrate(settings_, settings_.crate.number);
    std::unique_ptr<Source> source =
        openLiveSource(own, {.triggers = request.fills, .seconds = request.seconds, .onlyNew = loan != nullptr},
                       database_, isCancelled);
    settings_ = withFindingsOf(source->info(), settings_);
    Settings suited = withFindingsOf(source->info(), own);
    return std::make_unique<CratePipeline>(std::move(suited), std::move(source), request, liveFills, database_);
}

std::shared_ptr<LiveHistograms> Run::beginHistograms(LiveFills liveFills) {
    if (settings_.sections.get<PeakSettings>().measure == Switch::Off) {
        if (!definitions_.empty()) {
            throw InputError("the settings define histograms, which a run fills only if peaks.measure is on");
        }
        return nullptr;
    }
    db::RunHeader header = fragments_->header();
    header.settings = listSettings(settings_);
    return std::make_shared<LiveHistograms>(std::move(definitions_), header, settings_, liveFills);
}

std::shared_ptr<const RunHistograms> Run::finalHistograms() {
    if (!histograms_) {
        return nullptr;
    }
    histograms_->conclude(std::nullopt);
    return histograms_->latest();
}

const Instruments* Run::setUpLab(const RunRequest& request, const Loan* loan) {
    if (!request.replay.empty()) {
        return nullptr;
    }
    std::unique_ptr<Lab> lab = labAround(fragments_->labPlugs(), Lab::Work::Run);
    for (const auto& [axis, mm] : stageMm_) {
        lab->axisIsAt(axis, mm);
    }
    if (loan == nullptr) {
        ownInstruments_ = std::make_unique<Instruments>(settings_, request.setup.database, std::move(lab));
        return ownInstruments_.get();
    }
    if (const std::optional<double> volts = loan->conditions.biasVolts) {
        lab->biasIsAt(*volts);
    }
    labOfLoan_ = std::move(lab);
    return &loan->instruments;
}

db::RunHeader Run::beginRun(const RunRequest& request) {
    db::RunHeader header = fragments_->header();
    header.startedUnixNs = unixNowNs();
    header.takenUnixNs = header.takenUnixNs != 0 ? header.takenUnixNs : header.startedUnixNs;
    header.version = kVersion;
    header.settings = listSettings(settings_);
    header.identity = db::freshIdentity();
    // A new database starts again at 1, and must not meet the files of an old one.
    header.run = request.number != 0 ? database_.beginRunAs(header, request.number)
                                     : database_.beginRun(header, db::highestRunIn(request.setup.out));
    return header;
}

db::RunWriter Run::openFiles(const RunRequest& request) {
    try {
        db::RunWriter writer(request.setup.out, header_, settings_.record.compression,
                             static_cast<std::uint64_t>(settings_.record.subrunMb * 1e6));
        database_.addFile(header_.run, 0, writer.files().front());
        db::Logbook(database_).addChangedSettings(header_.run, loginName());
        if (const std::string& name = settings_.record.name; !name.empty()) {
            db::Catalogue(database_).comment(header_.run, loginName(), "The run's name is " + name);
        }
        return writer;
    } catch (const std::exception& error) {
        database_.endRun(header_, settings_.crate.number, {.error = error.what()});
        throw;
    }
}

void Run::pack() {
    pthread_setname_np(pthread_self(), "packer");
    bool working = true;
    while (const Fragment* fragment = fragments_->next()) {
        writingSince_ = now();
        if (!working) {
            packer_.discard(*fragment);
        } else if (!error_.attempt([&] { packer_.write(*fragment); })) {
            working = false;
            fragments_->stop();
        }
        writingSince_ = HUGE_VAL;
        if (working && histograms_) {
            histograms_->add(*fragment);
        }
    }
    if (histograms_) {
        histograms_->finish();
    }
    const double lastWritten = now();
    if (const std::exception_ptr error = fragments_->error()) {
        error_.attempt([&] { std::rethrow_exception(error); });
    }
    error_.attempt([&] { requireWholeInput(); });
    if (slow_) {
        slow_->stop();
    }
    if (working) {
        error_.attempt([&] {
            packer_.finish({.fills = counts().fills,
                            .error = textOf(error_.get()),
                            .readings = (slow_ ? slow_->status() : SlowControl::Status()).ranges});
        });
    }
    const std::scoped_lock lock(mutex_);
    end_ = lastWritten;
    ended_.notify_all();
}

void Run::requireWholeInput() const {
    if (const SourceStatus source = counts().source; source.unfinished) {
        throw std::runtime_error(source.cut.empty()
                                     ? "it was interrupted before the end of the recording"
                                     : fmt::format("{} is not whole: {}", header_.origin, source.cut));
    }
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
                     .storedBytes = tally.bytes,
                     .stages = tally.stages,
                     .monitoring = {tally.counts.named()}};
    fragments_->describe(status);
    return status;
}

RunStatus Run::look() {
    std::unique_lock lock(mutex_);
    const std::optional<double> end = end_;
    lock.unlock();
    RunStatus status = counts();
    status.header = header_;
    status.changedSettings = changedSettings_;
    const SlowControl::Status slow = slow_ ? slow_->status() : SlowControl::Status();
    status.readings = slow.latest;
    status.conditions = slow.conditions;
    status.diskStalled = now() - writingSince_ > settings_.alarms.diskStallSeconds;
    if (Clock::now() >= nextLookAtDisk_ && !status.diskStalled) {
        std::error_code error;
        const std::uintmax_t free = std::filesystem::space(status.files.back(), error).available;
        diskBytes_ = error ? std::nullopt : std::optional(free);
        nextLookAtDisk_ = Clock::now() + std::chrono::seconds(1);
    }
    status.diskBytes = diskBytes_;
    status.seconds = end.value_or(now());
    watch_.look(status, end.has_value());
    for (const db::Alarm& alarm : alarms_.raised()) {
        status.alarms.push_back(fmt::format("{}: {}", alarm.name, alarm.message));
    }
    return status;
}

void Run::finish() {
    thread_.join();
    const RunStatus last = counts();
    error_.attempt([&] {
        db::RunOutcome outcome{textOf(error_.get()), last.fills, last.count("islands"), last.source.rawBytes,
                               last.files};
        outcome.checksums = packer_.checksums();
        database_.connection().transact([&] {
            for (const CrateRecord& record : fragments_->records()) {
                outcome.pedestals = record.pedestals;
                database_.endRun(header_, record.crate, outcome);
                db::Models(database_).addUses(header_.run, record.crate, record.models);
            }
        });
    });
    if (const std::exception_ptr error = error_.get()) {
        std::rethrow_exception(error);
    }
}

}  // namespace beambench::bench
