#pragma once

#include <functional>
#include <optional>
#include <stdexcept>

#include "bench/instruments/instruments.hpp"
#include "bench/support/claim.hpp"
#include "bench/support/interrupt.hpp"

namespace beambench::bench {

/// The supply is at its current limit, or somebody else has changed it. This is never retried.
class BiasTrip : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Throws InputError for a voltage beyond the settings' limit.
void requireAllowedBias(const Settings::Supply& limits, double volts);
/// Throws InputError if nobody has given supply.volts. Only emulated sensors can do without it.
void requireGivenBias(const Settings::Supply& limits);

/// The only way in which the bench changes the bias: in steps, and within the limits. It needs nothing but the
/// supply. While it lives, it is the supply's only owner, and no signal ends the program.
class Bias {
public:
    enum class Entry : std::uint8_t {
        IfFree,
        ByForce,  ///< the present owner must leave the supply alone from now on
    };

    /// The devices must have a supply, and outlive it. Throws DeviceBusy.
    Bias(const Instruments& devices, Settings::Supply limits, Entry entry = Entry::IfFree);

    /// Of the devices's supply. Nothing if no program is changing it.
    [[nodiscard]] static std::optional<Owner> ownerOf(const Instruments& devices);

    /// Throws BiasTrip and DeviceError, and whatever `check`, which is called often, does. The bias then stays
    /// where it was: the caller must ramp it down.
    void rampTo(double volts, const std::function<void()>& check);
    /// And switches the output off. It tries for a while to reach a supply that has gone.
    void rampDown();
    /// Throws BiasTrip unless the output is on and free.
    instruments::SupplyStatus verify();
    /// Calls `check` often meanwhile.
    void wait(double seconds, const std::function<void()>& check) const;

private:
    void requireStillOurs() const;
    [[nodiscard]] double stepVolts() const;
    /// Where a ramp down starts; nothing if the output is off.
    std::optional<double> presentLevel();
    void stepDown(double level, const std::function<void(double level)>& afterEach);

    Uninterruptible whole_;
    instruments::Supply& supply_;
    Settings::Supply limits_;
    Claim claim_;
};

}  // namespace beambench::bench
