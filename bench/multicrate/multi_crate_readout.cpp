#include "bench/multicrate/multi_crate_readout.hpp"

#include <fmt/format.h>

#include "beambench/errors.hpp"
#include "bench/multicrate/crate_supervisor.hpp"
#include "bench/multicrate/front_end_port.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/crates.hpp"

namespace beambench::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds kTick{0.01};
/// In a replay no crate is ever late: the crates differ only in how long the engine takes for them.
constexpr double kNeverLateSeconds = 1e6;

std::unique_ptr<DigitizerGroup> openGroup(const Settings& settings) {
    const DigitizerKind& kind = digitizerKindOf(settings.digitizer);
    if (kind.openGroup == nullptr) {
        throw InputError(fmt::format(
            "digitizers of the kind {} cannot share a timing system, so a run can have only one, and no front end",
            kind.name));
    }
    return kind.openGroup(settings);
}

class MultiCrateReadout final : public FragmentSource {
public:
    MultiCrateReadout(const Settings& settings, const RunRequest& request, LiveFills liveFills)
        : isReplay_(!request.replay.empty()),
          group_(isReplay_ ? nullptr : openGroup(settings)),
          settings_(group_ ? group_->settings() : settings),
          fills_(request.fills),
          seconds_(request.seconds),
          crates_(cratesOf(settings_)),
          awaited_(crates_),
          builder_({crates_, Seconds(isReplay_ ? kNeverLateSeconds : settings_.experiment.timeoutSeconds),
                    std::size_t{settings_.experiment.queueMb} * 1'000'000, settings_.experiment.clockTicks,
                    digitizerKindOf(settings.digitizer).clockBits}) {
        // Unless the timing system counts the fills, each crate must, so that no histogram has one too many.
        RunRequest own = request;
        own.seconds.reset();
        own.fills = timingCounts() ? std::nullopt : fills_;
        const std::vector<std::uint32_t> here = cratesOf(settings_, 0);
        for (const std::uint32_t crate : here) {
            const Settings named = forCrate(settings, crate);
            std::ranges::move(claimCrates({&named, 1}, {CrateRight::Readout}), std::back_inserter(claims_));
        }
        if (group_) {
            group_->timing().hold();
        }
        if (!settings_.experiment.frontEnds.empty()) {
            port_ = std::make_unique<FrontEndPort>(settings_, own.fills, liveFills, builder_);
        }
        for (const std::uint32_t crate : here) {
            CrateSupervisor::Task task{forCrate(settings_, crate), own, liveFills,
                                       gpuFor(settings_.experiment, supervisors_.size()), group_.get()};
            supervisors_.try_emplace(crate, std::move(task),
                                     [this, crate](std::uint64_t epoch, const Fragment& fragment) {
                                         builder_.awaitRoom(crate);
                                         builder_.offer(crate, epoch, fragment);
                                     });
        }
    }

    MultiCrateReadout(const MultiCrateReadout&) = delete;
    MultiCrateReadout& operator=(const MultiCrateReadout&) = delete;

    /// If the run never started, a timing system that is not ours may have filled the queues.
    ~MultiCrateReadout() override {
        stop();
        if (!conductor_.joinable() && !inputEnded_) {
            conductor_ = std::jthread([this] { windDown(); });
            while (builder_.next() != nullptr) {
            }
        }
    }

    void awaitCrates(const std::function<bool()>& isCancelled) {
        if (port_) {
            logInfo("waiting for the front ends at " + settings_.network.address);
        }
        const auto deadline = Clock::now() + Seconds(settings_.experiment.joinSeconds);
        for (std::vector<std::uint32_t> waiting = crates_; !waiting.empty(); std::this_thread::sleep_for(kTick)) {
            std::erase_if(waiting, [&](std::uint32_t crate) { return isReady(reportOf(crate)); });
            if (!waiting.empty() && (isCancelled() || Clock::now() > deadline)) {
                throw DeviceError(
                    fmt::format("crate {} did not join the run: start `beambench front-end N` for them, "
                                "with the same settings and keys, within experiment.join_seconds",
                                fmt::join(waiting, ", ")));
            }
        }
        for (const std::uint32_t crate : crates_) {
            const CrateReport report = reportOf(crate);
            builder_.expect(crate, report.epoch);
            addToHeader(crate, *report.header);
        }
        logInfo(fmt::format("{} crates are set up", crates_.size()));
    }

    [[nodiscard]] db::RunHeader header() const override { return header_; }
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override {
        return group_ ? group_->labPlugs() : std::vector<LabPlug>();
    }

    void start() override {
        conductor_ = std::jthread([this] {
            error_.attempt([&] {
                if (isReplay_) {
                    awaitEndOfReplay();
                } else {
                    conduct();
                }
            });
            windDown();
        });
    }
    void stop() override { stopping_ = true; }
    [[nodiscard]] bool inputEnded() const override { return inputEnded_; }

