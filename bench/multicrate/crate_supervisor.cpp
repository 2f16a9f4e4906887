#include "bench/multicrate/crate_supervisor.hpp"

#include <fmt/core.h>

#include <utility>

#include "beambench/errors.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/support/host_clock.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {

std::optional<int> gpuFor(const Settings::Experiment& experiment, std::size_t nth) {
    const std::vector<std::uint32_t>& gpus = experiment.gpus;
    return gpus.empty() ? std::nullopt : std::optional(static_cast<int>(gpus[nth % gpus.size()]));
}

void addUp(SourceStatus& sum, const SourceStatus& more) {
    for (const auto counter :
         {&SourceStatus::laserEvents, &SourceStatus::pedestalEvents, &SourceStatus::otherEventsDamaged,
          &SourceStatus::rawBytes, &SourceStatus::skippedBytes, &SourceStatus::stalls, &SourceStatus::linkDrops,
          &SourceStatus::ipbusRetries}) {
        sum.*counter += more.*counter;
    }
    sum.deadFraction = std::max(sum.deadFraction, more.deadFraction);
    sum.cut = sum.cut.empty() ? more.cut : sum.cut;
    sum.unfinished = sum.unfinished || more.unfinished;
    sum.triggersAfterEnd = std::max(sum.triggersAfterEnd, more.triggersAfterEnd);
}

CrateSupervisor::CrateSupervisor(Task task, Sink sink)
    : task_(std::move(task)),
      sink_(std::move(sink)),
      report_{.status = {.number = task_.settings.crate.number}, .record = {task_.settings.crate.number}},
      thread_([this] { supervise(); }) {}

void CrateSupervisor::stop() {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    if (pipeline_) {
        pipeline_->stop();
    }
    changed_.notify_all();
}

std::shared_ptr<FragmentSource> CrateSupervisor::pipeline() const {
    const std::scoped_lock lock(mutex_);
    return pipeline_;
}

CrateStatus CrateSupervisor::statusOf(const FragmentSource& pipeline) const {
    RunStatus own;
    pipeline.describe(own);
    addUp(own.source, report_.status.source);
    return {.number = report_.status.number,
            .source = own.source,
            .rawRingLevel = own.rawRingLevel,
            .resultRingLevel = own.resultRingLevel,
            .tagger = std::move(own.tagger),
            .monitoring = std::move(own.monitoring),
            .channels = std::move(own.channels)};
}

CrateReport CrateSupervisor::report() const {
    const std::scoped_lock lock(mutex_);
    CrateReport report = report_;
    if (pipeline_) {
        report.status = statusOf(*pipeline_);
    }
    return report;
}

void CrateSupervisor::supervise() {
    constexpr std::chrono::milliseconds kPause{250};
    logAs(fmt::format("crate {}: ", task_.settings.crate.number));
    for (bool again = true; again;) {
        try {
            readOneEpoch();
            again = false;
        } catch (const std::exception& error) {
            std::unique_lock lock(mutex_);
            if (std::exchange(report_.status.problem, error.what()) != error.what()) {
                logWarning(error.what());
            }
            report_.badInput = dynamic_cast<const InputError*>(&error) != nullptr;
            again = task_.request.replay.empty() && !changed_.wait_for(lock, kPause, [&] { return stopping_; });
        }
    }
    claims_.clear();
    const std::scoped_lock lock(mutex_);
    report_.ended = true;
}

void CrateSupervisor::readOneEpoch() {
    cuda::chooseGpuFor(task_.request.setup.backend, task_.gpu);
    if (task_.claimsCrate && claims_.empty()) {
        claims_ = claimCrates({&task_.settings, 1}, {CrateRight::Readout});
    }
    db::Database database(task_.request.setup.database);
    std::unique_ptr<Source> source;
    if (!task_.request.replay.empty()) {
        source = openRecording(task_.settings, task_.request);
    } else {
        const Acquisition wanted{.triggers = task_.request.fills, .seconds = task_.request.seconds};
        source = task_.group != nullptr ? task_.group->open(task_.settings, wanted, database)
                                        : openLiveSource(task_.settings, wanted, database);
    }
    const auto pipeline = std::make_shared<CratePipeline>(task_.settings, std::move(source), task_.request,
                                                          task_.liveFills, database);
    const auto epoch = static_cast<std::uint64_t>(unixNowNs());
    std::unique_lock lock(mutex_);
    const bool isFirst = report_.epoch == 0;
    report_.epoch = epoch;
    report_.header = std::make_shared<const db::RunHeader>(pipeline->header());
    report_.status.problem.clear();
    pipeline_ = pipeline;
    if (stopping_) {
        pipeline->stop();
    }
    lock.unlock();

    pipeline->start();
    while (const Fragment* fragment = pipeline->next()) {
        sink_(epoch, *fragment);
    }

    RunStatus last;
    pipeline->describe(last);
    lock.lock();
    pipeline_.reset();
    report_.status = statusOf(*pipeline);
    report_.status.source.armed = report_.status.source.stalled = false;
    report_.record = pipeline->records().front();
    if (const std::exception_ptr error = pipeline->error()) {
        report_.status.problem = textOf(error);
        lock.unlock();
        logWarning(textOf(error));
        std::rethrow_exception(error);
    }
    report_.triggered = isFirst ? std::optional(last.fills.triggered) : std::nullopt;
}

}  // namespace beambench::bench
