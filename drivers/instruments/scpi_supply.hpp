#pragma once

#include <atomic>
#include <cstdint>

#include "drivers/instruments/scpi.hpp"
#include "drivers/instruments/supply.hpp"

namespace beambench::instruments {

/// A Keithley 2450 or 2410, or a BK Precision 9124, told apart by their identity. Each has one channel.
class ScpiSupply final : public Supply {
public:
    /// Throws InputError for a bad address.
    ScpiSupply(const std::string& address, std::chrono::milliseconds timeout);

    std::string identity() override { return scpi_.identity(); }
    void hangUp() override { scpi_.hangUp(); }
    void ignorePortLock() override { scpi_.ignorePortLock(); }

    SupplyStatus status() override;
    SupplyStatus setting() override;
    std::string obstacleTo(double volts) override;
    void takeControl() override;
    void prepareReadings() override;
    void limitCurrent(double amps) override;
    void switchOn(double maxVolts) override;
    void setVolts(double volts) override;
    void switchOff() override;

private:
    /// A 2450 keeps one of three command sets over a power cycle. The bench works with SCPI. In the other two it
    /// can only ramp down.
    enum class CommandSet : std::uint8_t { Scpi, Scpi2400, Tsp };

    CommandSet commandSet();
    [[nodiscard]] std::string describeWrong(CommandSet set) const;
    bool isInterlockOpen();
    void measureWith2410(SupplyStatus& status);

    Scpi scpi_;
    std::atomic<bool> speaksScpi_ = false;
};

}  // namespace beambench::instruments
