#pragma once

// The emulated instruments. Each says what it does to the crate as a line for Conditions::apply.

#include <array>
#include <cstdint>

#include "boards/detector/random.hpp"
#include "boards/instruments/scpi_model.hpp"

namespace beambench::emulator {

/// Every emulated instrument gives this as its serial number.
inline constexpr std::string_view kEmulatedSerial = "EMULATED";

class InstrumentModel : public ScpiModel {
public:
    using ScpiModel::ScpiModel;
    [[nodiscard]] virtual std::string effect() const = 0;
};

enum class SupplyKind : std::uint8_t { Keithley2450, Bk9124, Keithley2410, CaenN1470 };

enum class Interlock : std::uint8_t { Closed, Open };

/// The command sets of a Keithley 2450.
enum class SupplyCommands : std::uint8_t { Scpi, Scpi2400, Tsp };

struct SupplySettings {
    SupplyKind kind = SupplyKind::Keithley2450;
    double shortVolts = 0;  ///< above this voltage the load is a short circuit; 0 for never
    double stuckVolts = 0;  ///< the output goes no higher, and the supply reports no error; 0 for no such fault
    Interlock interlock = Interlock::Closed;  ///< only a 2450 has this and the command sets
    SupplyCommands commands = SupplyCommands::Scpi;
};

/// The sensors' current at a bias: leakage, plus dark counts above the breakdown voltage.
[[nodiscard]] double sensorAmps(double volts, double breakdownVolts, const SupplySettings& settings);

/// A supply that speaks SCPI, with the SiPMs as its load.
class SupplyModel final : public InstrumentModel {
public:
    struct Output {
        double on = 0;
        double volts = 0;
        double limitAmps = 105e-6;

        bool operator==(const Output&) const = default;
    };

    /// `seed` is for the noise of its readings.
    SupplyModel(const SupplySettings& settings, double breakdownVolts, std::uint64_t seed = 1);

    std::optional<std::string> handle(std::string_view line) override;
    [[nodiscard]] Output& output() { return output_; }
    [[nodiscard]] std::string effect() const override;

private:
    /// A Keithley's settings, as *RST leaves them.
    struct Options {
        double rangeVolts = 210;
        double autoRange = 1;
        double readBack = 1;
        std::string source = "VOLT";
        std::string protection = "NONE";
        std::string sense = "\"CURR\"";
        std::array<double, 2> senseAutoRange{1, 1};  ///< this and the next are for the current, then the voltage
        std::array<double, 2> lineCycles{1, 1};
        std::string terminals = "FRON";
        // Only a 2410 has these three.
        double protectionVolts = 1100;
        double measuresBoth = 1;
        std::string elements = "VOLT,CURR,RES,TIME,STAT";
    };

    void addCommandsOf9124();
    void addCommandsOf2410();
    void addCommandsOf2450();
    std::optional<std::string> runTsp(std::string_view line);
    [[nodiscard]] double loadAmps(double volts) const { return sensorAmps(volts, breakdownVolts_, settings_); }
    /// The voltage that the output tries to give. An open interlock, the protection or a fault can hold it down.
    [[nodiscard]] double drivenVolts() const;
    /// The output voltage. It is below the driven voltage if the current limit holds it back.
    [[nodiscard]] double volts() const;
    [[nodiscard]] bool isLimited() const { return loadAmps(drivenVolts()) > output_.limitAmps; }
    /// A reading of the current, with its noise.
    [[nodiscard]] double amps();

    SupplySettings settings_;
    double breakdownVolts_;
    Random noise_;
    Output output_;
    Options options_;
};

class PulserModel final : public InstrumentModel {
public:
    PulserModel();
    [[nodiscard]] std::string effect() const override;

private:
    double on_ = 0;
    double burst_ = 0;
    double high_ = 0.05;
    double low_ = -0.05;
    double periodS_ = 1e-3;
    double widthS_ = 1e-4;
    double edgeS_ = 5e-9;
    std::string function_ = "SIN";
    std::string load_ = "50";
    std::string polarity_ = "NORM";
};

/// Any meter that answers MEAS:TEMP?. The emulator's own EMUL:TEMP changes the room's temperature.
class ThermometerModel final : public InstrumentModel {
public:
    explicit ThermometerModel(double celsius);
    [[nodiscard]] std::string effect() const override;

private:
    double celsius_;
};

}  // namespace beambench::emulator
