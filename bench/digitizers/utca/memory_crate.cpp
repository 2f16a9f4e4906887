#include "bench/digitizers/utca/memory_crate.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "beambench/errors.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/readout/trigger_accounting.hpp"
#include "bench/support/host_clock.hpp"
#include "engine/parallel.hpp"

namespace beambench::bench {

WireEvents::WireEvents(const Settings& settings) : fills(settings.emulator.memoryFills) {
    if (!settings.emulator.faults.empty() || settings.emulator.faultShare > 0) {
        throw InputError("events from memory (emulator.memory_fills) have no faults");
    }
    inParallel(fills.size(), [&](std::size_t fill) {
        Simulation simulation(settings);
        std::vector<std::byte> link;
        link.reserve(emulator::EventEncoder::eventBytes(simulation.trigger(fill)));
        simulation.encode(simulation.trigger(fill), [&](std::span<const std::byte> bytes) {
            link.insert(link.end(), bytes.begin(), bytes.end());
            return true;
        });
        // Huge pages are quicker to read.
        fills[fill] = allocateBuffer(Backend::Cpu, link.size());
        std::ranges::copy(link, fills[fill].bytes().begin());
    });
}

class MemoryCrate::Reader final : public Source {
public:
    explicit Reader(MemoryCrate& crate)
        : crate_(crate),
          info_{emulatedDetector(crate.settings_.crate), "memory",
                fmt::format("of {} fills", crate.events_->fills.size()), crate.settings_.crate.samples,
                crate.events_->fills.front().bytes().size() + wire::kMaxFramingBytes},
          accounting_({info_.map, info_.samples}) {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }

    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override {
        // No network slows these readers, so during a train of fills they would take the cores from the threads
        // that store the events. nice() lowers the priority of the calling thread alone.
        constexpr int kNiceness = 10;
        std::ignore = nice(kNiceness);

        std::span<const std::byte> left;
        wire::Unpacker unpacker(wire::LendBytes([&](std::size_t bytes) {
                                    const std::span<const std::byte> lent =
                                        left.first(std::min(bytes, left.size()));
                                    left = left.subspan(lent.size());
                                    return lent;
                                }),
                                false);
        const std::vector<Buffer>& fills = crate_.events_->fills;
        for (std::uint64_t number = crate_.settings_.emulator.firstTrigger; const auto trigger = await();
             ++number) {
            // Each crate sends another event, so that none finds its data already in the CPU's cache.
            left = fills[(trigger->index + crate_.settings_.crate.number) % fills.size()].bytes();
            const std::int64_t headerRead = unixNowNs();
            wire::CrateEvent event =
                unpacker.next(reserve).value_or(wire::CrateEvent{.damage = wire::damage::kCutShort});
            event.trigger = static_cast<std::uint32_t>(number % (1U << wire::amc13::kTriggerBits));
            event.clock = trigger->clock % (std::uint64_t{1} << wire::wfd5::kClockBits);
            if (std::optional<RawEvent> raw = accounting_.admit(event)) {
                raw->info.unixNs = raw->timeline.headerRead = headerRead;
                raw->timeline.dataRead = unixNowNs();
                deliver(*raw);
            }
            const std::scoped_lock lock(crate_.mutex_);
            crate_.held_.pop_front();
        }
    }

    void stop() override {
        const std::scoped_lock lock(crate_.mutex_);
        stopped_ = true;
        crate_.running_ = false;
        crate_.changed_.notify_all();
    }

    [[nodiscard]] SourceCounts counts() const override {
        SourceCounts counts = accounting_.counters().counts;
        const std::scoped_lock lock(crate_.mutex_);
        counts.status.armed = crate_.running_;
        return counts;
    }

private:
    std::optional<emulator::Broadcast> await() {
        std::unique_lock lock(crate_.mutex_);
        crate_.running_ = !stopped_;
        crate_.changed_.wait(lock, [&] { return stopped_ || !crate_.held_.empty(); });
        return crate_.held_.empty() ? std::nullopt : std::optional(crate_.held_.front());
    }

    MemoryCrate& crate_;
    SourceInfo info_;
    TriggerAccounting accounting_;
    bool stopped_ = false;
};

MemoryCrate::MemoryCrate(Settings settings, std::shared_ptr<const WireEvents> events)
    : settings_(std::move(settings)), events_(std::move(events)) {}

MemoryCrate::Readiness MemoryCrate::readiness() {
    const std::scoped_lock lock(mutex_);
    if (!running_) {
        return Readiness::Out;
    }
    return held_.size() < settings_.crate.bufferFills ? Readiness::Ready : Readiness::Busy;
}

void MemoryCrate::receive(const emulator::Broadcast& trigger) {
    const std::scoped_lock lock(mutex_);
    if (running_ && trigger.type == wire::wfd5::TriggerType::Muon) {
        held_.push_back(trigger);
        changed_.notify_all();
    }
}

std::unique_ptr<Source> MemoryCrate::open() {
    return std::make_unique<Reader>(*this);
}

}  // namespace beambench::bench
