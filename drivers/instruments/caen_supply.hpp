#pragma once

#include <atomic>
#include <cmath>

#include "drivers/instruments/link.hpp"
#include "drivers/instruments/supply.hpp"

namespace beambench::instruments {

/// One channel of a CAEN N1470, or of the N14xx and DT14xx that speak as it does. Its voltages are magnitudes: a
/// switch inside the supply gives their sign. It frees the connection after each call, since other channels share
/// it.
class CaenSupply final : public Supply {
public:
    static constexpr UsualPort kUsualPort{1470, 9600};

    /// Throws InputError for a bad address.
    CaenSupply(const std::string& address, unsigned board, unsigned channel, std::chrono::milliseconds timeout);

    std::string identity() override;
    void hangUp() override { link_.hangUp(); }
    void ignorePortLock() override { link_.ignorePortLock(); }

    SupplyStatus status() override;
    SupplyStatus setting() override;
    std::string obstacleTo(double volts) override;
    void takeControl() override {}
    void prepareReadings() override {}
    void limitCurrent(double amps) override;
    void switchOn(double maxVolts) override;
    void setVolts(double volts) override;
    void switchOff() override;

private:
    /// Sends the commands one after the other, and returns the value in each reply.
    std::vector<std::string> ask(const std::vector<std::string>& commands);
    std::vector<double> readNumbers(const std::vector<std::string>& parameters);
    void set(std::string_view parameter, const std::string& value = "");

    Link link_;
    unsigned board_;
    unsigned channel_;
    /// The supply rounds to tenths of a volt, which must not look as if somebody had changed the voltage.
    std::atomic<double> lastSetVolts_ = NAN;
};

}  // namespace beambench::instruments
