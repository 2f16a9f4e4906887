#pragma once

#include <functional>
#include <optional>

#include "beambench/errors.hpp"
#include "bench/instruments/rack.hpp"
#include "db/io/file.hpp"

namespace beambench::bench {

/// The supply is at its current limit, or was switched off. This is never retried.
class BiasTrip : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Held by whoever is changing the bias or running a procedure. It goes with its process.
[[nodiscard]] db::FileLock benchLock(db::Database& database, std::chrono::milliseconds patience = {});
/// Throws DeviceError if another has it.
[[nodiscard]] db::FileLock takeBenchLock(db::Database& database);

/// Throws InputError for a voltage beyond the settings' limit.
void requireAllowedBias(const Settings::Supply& limits, double volts);

/// The only way in which the bench changes the bias: in steps, and within the limits.
class Bias {
public:
    /// The rack must have a supply.
    Bias(const Rack& rack, Settings::Supply limits, db::Database& database);

    /// Throws BiasTrip and DeviceError, and whatever `check`, which is called at each step, does. The bias then
    /// stays where it was: the caller must ramp it down.
    void rampTo(double volts, const std::function<void()>& check);
    /// For a user: ramps there and notes that it is to stay. If that fails, it ramps down, and returns why.
    [[nodiscard]] std::string holdAt(double volts, const std::function<bool()>& interrupted);
    /// And switches the output off. No signal stops it, and it tries for a while to reach a supply that has gone.
    void rampDown();
    /// Throws BiasTrip unless the output is on and free. Returns the measured voltage.
    double verify();

    [[nodiscard]] std::optional<double> held();
    void hold(std::optional<double> volts);
    /// A warning, if the bias is on and no user asked for that. Only while nobody else has the bench's lock.
    [[nodiscard]] std::string unattended(const instruments::SupplyStatus& status);

private:
    void step(double from, double to, const std::function<void()>& afterEach);

    instruments::Supply& supply_;
    std::string name_;
    Settings::Supply limits_;
    db::Database& database_;
};

}  // namespace beambench::bench
