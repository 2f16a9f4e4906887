#pragma once

#include "drivers/instruments/scpi.hpp"

namespace beambench::instruments {

struct SupplyStatus {
    bool on = false;
    double setVolts = 0;
    double volts = 0;  ///< measured, as is the next
    double amps = 0;
    bool tripped = false;  ///< it is at its current limit
};

/// A Keithley 2450 or a BK Precision 9124, told apart by their identity. It does as it is told: ramps and limits
/// are the caller's business.
class Supply {
public:
    Supply(const std::string& address, std::chrono::milliseconds timeout);

    [[nodiscard]] Scpi& scpi() { return scpi_; }

    SupplyStatus status();
    /// Only whether it is on, and the voltage that is set. This works even if it cannot measure.
    SupplyStatus setting();
    /// Some supplies obey commands only after this.
    void takeControl();
    void limitCurrent(double amps);
    /// At 0 V, with a range and a protection that suit `maxVolts`. The output must be off.
    void switchOn(double maxVolts);
    void setVolts(double volts);
    void switchOff();

private:
    Scpi scpi_;
};

}  // namespace beambench::instruments
