#pragma once

#include "drivers/instruments/instrument.hpp"

namespace beambench::instruments {

struct SupplyStatus {
    bool on = false;
    double setVolts = 0;
    double volts = 0;      ///< as measured
    double amps = 0;       ///< as measured
    bool tripped = false;  ///< the output has reached its current limit
};

/// One output channel of a voltage supply. A supply with several channels gives an object for each, and they may
/// share a connection. A channel only does as it is told: the caller ramps the voltage and keeps it within limits.
class Supply : public Instrument {
public:
    /// Measures the output.
    virtual SupplyStatus status() = 0;
    /// Gives only `on` and `setVolts`, and works even if the supply cannot measure.
    virtual SupplyStatus setting() = 0;

    /// Says why the supply cannot give this voltage at present, and what the operator must do. It is empty if the
    /// supply knows of no reason. No obstacle keeps a supply from being ramped down and switched off.
    virtual std::string obstacleTo(double volts) = 0;

    /// Comes before any change, since some supplies obey only their front panel until then.
    virtual void takeControl() = 0;
    /// Makes status() measure the real output, whatever another user has set the supply to show.
    virtual void prepareReadings() = 0;
    virtual void limitCurrent(double amps) = 0;
    /// Switches the output on at 0 V, with a range and a protection that suit `maxVolts`. The output must be off.
    virtual void switchOn(double maxVolts) = 0;
    virtual void setVolts(double volts) = 0;
    /// Switches the output off. Only a supply that always ramps by itself takes time for that.
    virtual void switchOff() = 0;
};

}  // namespace beambench::instruments
