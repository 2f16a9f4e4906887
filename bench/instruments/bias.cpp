#include "bench/instruments/bias.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <thread>

#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A supply rounds the voltage that it is given by less than this.
constexpr double kRoundingVolts = 0.02;
/// The measured voltage gets at least this long to reach the set one, since the cables and filters must charge.
constexpr double kLeastSettleSeconds = 2;
/// An owner claims level 0. Whoever takes the supply by force claims the level above the highest that is held.
constexpr int kClaimLevels = 8;

std::string claimAt(const Instruments& devices, int level) {
    return fmt::format("{} level {}", devices.supplyClaim(), level);
}

Claim claimIfFree(const Instruments& devices) {
    const std::string what = "the supply " + devices.supplyName();
    Claim claim(claimAt(devices, 0), what);
    for (int level = 1; level < kClaimLevels; ++level) {
        if (const std::optional<Owner> owner = Claim::ownerOf(claimAt(devices, level))) {
            throw DeviceBusy(fmt::format("{} is in use by {}", what, owner->text()));
        }
    }
    return claim;
}

Claim claimByForce(const Instruments& devices) {
    int level = kClaimLevels - 1;
    while (level > 0 && !Claim::ownerOf(claimAt(devices, level - 1))) {
        --level;
    }
    Claim claim(claimAt(devices, level), "the supply " + devices.supplyName());
    for (int lower = 0; lower < level; ++lower) {
        if (const std::optional<Owner> owner = Claim::ownerOf(claimAt(devices, lower))) {
            logWarning("taking the supply from " + owner->text());
            Claim::askToYield(claimAt(devices, lower));
            // An owner that is suspended must wake to close its connection: many supplies take only one.
            if (owner->process > 0) {
                kill(owner->process, SIGCONT);
            }
            std::this_thread::sleep_for(Seconds(0.3));
        }
    }
    devices.supply()->ignorePortLock();
    return claim;
}

/// A supply at its current limit stays below the set voltage, so a ramp must start from the measured one.
double startOf(const instruments::SupplyStatus& status) {
    return status.tripped ? std::clamp(status.volts, 0.0, std::max(status.setVolts, 0.0)) : status.setVolts;
}

}  // namespace

void requireAllowedBias(const Settings::Supply& limits, double volts) {
    if (!(volts >= 0 && volts <= limits.maxVolts)) {
        throw InputError(
            fmt::format("a bias of {} V is not allowed: it must be from 0 to {}.max_volts, which is {}", volts,
                        limits.section, limits.maxVolts));
    }
}

std::string describeMismatch(const instruments::SupplyStatus& status, double toleranceVolts) {
    if (!status.on || status.setVolts == 0 ||
        std::abs(status.volts - status.setVolts) <= std::max(toleranceVolts, kRoundingVolts)) {
        return "";
    }
    return fmt::format(
        "the supply's output does not follow its setting: {:.2f} V is set, and {:.2f} V measured. Check its "
        "interlock, voltage limit and range. If it only measures coarsely, raise slow.volts_tolerance",
        status.setVolts, status.volts);
}

Bias::Bias(const Instruments& devices, Settings::Supply limits, Entry entry)
    : supply_(*devices.supply()),
      limits_(std::move(limits)),
      toleranceVolts_(devices.voltsTolerance()),
      claim_(entry == Entry::ByForce ? claimByForce(devices) : claimIfFree(devices)) {
    claim_.onYield([this] { supply_.hangUp(); });
}

std::optional<Owner> Bias::ownerOf(const Instruments& devices) {
    for (int level = kClaimLevels - 1; level >= 0; --level) {
        if (const std::optional<Owner> owner = Claim::ownerOf(claimAt(devices, level))) {
            return owner;
        }
    }
    return std::nullopt;
}

void Bias::requireStillOurs() const {
    if (claim_.mustYield()) {
        supply_.hangUp();
        throw BiasTrip("`bias off --force` has taken the supply, and ramps it down");
    }
}

void Bias::wait(double seconds, const std::function<void()>& check) const {
    const auto end = Clock::now() + Seconds(seconds);
    do {
        std::this_thread::sleep_for(std::min<Seconds>(end - Clock::now(), Seconds(0.05)));
        requireStillOurs();
        check();
    } while (Clock::now() < end);
}

// A slow ramp takes small steps, so that it never waits long and then jumps.
double Bias::stepVolts() const {
    return std::min(limits_.stepVolts, std::max(0.05, limits_.voltsPerSecond / 2));
}

instruments::SupplyStatus Bias::measure() {
    requireStillOurs();
    const instruments::SupplyStatus status = supply_.status();
    if (!status.on) {
        throw BiasTrip("the supply was switched off");
    }
    if (status.tripped) {
        throw BiasTrip(fmt::format("the supply tripped: {:.1f} uA at {:.2f} V. Look for a short or a light leak",
                                   status.amps * 1e6, status.volts));
    }
    return status;
}

