#include "bench/instruments/bias.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "bench/interrupt.hpp"
#include "bench/log.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {
namespace {

using Seconds = std::chrono::duration<double>;

/// Under its current limit a supply stays below what is set, and a ramp must start from there.
double startOf(const instruments::SupplyStatus& status) {
    return status.tripped ? std::clamp(status.volts, 0.0, std::max(status.setVolts, 0.0)) : status.setVolts;
}

}  // namespace

db::FileLock benchLock(db::Database& database, std::chrono::milliseconds patience) {
    return db::FileLock(database.connection().path().string() + ".lock", patience);
}

db::FileLock takeBenchLock(db::Database& database) {
    db::FileLock lock = benchLock(database, std::chrono::seconds(1));
    if (!lock.isHeld()) {
        throw DeviceError(
            "a procedure or a ramp is running on this bench: wait for it, or interrupt it, which ramps the bias "
            "down");
    }
    return lock;
}

void requireAllowedBias(const Settings::Supply& limits, double volts) {
    if (!(volts >= 0 && volts <= limits.maxVolts)) {
        throw InputError(
            fmt::format("a bias of {} V is not from 0 to supply.max_volts, which is {}", volts, limits.maxVolts));
    }
}

Bias::Bias(const Rack& rack, Settings::Supply limits, db::Database& database)
    : supply_(*rack.supply()), name_(rack.supplyName()), limits_(std::move(limits)), database_(database) {}

void Bias::step(double from, double to, const std::function<void()>& afterEach) {
    const auto steps = static_cast<std::int64_t>(std::ceil(std::abs(to - from) / limits_.stepVolts));
    for (std::int64_t i = 1; i <= steps; ++i) {
        const double size = (to - from) / static_cast<double>(steps);
        supply_.setVolts(i == steps ? to : from + (size * static_cast<double>(i)));
        std::this_thread::sleep_for(Seconds(std::abs(size) / limits_.voltsPerSecond));
        afterEach();
    }
}

double Bias::verify() {
    const instruments::SupplyStatus status = supply_.status();
    if (!status.on || status.tripped) {
        throw BiasTrip(
            status.on ? fmt::format("the supply tripped: {:.1f} uA at {:.2f} V. Look for a short or a light leak",
                                    status.amps * 1e6, status.volts)
                      : "the supply was switched off");
    }
    return status.volts;
}

void Bias::rampTo(double volts, const std::function<void()>& check) {
    requireAllowedBias(limits_, volts);
    const instruments::SupplyStatus status = supply_.status();
    supply_.limitCurrent(limits_.limitMicroamps * 1e-6);
    if (!status.on) {
        supply_.switchOn(limits_.maxVolts);
    }
    const double from = status.on ? startOf(status) : 0;
    if (std::abs(volts - from) > 2 * limits_.stepVolts) {
        logInfo(fmt::format("ramping the bias from {:.4g} to {:.4g} V", from, volts));
    }
    step(from, volts, [&] {
        verify();
        check();
    });
    verify();
}

std::string Bias::holdAt(double volts, const std::function<bool()>& interrupted) {
    try {
        hold(std::nullopt);
        rampTo(volts, [&] {
            if (interrupted()) {
                throw std::runtime_error("it was interrupted");
            }
        });
        hold(volts);
        return {};
    } catch (const std::exception& error) {
        logError(error.what());
        rampDown();
        return error.what();
    }
}

void Bias::rampDown() {
    const Uninterruptible whole;
    auto deadline = std::chrono::steady_clock::now() + Seconds(limits_.retrySeconds);
    for (double lowest = HUGE_VAL;; std::this_thread::sleep_for(Seconds(0.2))) {
        try {
            if (const instruments::SupplyStatus status = supply_.status(); status.on) {
                logInfo(fmt::format("ramping the bias down from {:.4g} V", startOf(status)));
                // Each gain earns more time, so that a link that comes and goes does not end it.
                if (startOf(status) < lowest) {
                    lowest = startOf(status);
                    deadline = std::chrono::steady_clock::now() +
                               Seconds(limits_.retrySeconds + (std::abs(lowest) / limits_.voltsPerSecond));
                }
                step(startOf(status), 0, [] {});
                supply_.setVolts(0);
                supply_.switchOff();
            }
            return;
        } catch (const DeviceError& error) {
            if (std::chrono::steady_clock::now() > deadline) {
                throw DeviceError(
                    fmt::format("THE BIAS MAY STILL BE ON: turn it down at the supply. {}", error.what()));
            }
        }
    }
}

std::optional<double> Bias::held() {
    return db::SlowLog(database_).heldBias(name_);
}

void Bias::hold(std::optional<double> volts) {
    db::SlowLog(database_).holdBias(name_, volts);
}

std::string Bias::unattended(const instruments::SupplyStatus& status) {
    if (!status.on || std::abs(status.setVolts - held().value_or(HUGE_VAL)) < 0.01) {
        return "";
    }
    return fmt::format(
        "the bias is on at {:.2f} V, and no `bias set` asked for that: a procedure or a ramp may have crashed. "
        "`beambench bias off` ramps it down",
        status.setVolts);
}

}  // namespace beambench::bench
