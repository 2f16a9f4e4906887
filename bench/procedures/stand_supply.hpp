#pragma once

#include "bench/instruments/bias.hpp"
#include "bench/instruments/bias_record.hpp"

namespace beambench::bench {

/// A supply that a procedure owns while it runs.
class StandSupply {
public:
    using Check = std::function<void()>;

    /// `devices` must have a supply, and must outlive this. Throws DeviceBusy.
    StandSupply(const Instruments& devices, const Settings::Supply& limits, const std::filesystem::path& database)
        : devices_(devices), limits_(limits), bias_(devices, limits), record_(devices, database) {}

    /// Notes the voltage at which `bias set` has left the supply on, so call it before any change. Returns a
    /// warning if the supply is on and no user asked for that.
    [[nodiscard]] std::string noteState();

    /// Ramps to the working bias of `wanted`, and returns the measured voltage.
    double rampTo(const Settings::Supply& wanted, const Check& check);
    void rampDown();
    /// Throws BiasTrip if the procedure has the supply on, and it is not as it was set.
    void verify();

    /// Ramps back to the voltage that noteState() found, and notes in the database that it is to stay. Returns
    /// false if there was none.
    bool leaveAsFound(const Check& check);
    /// Ramps down whatever the operator says, and notes that in the database.
    void leaveOff();

private:
    const Instruments& devices_;
    Settings::Supply limits_;
    Bias bias_;
    BiasRecord record_;
    std::optional<double> heldVolts_;
    std::optional<double> volts_;  ///< while the procedure has the supply on
};

}  // namespace beambench::bench
