#include "bench/digitizers/benchtop/benchtop_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "beambench/errors.hpp"
#include "bench/support/guarded.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

class BenchtopSource final : public Source {
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;

public:
    BenchtopSource(std::unique_ptr<BenchtopConnection> connection, const Settings& settings,
                   const Acquisition& acquisition, std::function<void()> whileWaiting)
        : connection_(std::move(connection)),
          acquisition_(acquisition),
          whileWaiting_(std::move(whileWaiting)),
          patience_(settings.procedure.patienceSeconds),
          giveUp_(settings.digitizer.giveUpSeconds) {
        counts_.update([&](SourceCounts& counts) { counts.status.lacksDeadTime = !connection_->showsDeadTime(); });
    }

    [[nodiscard]] const SourceInfo& info() const override { return connection_->info(); }
    void stop() override { stopping_ = true; }
    [[nodiscard]] SourceCounts counts() const override { return counts_.copy(); }

    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override {
        start_ = workedAt_ = Clock::now();
        try {
            while (!isOver()) {
                if (tryToTake()) {
                    handOver(reserve, deliver);
                }
            }
        } catch (const std::exception&) {
            leave();
            throw;
        }
        leave();
    }

private:
    [[nodiscard]] bool isLaser() const { return acquisition_.trigger == Acquisition::Trigger::Laser; }

    [[nodiscard]] bool isOver() const {
        return stopping_ || triggered_ >= acquisition_.triggers.value_or(UINT64_MAX) ||
               Seconds(Clock::now() - start_).count() >= acquisition_.seconds.value_or(HUGE_VAL);
    }

    /// Gives the device its own trigger back.
    void leave() {
        counts_.update([](SourceCounts& counts) { counts.status.armed = false; });
        try {
            if (std::exchange(usesExternal_, false)) {
                connection_->device().useExternalTrigger(false);
            }
        } catch (const std::exception& error) {
            logWarning(fmt::format("the digitizer may still be set to its external trigger: {}", error.what()));
        }
    }

    /// Returns whether records_ has new records.
    bool tryToTake() {
        std::uint64_t owed = 0;
        try {
            benchtop::Device& device = connection_->device();
            if (isLaser() && !std::exchange(usesExternal_, true)) {
                device.useExternalTrigger(true);
            }
            if (!awaitRecords(device)) {
                return false;
            }
            owed = connection_->recordsAtOnce();
            device.fetch(records_);
            return true;
        } catch (const DeviceError& error) {
            if (isWatching_) {
                throw;  // It is of another instrument.
            }
            recoverFrom(error, owed);
            return false;
        }
    }

    bool awaitRecords(benchtop::Device& device) {
        const bool forces = acquisition_.trigger == Acquisition::Trigger::Software;
        device.arm();
        const Clock::time_point armedAt = Clock::now();
        bool isReady = false;
        for (bool isLast = false; !isReady && !isLast;) {
            if (forces) {
                device.force();
            }
            const Clock::time_point asked = Clock::now();
            const bool isOverdue = (forces || isLaser()) && asked - armedAt > patience_;
            isLast = isOver() || isOverdue;
            isReady = isLast ? device.disarm() : device.isReady();
            noteLiveTime(armedAt, asked, isReady);
            if (isOverdue && !isReady) {
                throw NotAvailable(forces ? "the digitizer does not obey a forced trigger"
                                          : "no laser trigger came to the digitizer's external trigger input");
            }
            if (!isReady) {
                pause(asked - armedAt);
            }
        }
        readyUnixNs_ = unixNowNs();
        return isReady;
    }