    [[nodiscard]] const Fragment* next() override {
        const Fragment* event = nullptr;
        while (!error_.attempt([&] { event = builder_.next(); })) {
            stop();
        }
        if (event == nullptr) {
            // The conductor's thread sets inputEnded_ and error_, and may not have done so yet.
            conductor_.join();
            builder_.settle(fillsSent());
        }
        return event;
    }

    void describe(RunStatus& status) const override {
        const EventBuilder::Counters counters = builder_.counters();
        status.fills.triggered = counters.triggered;
        status.fills.lost += counters.lost;
        status.fillsIncomplete = counters.incomplete;
        status.shownCrate = shownCrate();
        for (const std::uint32_t crate : crates_) {
            CrateStatus& own = status.crates.emplace_back(reportOf(crate).status);
            own.built = counters.crates.at(crate);
            addUp(status.source, own.source);
            status.source.stalled = status.source.stalled || own.source.stalled;
            status.rawRingLevel = std::max(status.rawRingLevel, own.rawRingLevel);
            status.resultRingLevel = std::max(status.resultRingLevel, own.resultRingLevel);
            if (crate == status.shownCrate) {
                status.channels = own.channels;
            }
            addUp(status.tagger, own.tagger);
            status.monitoring.add(own.monitoring);
        }
        const auto most = [&](std::uint64_t SourceStatus::* counter) {
            return std::ranges::max(status.crates, {}, [&](const CrateStatus& c) { return c.source.*counter; })
                       .source.*
                   counter;
        };
        status.source.laserEvents = most(&SourceStatus::laserEvents);
        status.source.pedestalEvents = most(&SourceStatus::pedestalEvents);
        status.source.otherEventsDamaged = counters.otherEventsDamaged;
        if (const std::optional<TimingSystem::Counts> sent = timingCounts()) {
            const auto [fills, throttled] = *sent;
            status.source.throttled = throttled;
            status.source.deadFraction = static_cast<double>(throttled) /
                                         static_cast<double>(std::max<std::uint64_t>(fills + throttled, 1));
        }
    }

    void show(const Shown& shown) override {
        shown_.update([&](Shown& own) { own = shown; });
        if (const std::shared_ptr<FragmentSource> pipeline = shownPipeline()) {
            pipeline->show(shown);
        }
        if (port_) {
            port_->show({shownCrate(), shown.channel, shown.others});
        }
    }

    [[nodiscard]] std::shared_ptr<const LiveFill> latestFill() override {
        const std::shared_ptr<FragmentSource> pipeline = shownPipeline();
        const auto latest = pipeline ? pipeline->latestFill() : (isRemote() ? port_->latestFill() : nullptr);
        return live_ = latest ? latest : live_;
    }

    [[nodiscard]] std::shared_ptr<const LiveWiggle> latestWiggle(bool final) override {
        const std::shared_ptr<FragmentSource> pipeline = shownPipeline();
        const auto latest =
            pipeline ? pipeline->latestWiggle(final) : (isRemote() ? port_->latestWiggle() : nullptr);
        return wiggle_ = latest ? latest : wiggle_;
    }

    [[nodiscard]] std::vector<CrateRecord> records() const override {
        std::vector<CrateRecord> records;
        for (const std::uint32_t crate : crates_) {
            records.emplace_back(reportOf(crate).record).crate = crate;
        }
        return records;
    }
    [[nodiscard]] std::exception_ptr error() const override { return error_.get(); }

private:
    static void addUp(TaggerStatus& sum, const TaggerStatus& more) {
        if (sum.model.empty()) {
            sum.model = more.model;
            sum.models = more.models;
            sum.backend = more.backend;
            sum.threshold = more.threshold;
        }
        sum.problem = sum.problem.empty() ? more.problem : sum.problem;
    }
    static void addUp(SourceStatus& sum, const SourceStatus& more) { bench::addUp(sum, more); }

    [[nodiscard]] CrateReport reportOf(std::uint32_t crate) const {
        const auto supervisor = supervisors_.find(crate);
        return supervisor != supervisors_.end() ? supervisor->second.report() : port_->reportOf(crate);
    }

    /// A crate that cannot be set up at the start fails the run.
    [[nodiscard]] bool isReady(const CrateReport& report) const {
        const std::string problem = fmt::format("crate {}: {}", report.status.number, report.status.problem);
        if (report.badInput) {
            throw InputError(problem);
        }
        if (!report.status.problem.empty() && !report.status.unheard) {
            throw DeviceError(problem);
        }
        return report.header && (report.status.source.armed || report.ended || isReplay_);
    }

