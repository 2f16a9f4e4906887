#include "bench/digitizers/python/python_source.hpp"

#include <fmt/core.h>

#include <cstring>
#include <thread>

#include "bench/digitizers/benchtop/connection.hpp"
#include "bench/readout/recordings/pretrigger.hpp"
#include "bench/support/host_clock.hpp"
#include "boards/instruments/line_server.hpp"

namespace beambench::bench {

PythonSource::PythonSource(const Settings& settings, const std::function<void()>& whileWaiting)
    : device_(settings.digitizer.address, std::chrono::milliseconds(settings.digitizer.timeoutMs)),
      timeout_(std::chrono::milliseconds(settings.digitizer.timeoutMs)),
      giveUp_(settings.digitizer.giveUpSeconds) {
    info_.origin = settings.digitizer.address;
    // A few more events show where the pulses begin, if they come soon.
    const auto wantsMore = [&] {
        return waiting_.size() < 2 * PretriggerSurvey::kFewestPulses &&
               Clock::now() - waiting_.front().at < std::chrono::seconds(1);
    };
    try {
        info_.emulated = device_.identity().find(emulator::kEmulatedSerial) != std::string::npos;
        while (waiting_.empty()) {
            whileWaiting();
            fetch();
            if (waiting_.empty() && (hasEnded_ || Clock::now() - heardAt_ > giveUp_)) {
                throw DeviceError(hasEnded_ ? "events() has ended without yielding any"
                                            : "events() has yielded nothing within digitizer.give_up_seconds");
            }
        }
    } catch (const DeviceError& error) {
        throw DeviceError(fmt::format("the digitizer at {}: {}", info_.origin, error.what()));
    }
    while (!hasEnded_ && isStarted_ && wantsMore()) {
        whileWaiting();
        fetchOrRecover();
    }
    describe(settings);
    counts_.update([](SourceCounts& counts) { counts.status.lacksDeadTime = counts.status.armed = true; });
}

void PythonSource::describe(const Settings& settings) {
    info_.kind = info_.emulated ? "emulator" : "digitizer";
    info_.detector = settings.digitizer.kind;
    info_.map = wire::mapWithoutSlots(format_.channels);
    info_.samples = format_.samples;
    info_.sampleNs = format_.sampleNs;
    info_.scale = {format_.isUnsigned, format_.bits, format_.step, format_.zero, format_.unit};
    info_.channels = db::describeChannels(format_.channels, info_.scale, info_.sampleNs);
    info_.applyChannelMapFile(settings.crate);
    info_.largestEventBytes = std::span(waiting_.front().samples).size_bytes();
    info_.hasUnevenRates = true;
    info_.isOnlyCopy = true;
    PretriggerSurvey survey(format_.channels, settings.calo.engine.pedestalSamples);
    for (std::size_t c = 0; c < format_.channels; ++c) {
        const auto samplesIn = [&](const Arrived& own) {
            return std::span(own.samples).subspan(c * format_.samples, format_.samples);
        };
        std::ranges::for_each(waiting_, [&](const Arrived& own) { survey.add(c, samplesIn(own)); });
        // The default threshold is in ADC counts.
        if (settings.hasDefaultThreshold() && !info_.scale.isPlain()) {
            info_.thresholds.push_back(thresholdAboveNoise(samplesIn(waiting_.front()), 1, format_.step));
            info_.threshold = std::ranges::min(info_.thresholds);
        }
    }
    info_.pedestalSamples = pedestalWindowFor(settings, "the digitizer at " + info_.origin, survey.quietSamples());
}

void PythonSource::fetch() {
    using enum instruments::PythonDevice::Event::Kind;
    if (!isStarted_) {
        device_.startEvents();
        isStarted_ = true;
    }
    const instruments::PythonDevice::Event event = device_.nextEvent();
    if (event.kind == Busy) {
        return;
    }
    hasEnded_ = event.kind == End;
    if (event.kind == Samples) {
        if (format_.channels != 0 && event.format != format_) {
            ++lostSinceLast_;
            throw DeviceError(
                fmt::format("it has sent an event of {} x {} samples, or of another type or scale than the "
                            "run's first, which had {} x {}",
                            event.format.channels, event.format.samples, format_.channels, format_.samples));
        }
        format_ = event.format;
        std::vector<std::int16_t> samples(event.samples.size() / sizeof(std::int16_t));
        std::memcpy(samples.data(), event.samples.data(), event.samples.size());
        for (std::int16_t& sample : std::span(samples).first(format_.isUnsigned ? samples.size() : 0)) {
            sample = static_cast<std::int16_t>(static_cast<std::uint16_t>(sample) - db::kUnsignedOffset);
        }
        waiting_.push_back({std::move(samples), Clock::now(), unixNowNs()});
    }
    heardAt_ = Clock::now();
    counts_.update([](SourceCounts& counts) { counts.status.stalled = false; });
}

void PythonSource::fetchOrRecover() {
    const std::uint64_t lostBefore = lostSinceLast_;
    try {
        fetch();
        if (Clock::now() - heardAt_ > timeout_) {
            noteTrouble(
                "events() has yielded nothing for longer than digitizer.timeout_ms. While it waits for a "
                "trigger, it should yield None");
        }
    } catch (const DeviceError& error) {
        device_.hangUp();
        isStarted_ = false;
        restartAt_ = Clock::now() + std::chrono::milliseconds(500);
        lostSinceLast_ += device_.takeLoss() ? 1U : 0U;
        triggered_ += lostSinceLast_ - lostBefore;
        counts_.update([&](SourceCounts& counts) {
            counts.triggered = triggered_;
            counts.lost += lostSinceLast_ - lostBefore;
        });
        noteTrouble(error.what());
    }
}

void PythonSource::noteTrouble(const std::string& cause) {
    counts_.update([&](SourceCounts& counts) {
        if (!std::exchange(counts.status.stalled, true)) {
            ++counts.status.linkDrops;
            counts.status.trouble = fmt::format("the digitizer at {}: {}", info_.origin, cause);
        }
    });
}

void PythonSource::read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) {
    const Clock::time_point start = heardAt_ = Clock::now();
    while (triggered_ < acquisition_.triggers.value_or(UINT64_MAX)) {
        whileWaiting_();
        if (!waiting_.empty()) {
            handOver(waiting_.front(), reserve, deliver);
            waiting_.pop_front();
            heardAt_ = Clock::now();  // a wait for room is not the digitizer's silence
        } else if (hasEnded_ || stopping_ ||
                   Clock::now() - start >= Seconds(acquisition_.seconds.value_or(HUGE_VAL))) {
            break;
        } else if (const SourceStatus status = counts().status;
                   status.stalled && Clock::now() - heardAt_ > giveUp_) {
            throw DeviceError(status.trouble + "; it did not come back within digitizer.give_up_seconds");
        } else if (Clock::now() < restartAt_) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        } else {
            fetchOrRecover();
        }
    }
    device_.hangUp();
    counts_.update([&](SourceCounts& counts) {
        counts.status.armed = false;
        counts.status.triggersAfterEnd = waiting_.size();
    });
}

void PythonSource::handOver(const Arrived& arrived, const wire::Reserve& reserve,
                            const std::function<void(const RawEvent&)>& deliver) {
    const std::span samples(reinterpret_cast<std::int16_t*>(reserve(info_.largestEventBytes).data()),
                            arrived.samples.size());
    std::ranges::copy(arrived.samples, samples.begin());
    const double stampNs = 1e9 * Seconds(arrived.at - openedAt_).count();
    RawEvent event{.plain = samples, .fills = 1, .stampNs = stampNs};
    event.info.fill = event.info.trigger = static_cast<std::int64_t>(triggered_++);
    event.info.clock = static_cast<std::int64_t>(stampNs / wire::wfd5::kClockTickNs);
    event.info.unixNs = arrived.unixNs;
    event.info.lostBefore = static_cast<std::int64_t>(std::exchange(lostSinceLast_, 0));
    counts_.update([&](SourceCounts& counts) {
        counts.triggered = triggered_;
        counts.status.rawBytes += samples.size_bytes();
    });
    deliver(event);
}

}  // namespace beambench::bench
