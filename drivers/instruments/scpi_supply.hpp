#pragma once

#include "drivers/instruments/scpi.hpp"
#include "drivers/instruments/supply.hpp"

namespace beambench::instruments {

/// A Keithley 2450 or a BK Precision 9124, told apart by their identity. Each has one channel.
class ScpiSupply final : public Supply {
public:
    /// Throws InputError for a bad address.
    ScpiSupply(const std::string& address, std::chrono::milliseconds timeout);

    std::string identity() override { return scpi_.identity(); }
    void hangUp() override { scpi_.hangUp(); }
    void ignorePortLock() override { scpi_.ignorePortLock(); }

    SupplyStatus status() override;
    SupplyStatus setting() override;
    void takeControl() override;
    void limitCurrent(double amps) override;
    void switchOn(double maxVolts) override;
    void setVolts(double volts) override;
    void switchOff() override;

private:
    Scpi scpi_;
};

}  // namespace beambench::instruments