    /// The longer it has waited, the less often it asks.
    void pause(Clock::duration waited) {
        isWatching_ = true;
        whileWaiting_();
        isWatching_ = false;
        std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, std::chrono::milliseconds(2)));
    }

    /// The device was alive from its arming until some moment between the last two questions.
    void noteLiveTime(Clock::time_point armedAt, Clock::time_point asked, bool isReady) {
        const Clock::duration since = asked - std::max(armedAt, askedAt_);
        live_ += isReady ? since / 2 : since;
        askedAt_ = asked;
        workedAt_ = Clock::now();
        counts_.update([&](SourceCounts& counts) {
            if (std::exchange(counts.status.stalled, false)) {
                logInfo("the digitizer is back");
            }
            counts.status.armed = true;
            counts.status.deadFraction =
                counts.status.lacksDeadTime ? 0 : 1 - (Seconds(live_) / (workedAt_ - start_));
        });
    }

    void recoverFrom(const DeviceError& error, std::uint64_t owed) {
        const std::string trouble = fmt::format("the digitizer at {}: {}", info().origin, error.what());
        connection_->hangUp();
        usesExternal_ = false;
        lose(owed);
        bool isNew = false;
        counts_.update([&](SourceCounts& counts) {
            isNew = !std::exchange(counts.status.stalled, true);
            counts.status.armed = false;
            counts.status.linkDrops += isNew ? 1 : 0;
            counts.status.trouble = isNew ? trouble : counts.status.trouble;
        });
        // A procedure's measurement counts on all of its events, and on the trigger that it has chosen.
        if (acquisition_.trigger != Acquisition::Trigger::AsSet || Clock::now() - workedAt_ >= giveUp_) {
            throw DeviceError(trouble);
        }
        if (isNew) {
            warning_(trouble + "; connecting again");
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }

    [[nodiscard]] std::uint64_t stillWanted(std::uint64_t records) const {
        return std::min(records, acquisition_.triggers.value_or(UINT64_MAX) - triggered_);
    }

    void lose(std::uint64_t records) {
        records = stillWanted(records);
        triggered_ += records;
        lostSinceLast_ += records;
        counts_.update([&](SourceCounts& counts) {
            counts.triggered = triggered_;
            counts.lost += records;
        });
    }

    /// The time of the first record's trigger since the start: by the device's clock if it has one, or else by the
    /// host's.
    [[nodiscard]] double firstStampNs() {
        const double byHost = (1e9 * Seconds(askedAt_ - start_).count()) - records_.timesNs.back();
        if (!records_.firstTriggerNs) {
            return std::max(byHost, 0.0);
        }
        deviceStartNs_ = deviceStartNs_.value_or(*records_.firstTriggerNs - std::llround(std::max(byHost, 0.0)));
        return static_cast<double>(*records_.firstTriggerNs - *deviceStartNs_);
    }

    void handOver(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) {
        const std::size_t count = records_.timesNs.size();
        if (!connection_->fits(records_)) {
            lose(count);
            throw DeviceError(
                "the digitizer's inputs, scales or time base were changed during the run, and one run can have "
                "only one of each: start another");
        }
        const std::size_t length = info().samples;
        const std::size_t channels = info().map.size();
        const std::size_t wanted = stillWanted(count);
        const double firstNs = firstStampNs();
        for (std::size_t record = 0; record < wanted; ++record) {
            const std::span<std::byte> room = reserve(info().largestEventBytes);
            const std::span widths(reinterpret_cast<float*>(room.data()), records_.widthsNs.size() / count);
            const std::span samples(reinterpret_cast<std::int16_t*>(room.subspan(widths.size_bytes()).data()),
                                    channels * length);
            for (std::size_t c = 0; c < channels; ++c) {
                const std::size_t from = ((c * count) + record) * length;
                std::copy_n(&records_.samples[from], length, &samples[c * length]);
                if (!widths.empty()) {
                    std::copy_n(&records_.widthsNs[from], length, &widths[c * length]);
                }
            }
            const double stampNs = firstNs + records_.timesNs[record];
            RawEvent event{.plain = samples, .fills = 1, .stampNs = stampNs, .widthsNs = widths};
            event.info.fill = event.info.trigger = static_cast<std::int64_t>(triggered_++);
            event.info.clock = stampNs >= 0 ? static_cast<std::int64_t>(stampNs / wire::wfd5::kClockTickNs) : -1;
            event.info.unixNs = readyUnixNs_ - std::llround(records_.timesNs.back() - records_.timesNs[record]);
            event.info.lostBefore = static_cast<std::int64_t>(std::exchange(lostSinceLast_, 0));
            counts_.update([&](SourceCounts& counts) {
                counts.triggered = triggered_;
                counts.status.rawBytes += samples.size_bytes();
            });
            deliver(event);
        }
        counts_.update([&](SourceCounts& counts) { counts.status.triggersAfterEnd += count - wanted; });
    }

    std::unique_ptr<BenchtopConnection> connection_;
    Acquisition acquisition_;
    std::function<void()> whileWaiting_;
    Seconds patience_;
    Seconds giveUp_;
    std::atomic<bool> stopping_ = false;
    Guarded<SourceCounts> counts_;

    benchtop::Records records_;
    std::uint64_t triggered_ = 0;
    std::uint64_t lostSinceLast_ = 0;
    bool usesExternal_ = false;
    bool isWatching_ = false;  ///< whileWaiting_ is running, or has thrown
    Clock::time_point start_;
    Clock::time_point askedAt_;   ///< when it was last asked whether it is ready
    Clock::time_point workedAt_;  ///< when it last answered that
    Clock::duration live_{};
    std::int64_t readyUnixNs_ = 0;
    std::optional<std::int64_t> deviceStartNs_;  ///< the run's start by the device's clock
    RepeatedWarning warning_;
};

}  // namespace

std::unique_ptr<Source> openBenchtopSource(std::unique_ptr<BenchtopConnection> connection,
                                           const Settings& settings, const Acquisition& acquisition,
                                           std::function<void()> whileWaiting) {
    return std::make_unique<BenchtopSource>(std::move(connection), settings, acquisition, std::move(whileWaiting));
}

}  // namespace beambench::bench
