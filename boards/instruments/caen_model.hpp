#pragma once

#include <chrono>

#include "boards/instruments/models.hpp"

namespace beambench::emulator {

/// A CAEN N1470 with the board number 0. Each of its four channels ramps by itself. Channel 0 has the SiPMs as its
/// load, and the others each have 100 megaohms.
class CaenModel final : public InstrumentModel {
public:
    CaenModel(const SupplySettings& settings, double breakdownVolts);

    std::optional<std::string> handle(std::string_view line) override;
    [[nodiscard]] std::string effect() const override;

private:
    struct Channel {
        double setVolts = 0;
        double limitMicroamps = 300;
        double mostVolts = 8100;
        double upVoltsPerSecond = 50;
        double downVoltsPerSecond = 50;
        double tripSeconds = 10;
        bool isKilledAtTrip = true;
        bool isOn = false;
        bool hasTripped = false;
        double volts = 0;
        double secondsAtLimit = 0;

        [[nodiscard]] double targetVolts() const { return isOn ? std::min(setVolts, mostVolts) : 0; }
    };
    struct Number;

    [[nodiscard]] static const Number* numberNamed(std::string_view name);
    [[nodiscard]] double microamps(std::size_t channel, double volts) const;
    /// The channel as it is after that time.
    [[nodiscard]] Channel after(std::size_t channel, double seconds) const;
    [[nodiscard]] double secondsSinceLast() const;
    [[nodiscard]] std::optional<std::string> readBoard(std::string_view parameter) const;
    [[nodiscard]] std::optional<std::string> read(std::size_t channel, std::string_view parameter) const;
    /// Returns the reply's last part, such as CMD:OK.
    std::string set(std::size_t channel, std::string_view parameter, std::string_view value);

    SupplySettings settings_;
    double breakdownVolts_;
    std::array<Channel, 4> channels_;
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace beambench::emulator
