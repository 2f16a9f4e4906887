#include "drivers/utca/capture.hpp"

#include <fmt/core.h>

#include <utility>

#include "beambench/errors.hpp"

namespace beambench::utca {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

Capture::Capture(Crate& crate, ip::Endpoint link, std::chrono::duration<double> patience,
                 std::function<void()> whileWaiting)
    : crate_(crate),
      link_(std::move(link)),
      patience_(std::chrono::duration_cast<Clock::duration>(patience)),
      whileWaiting_(std::move(whileWaiting)) {}

// A set-up restarts the trigger numbers, so the connection is closed to drop the events from before it.
void Capture::prepare(const CrateSetup& setup) {
    if (std::exchange(current_, std::nullopt) != setup) {
        stream_.reset();
        crate_.setUp(setup);
        stream_ = std::make_unique<ip::TcpStream>(link_, 2s);
        unpacker_ = std::make_unique<wire::Unpacker>([this](std::span<std::byte> to) { return read(to); }, true);
    }
}

std::size_t Capture::read(std::span<std::byte> to) {
    while (Clock::now() < deadline_) {
        if (const auto size = stream_->read(to, 100ms)) {
            if (*size == 0) {
                throw DeviceError(fmt::format("the data link to {} dropped", link_.text()));
            }
            return *size;
        }
        if (whileWaiting_) {
            whileWaiting_();
        }
    }
    return 0;
}

std::optional<wire::CrateEvent> Capture::nextFrom(std::optional<std::uint32_t> firstTrigger) {
    constexpr std::uint32_t kHalfOfAllNumbers = 1U << 23;
    for (;;) {
        auto event = unpacker_->next([&](std::size_t bytes) {
            room_.resize(std::max(room_.size(), bytes));
            return std::span(room_).first(bytes);
        });
        if (!event || ((event->trigger - firstTrigger.value_or(event->trigger)) & kHalfOfAllNumbers) == 0) {
            return Clock::now() < deadline_ ? event : std::nullopt;
        }
    }
}

bool Capture::take(const CrateSetup& setup, std::uint32_t count, const Visit& visit) {
    const bool local = setup.trigger == TriggerSource::Local;
    prepare(setup);
    const std::optional<std::uint32_t> first =
        setup.map.empty() ? std::nullopt
                          : std::optional(crate_.board(setup.map.front().slot).read("next_trigger"));
    crate_.startTriggers();
    std::uint32_t taken = 0;
    try {
        for (deadline_ = Clock::now() + patience_; taken < count;) {
            if (local) {
                crate_.sendTrain(1, 1us);
            }
            const auto event = nextFrom(first);
            if (!event) {
                break;
            }
            if (local || event->type == wire::wfd5::TriggerType::Laser) {
                event->swapBigEndianSamples();
                visit(*event);
                ++taken;
                deadline_ = Clock::now() + patience_;
            }
            if (whileWaiting_) {
                whileWaiting_();
            }
        }
    } catch (const std::exception&) {
        crate_.stopTriggers();
        throw;
    }
    crate_.stopTriggers();
    if (taken < count && (local || taken > 0)) {
        throw DeviceError(describe(
            crate_.problems(setup),
            fmt::format("only {} of {} events came from {}: check the link", taken, count, link_.text())));
    }
    if (taken < count && crate_.hasStopped()) {
        throw DeviceError(describe(crate_.problems(setup), "a board of the crate has stopped for an error"));
    }
    // The boards may be full of events that nobody wants, and would then refuse a local trigger.
    current_ = local ? std::optional(setup) : std::nullopt;
    return taken == count;
}

std::map<unsigned, std::uint32_t> Capture::boardSerials(CrateSetup setup) {
    setup.needsTimingSystem = std::exchange(setup.trigger, TriggerSource::Local) != TriggerSource::Local;
    setup.withSamples = false;
    std::map<unsigned, std::uint32_t> serials;
    take(setup, 1, [&](const wire::CrateEvent& event) {
        for (const wire::Cable& cable : setup.map) {
            if (event.board(cable.slot).sound) {
                serials[cable.slot] = event.board(cable.slot).serial;
            }
        }
    });
    return serials;
}

}  // namespace beambench::utca
