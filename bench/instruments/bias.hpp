#pragma once

#include <functional>
#include <optional>
#include <stdexcept>

#include "bench/instruments/instruments.hpp"
#include "bench/support/claim.hpp"
#include "bench/support/interrupt.hpp"

namespace beambench::bench {

/// The supply has reached its current limit, does not give the voltage that is set, or was changed by somebody
/// else. A ramp is never retried after this.
class BiasTrip : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Throws InputError for a voltage beyond the settings' limit.
void requireAllowedBias(const Settings::Supply& limits, double volts);

/// Says that the measured bias differs from the set one by more than `toleranceVolts`, and why that may be. It is
/// empty if the two agree, or if no bias is set.
[[nodiscard]] std::string describeMismatch(const instruments::SupplyStatus& status, double toleranceVolts);

/// The only way in which the bench changes the bias: in steps, and within the limits. It needs nothing but the
/// supply. While a Bias exists, it is the supply's only owner, and no signal ends the program.
class Bias {
public:
    enum class Entry : std::uint8_t {
        IfFree,
        ByForce,  ///< the present owner must leave the supply alone from now on
    };

    /// `devices` must have a supply, and must outlive the Bias. Throws DeviceBusy.
    Bias(const Instruments& devices, Settings::Supply limits, Entry entry = Entry::IfFree);

    /// The program that is changing the supply now, if there is one.
    [[nodiscard]] static std::optional<Owner> ownerOf(const Instruments& devices);

    /// Calls `check` often during the ramp. Throws BiasTrip, DeviceError or whatever `check` throws. The bias then
    /// stays where it was, and the caller must ramp it down.
    void rampTo(double volts, const std::function<void()>& check);
    /// Ramps to 0 V and switches the output off. If the supply does not answer, it keeps trying for a while.
    void rampDown();
    /// Throws BiasTrip unless the output is on, below its current limit, and at the set voltage. It gives the
    /// measured voltage some time to settle, and calls `check` often meanwhile.
    instruments::SupplyStatus verify(const std::function<void()>& check = [] {});
    /// Calls `check` often while it waits.
    void wait(double seconds, const std::function<void()>& check) const;

private:
    void requireStillOurs() const;
    /// Throws BiasTrip unless the output is on and below its current limit.
    instruments::SupplyStatus measure();
    [[nodiscard]] double stepVolts() const;
    /// The voltage that a ramp down starts from. Returns nothing if the output is off.
    std::optional<double> presentLevel();
    void stepDown(double level, const std::function<void(double level)>& afterEach);

    Uninterruptible whole_;
    instruments::Supply& supply_;
    Settings::Supply limits_;
    double toleranceVolts_;
    Claim claim_;
};

}  // namespace beambench::bench