    void addToHeader(std::uint32_t crate, const db::RunHeader& own) {
        if (header_.crates.empty()) {
            header_ = own;
        } else if ((own.samples != 0 &&
                    (own.samples != header_.samples || own.map.size() != header_.map.size())) ||
                   own.emulated != header_.emulated) {
            throw InputError(
                fmt::format("crate {} has other channels or samples than crate {}, or only one is emulated", crate,
                            crates_.front()));
        }
        header_.crates.push_back(
            {crate, own.origin, own.device, own.constants, own.map, own.channels, own.samples == 0});
    }

    [[nodiscard]] std::uint32_t shownCrate() const {
        const std::uint32_t wanted = shown_.copy().crate.value_or(crates_.front());
        return std::clamp(wanted, crates_.front(), crates_.back());
    }
    [[nodiscard]] bool isRemote() const { return !supervisors_.contains(shownCrate()); }
    [[nodiscard]] std::shared_ptr<FragmentSource> shownPipeline() const {
        const auto supervisor = supervisors_.find(shownCrate());
        return supervisor != supervisors_.end() ? supervisor->second.pipeline() : nullptr;
    }

    [[nodiscard]] std::optional<TimingSystem::Counts> timingCounts() const {
        return group_ ? group_->timing().counts() : std::nullopt;
    }

    [[nodiscard]] bool hasItsFills() const {
        const std::optional<TimingSystem::Counts> sent = timingCounts();
        return fills_ && (sent ? sent->fills : builder_.counters().triggered) >= *fills_;
    }

    /// Without the timing system's count, the crates' lowest count is the best, since a crate counts a lost laser
    /// trigger as a fill.
    [[nodiscard]] std::uint64_t fillsSent() const {
        if (const std::optional<TimingSystem::Counts> sent = timingCounts()) {
            return sent->fills;
        }
        std::uint64_t lowest = UINT64_MAX;
        for (const std::uint32_t crate : crates_) {
            lowest = std::min(lowest, reportOf(crate).triggered.value_or(UINT64_MAX));
        }
        return lowest != UINT64_MAX ? lowest : 0;
    }

    /// Tells the event builder which crates have ended, and returns whether all have. With `givingUp`, a crate
    /// whose front end is gone counts as ended. It stays ended even if the front end returns, since the builder
    /// may have stopped taking fragments.
    bool noteEnded(bool givingUp) {
        std::erase_if(awaited_, [&](std::uint32_t crate) {
            const CrateReport report = reportOf(crate);
            const bool ended = report.ended || (givingUp && report.status.unheard);
            if (ended) {
                builder_.end(crate);
            }
            return ended;
        });
        return awaited_.empty();
    }

    /// A crate that fails ends the replay with its error.
    void awaitEndOfReplay() {
        for (bool ended = false; !ended && !stopping_; std::this_thread::sleep_for(kTick)) {
            ended = noteEnded(false);
            for (const std::uint32_t crate : crates_) {
                std::ignore = isReady(reportOf(crate));
            }
        }
    }

    void conduct() {
        group_->timing().start(header_, fills_);
        const auto end = Clock::now() + Seconds(std::min(seconds_.value_or(HUGE_VAL), 1e9));
        while (!stopping_ && Clock::now() < end && !hasItsFills() && !noteEnded(false)) {
            std::this_thread::sleep_for(kTick);
        }
        group_->timing().stop();
    }

    void windDown() {
        inputEnded_ = true;
        for (auto& [crate, supervisor] : supervisors_) {
            supervisor.stop();
        }
        if (port_) {
            port_->stop();
        }
        while (!noteEnded(true)) {
            std::this_thread::sleep_for(kTick);
        }
    }

    bool isReplay_;
    std::vector<Claim> claims_;
    std::unique_ptr<DigitizerGroup> group_;  ///< null for a replay
    Settings settings_;
    std::optional<std::uint64_t> fills_;
    std::optional<double> seconds_;
    std::vector<std::uint32_t> crates_;
    std::vector<std::uint32_t> awaited_;  ///< the crates that have not ended; only conductor_'s thread uses it
    db::RunHeader header_;
    EventBuilder builder_;
    std::unique_ptr<FrontEndPort> port_;
    std::map<std::uint32_t, CrateSupervisor> supervisors_;

    Guarded<Shown> shown_;
    std::shared_ptr<const LiveFill> live_;
    std::shared_ptr<const LiveWiggle> wiggle_;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> inputEnded_ = false;
    FirstError error_;
    std::jthread conductor_;  ///< starts and stops the triggers, and waits for every crate to end
};

}  // namespace

std::unique_ptr<FragmentSource> openMultiCrateReadout(const Settings& settings, const RunRequest& request,
                                                      LiveFills liveFills,
                                                      const std::function<bool()>& isCancelled) {
    auto readout = std::make_unique<MultiCrateReadout>(settings, request, liveFills);
    readout->awaitCrates(isCancelled);
    return readout;
}

}  // namespace beambench::bench