instruments::SupplyStatus Bias::verify(const std::function<void()>& check) {
    const auto deadline = Clock::now() + Seconds(std::max(limits_.settleSeconds, kLeastSettleSeconds));
    for (;; wait(0.05, check)) {
        const bool isLastTry = Clock::now() > deadline;
        const instruments::SupplyStatus status = measure();
        const std::string mismatch = describeMismatch(status, toleranceVolts_);
        if (mismatch.empty()) {
            return status;
        }
        if (isLastTry) {
            const std::string obstacle = supply_.obstacleTo(status.setVolts);
            throw BiasTrip(obstacle.empty() ? mismatch : obstacle);
        }
    }
}

// Each step comes after its wait, so that the speed limit holds even between two ramps, or two programs.
void Bias::rampTo(double volts, const std::function<void()>& check) {
    requireAllowedBias(limits_, volts);
    wait(0, check);
    if (const std::string obstacle = supply_.obstacleTo(volts); !obstacle.empty()) {
        throw BiasTrip(obstacle);
    }
    supply_.takeControl();
    supply_.prepareReadings();
    const instruments::SupplyStatus status = supply_.status();
    supply_.limitCurrent(limits_.limitMicroamps * 1e-6);
    if (!status.on) {
        supply_.switchOn(limits_.maxVolts);
    }
    const double from = status.on ? startOf(status) : 0;
    if (std::abs(volts - from) > 2 * limits_.stepVolts) {
        logInfo(fmt::format("ramping the bias from {:.4g} to {:.4g} V", from, volts));
    }
    const auto steps = static_cast<std::int64_t>(std::ceil(std::abs(volts - from) / stepVolts()));
    double level = status.on ? status.setVolts : 0;
    for (std::int64_t i = 1; i <= steps; ++i) {
        const double size = (volts - from) / static_cast<double>(steps);
        wait(std::abs(size) / limits_.voltsPerSecond, check);
        if (std::abs(supply_.setting().setVolts - level) > kRoundingVolts) {
            throw BiasTrip("somebody else has changed the supply's voltage");
        }
        level = i == steps ? volts : from + (size * static_cast<double>(i));
        requireStillOurs();
        supply_.setVolts(level);
        // On the way up, the setting must not run ahead of the output, which could then jump. On the way down, a
        // supply that cannot sink current lags behind, and that does no harm.
        if (size > 0) {
            verify(check);
        } else {
            measure();
        }
    }
    verify(check);
}

std::optional<double> Bias::presentLevel() {
    requireStillOurs();
    instruments::SupplyStatus status = supply_.setting();
    try {
        status = status.on ? supply_.status() : status;
    } catch (const DeviceError& error) {
        logWarning(
            fmt::format("the supply cannot measure, so the ramp starts from what is set: {}", error.what()));
    }
    return status.on ? std::optional(startOf(status)) : std::nullopt;
}

void Bias::stepDown(double level, const std::function<void(double level)>& afterEach) {
    supply_.takeControl();
    double told = supply_.setting().setVolts;
    while (level != 0) {
        const double size = std::min(stepVolts(), std::abs(level));
        wait(size / limits_.voltsPerSecond, [] {});
        // If somebody else has changed the voltage meanwhile, the ramp goes on from there.
        if (const double set = supply_.setting().setVolts; std::abs(set - told) > kRoundingVolts) {
            level = told = set;
            continue;
        }
        level = told = level - std::copysign(size, level);
        requireStillOurs();
        supply_.setVolts(level);
        afterEach(level);
    }
    supply_.setVolts(0);
    supply_.switchOff();
}

void Bias::rampDown() {
    auto deadline = Clock::now() + Seconds(limits_.retrySeconds);
    double lowest = HUGE_VAL;
    // Each new lowest voltage extends the deadline, so that a link that comes and goes does not end the ramp.
    const auto noteLevel = [&](double level) {
        if (std::abs(level) < lowest) {
            lowest = std::abs(level);
            deadline = Clock::now() + Seconds(limits_.retrySeconds);
        }
    };
    for (;; std::this_thread::sleep_for(Seconds(0.2))) {
        try {
            if (const std::optional<double> level = presentLevel()) {
                logInfo(fmt::format("ramping the bias down from {:.4g} V", *level));
                noteLevel(*level);
                stepDown(*level, noteLevel);
            }
            return;
        } catch (const DeviceError& error) {
            if (Clock::now() > deadline) {
                throw DeviceError(
                    fmt::format("THE BIAS MAY STILL BE ON: turn it down at the supply. {}", error.what()));
            }
        }
    }
}

}  // namespace beambench::bench
