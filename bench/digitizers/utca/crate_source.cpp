// A live crate. The reader's thread only reads the link; a supervisor does all that needs IPbus, so that a slow or
// lost packet never holds up the data.

#include "bench/digitizers/utca/crate_source.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"
#include "bench/readout/trigger_accounting.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/host_clock.hpp"
#include "drivers/utca/data_link.hpp"
#include "drivers/wire/fc7.hpp"

namespace beambench::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds kTick{0.01};
constexpr double kPollSeconds = 0.1;
/// A crate that has stopped for an error has sent all that it can, once its link is silent for this long.
constexpr Seconds kLastEvents{0.5};
/// After this many events in a row whose boards have another trigger number, the counts are taken to be out of
/// step.
constexpr unsigned kMostMismatches = 8;

struct Supervision {
    utca::CrateCounters crate;
    std::optional<std::uint64_t> throttled;
    std::uint64_t overflowed = 0;
    std::uint64_t stalls = 0;
    bool stalled = false;
    std::uint64_t retries = 0;
    bool armed = false;
};

/// Room for the largest event of this set-up. With many crates, room for the largest possible event would take too
/// much memory.
std::size_t roomFor(const utca::CrateSetup& setup) {
    const std::uint64_t words = std::max({setup.muon.words(), setup.laser.words(), setup.pedestal.words()});
    const std::size_t hits =
        std::size_t{setup.trackerSlots} * wire::fc7::kLogicBoards * wire::fc7::kMostHitsOnLogicBoard;
    return (((setup.map.size() * words) + hits + (std::size_t{wire::amc13::kSlots} * wire::wfd5::kBoardWords)) *
            wire::kWordBytes) +
           wire::kMaxFramingBytes;
}

SourceInfo withRecordsOf(const utca::CrateSetup& setup, bool isOneOfMany, SourceInfo info) {
    const auto& fill = setup.trigger == utca::TriggerSource::FrontPanel ? setup.frontPanel : setup.muon;
    info.samples = fill.bursts * wire::wfd5::kBurstSamples;
    info.largestEventBytes = isOneOfMany || setup.trackerSlots != 0 ? roomFor(setup) : wire::kMaxEventBytes;
    return info;
}

class CrateSource final : public Source {
public:
    CrateSource(const Settings& settings, const Acquisition& acquisition, const CrateAtHand& where,
                utca::Crate& crate, SourceInfo info)
        : settings_(settings),
          fills_(acquisition.triggers),
          seconds_(acquisition.seconds),
          setup_(crateSetupOf(settings.crate, settings.trigger, info.map)),
          where_(where),
          crate_(crate),
          info_(withRecordsOf(setup_, settings.usesEventBuilder(), std::move(info))),
          accounting_({info_.map, info_.samples, crate_.setUp(setup_), fills_}),
          link_(where_.address.link, info_.largestEventBytes) {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    void stop() override { stopping_ = true; }

    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override {
        std::exception_ptr failure;
        {
            const std::jthread supervisor([&, name = logName()](const std::stop_token& readerEnded) {
                logAs(name);
                try {
                    supervise(readerEnded);
                } catch (const std::exception&) {
                    failure = std::current_exception();
                }
                link_.close();
            });
            readLink(reserve, deliver);
        }
        shared_.update([](Supervision& shared) { shared.stalled = false; });
        accounting_.settle(seen_.crate.triggers);
        if (failure) {
            std::rethrow_exception(failure);
        }
    }

    [[nodiscard]] SourceCounts counts() const override {
        SourceCounts counts = accounting_.counters().counts;
        const Supervision seen = shared_.copy();
        counts.status.skippedBytes = link_.skippedBytes();
        counts.status.linkDrops = link_.drops();
        counts.status.deadFraction = seen.crate.deadFraction;
        counts.status.throttled = seen.throttled;
        counts.status.stalls = seen.stalls;
        counts.status.stalled = seen.stalled;
        counts.status.ipbusRetries = seen.retries;
        counts.status.armed = seen.armed;
        if (seen.overflowed > 0) {
            const double share =
                static_cast<double>(seen.overflowed) / static_cast<double>(seen.overflowed + counts.triggered);
            counts.status.overflowed = seen.overflowed;
            counts.status.throttled = seen.throttled.value_or(0) + seen.overflowed;
            counts.status.deadFraction = std::max(seen.crate.deadFraction, share);
        }
        return counts;
    }

    [[nodiscard]] std::optional<emulator::Shot> truthOf(const LiveFill& fill) const override {
        return where_.ownEmulator
                   ? where_.ownEmulator->truthOf(static_cast<std::uint64_t>(fill.trigger), fill.waveform)
                   : std::nullopt;
    }

private:
    void readLink(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) {
        TriggerDates dates(wire::wfd5::kClockTickNs);
        std::int64_t headerRead = 0;
        const wire::Reserve stamped = [&](std::size_t bytes) {
            headerRead = unixNowNs();
            return reserve(bytes);
        };
        while (!accounting_.counters().complete) {
            const std::optional<wire::CrateEvent> event = link_.next(stamped);
            if (!event) {
                return;
            }
            mismatchesInARow_ = (event->damage & wire::damage::kTriggerMismatch) != 0 ? mismatchesInARow_ + 1 : 0;
            if (std::optional<RawEvent> raw = accounting_.admit(*event)) {
                raw->timeline.headerRead = headerRead;
                raw->timeline.dataRead = unixNowNs();
                raw->info.unixNs = raw->info.clock < 0 ? headerRead : dates.unixNs(raw->info.clock, headerRead);
                raw->info.clockInSync = hostClockInSync() ? 1 : 0;
                deliver(*raw);
            }
        }
    }

    [[nodiscard]] double now() const { return Seconds(Clock::now() - start_).count(); }
    [[nodiscard]] bool isLocal() const { return setup_.trigger == utca::TriggerSource::Local; }

    void supervise(const std::stop_token& readerEnded) {
        crate_.startTriggers();
        seen_.armed = true;
        start_ = Clock::now();
        bool stuck = false;
        while (!stopping_ && !readerEnded.stop_requested() && now() < seconds_.value_or(INFINITY) && !stuck &&
               trouble_.empty() && !(isLocal() && fills_ && seen_.crate.triggers >= *fills_)) {
            if (isLocal() && now() >= nextTrain_) {
                sendTrain();
            } else if (now() >= nextPoll_) {
                poll();
            }
            stuck = watchLink();
            std::this_thread::sleep_for(std::min(kTick, isLocal() ? Seconds(nextTrain_ - now()) : kTick));
        }
        // Let the train of fills finish: if it were cut off, the rest would count as throttled triggers.
        std::this_thread::sleep_for(Seconds(std::min(trainEnd_ - now(), 1.0)));
        crate_.stopTriggers();
        poll();
        while (!stuck && !readerEnded.stop_requested() && accounting_.counters().triggers < seen_.crate.triggers &&
               !watchLink() && (trouble_.empty() || link_.silence() < kLastEvents)) {
            std::this_thread::sleep_for(kTick);
        }
        if (!trouble_.empty()) {
            throw DeviceError(trouble_);
        }
        if (stuck) {
            throw DeviceError(
                fmt::format("the crate holds triggers, but nothing came from {} for {} s: check the link",
                            where_.address.link.text(), settings_.crate.giveUpSeconds));
        }
    }

    void poll() {
        const utca::CrateCounters counters = crate_.counters();
        if (counters.triggers < seen_.crate.triggers) {
            throw DeviceError(
                "the crate's count of triggers went back: it lost power, or another program reset it");
        }
        seen_.crate = counters;
        if (trouble_.empty()) {
            trouble_ = findTrouble();
        }
        if (setup_.trigger == utca::TriggerSource::FrontPanel) {
            // The board's counter has 32 bits.
            seen_.overflowed +=
                crate_.overflows(setup_.map.front().slot) - static_cast<std::uint32_t>(seen_.overflowed);
        }
        seen_.retries = crate_.retries();
        if (where_.ownEmulator) {
            seen_.throttled = where_.ownEmulator->throttled();
        } else if (isLocal() && now() >= trainEnd_) {
            seen_.throttled = requested_ - std::min(requested_, seen_.crate.triggers);
        }
        shared_.update([&](Supervision& shared) { shared = seen_; });
        nextPoll_ = now() + kPollSeconds;
    }

    /// Why no further event can be sound. Empty if nothing shows that.
    std::string findTrouble() {
        if (crate_.hasStopped()) {
            return describe(crate_.problems(setup_), "a board of the crate has reported an error, and stopped");
        }
        if (mismatchesInARow_ >= kMostMismatches) {
            return "the boards count other trigger numbers than the AMC13, as happens if triggers come during the "
                   "set-up: stop the timing system, and start it once the run waits for triggers";
        }
        return "";
    }

    void sendTrain() {
        const emulator::TriggerPattern& pattern = settings_.trigger.pattern;
        poll();
        const std::uint64_t wanted = fills_.value_or(UINT64_MAX);
        const auto length = static_cast<std::uint32_t>(
            std::min<std::uint64_t>(pattern.trainLength, wanted - std::min(wanted, seen_.crate.triggers)));
        if (length > 0) {
            crate_.sendTrain(length, Seconds(pattern.spacingSeconds()));
            requested_ += length;
            trainEnd_ = now() + (length * pattern.spacingSeconds());
        }
        nextTrain_ = std::max(nextTrain_ + pattern.trainSeconds(), trainEnd_);
    }

    /// Reports a link that is silent or was dropped. Returns true when it is time to give up.
    bool watchLink() {
        constexpr double kPatienceSeconds = 10;
        if (const std::uint64_t drops = link_.drops(); std::exchange(dropsReported_, drops) != drops) {
            linkWarning_("the data link dropped; reconnecting");
        }
        if (seen_.crate.triggers == 0 && !settings_.usesEventBuilder() && now() > kPatienceSeconds &&
            !std::exchange(idleReported_, true)) {
            logWarning("no trigger has come: start the timing system, or set trigger.source to \"local\"");
        }
        if (accounting_.counters().triggers >= seen_.crate.triggers) {
            owedSince_ = now();
        }
        const double silence = std::min(link_.silence().count(), now() - owedSince_);
        const bool stalled = silence >= settings_.crate.stallSeconds;
        if (!std::exchange(seen_.stalled, stalled) && stalled) {
            ++seen_.stalls;
            linkWarning_(fmt::format("the crate holds triggers, and has sent nothing for {:.1f} s", silence));
        }
        shared_.update([&](Supervision& shared) { shared = seen_; });
        return silence >= settings_.crate.giveUpSeconds;
    }

    Settings settings_;
    std::optional<std::uint64_t> fills_;
    std::optional<double> seconds_;
    utca::CrateSetup setup_;
    const CrateAtHand& where_;
    utca::Crate& crate_;
    SourceInfo info_;
    TriggerAccounting accounting_;
    utca::DataLink link_;
    std::atomic<bool> stopping_ = false;
    std::atomic<unsigned> mismatchesInARow_ = 0;
    Guarded<Supervision> shared_;

    // Only the supervisor's thread uses these. Times are in seconds from the start.
    Supervision seen_;
    Clock::time_point start_;
    double nextPoll_ = 0;
    double nextTrain_ = 0;
    double trainEnd_ = 0;
    double owedSince_ = 0;
    std::uint64_t requested_ = 0;
    std::uint64_t dropsReported_ = 0;
    bool idleReported_ = false;
    std::string trouble_;
    RepeatedWarning linkWarning_;
};

}  // namespace

std::vector<LabPlug> plugsOfCrate(const CrateAtHand& where, bool isEmulated, Digitizer::Use use) {
    if (where.ownEmulator || (isEmulated && use == Digitizer::Use::Test)) {
        return {plugInto(where.address.amc13)};
    }
    return {};
}

std::unique_ptr<Source> openCrateSource(const Settings& settings, const Acquisition& acquisition,
                                        const CrateAtHand& where, utca::Crate& crate, SourceInfo info) {
    return std::make_unique<CrateSource>(settings, acquisition, where, crate, std::move(info));
}

}  // namespace beambench::bench
