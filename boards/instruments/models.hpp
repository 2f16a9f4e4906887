#pragma once

// The emulated instruments. Each says what it does to the crate as a line for Conditions::apply.

#include <cstdint>

#include "boards/instruments/scpi_model.hpp"

namespace beambench::emulator {

/// Every emulated instrument gives this as its serial number.
inline constexpr std::string_view kEmulatedSerial = "EMULATED";

class InstrumentModel : public ScpiModel {
public:
    using ScpiModel::ScpiModel;
    [[nodiscard]] virtual std::string effect() const = 0;
};

enum class SupplyKind : std::uint8_t { Keithley2450, Bk9124 };

struct SupplySettings {
    SupplyKind kind = SupplyKind::Keithley2450;
    double shortVolts = 0;  ///< above this voltage the load is a short circuit; 0 for never
};

/// A supply with the SiPMs as its load.
class SupplyModel final : public InstrumentModel {
public:
    struct Output {
        double on = 0;
        double volts = 0;
        double limitAmps = 105e-6;

        bool operator==(const Output&) const = default;
    };

    SupplyModel(const SupplySettings& settings, double breakdownVolts);

    [[nodiscard]] Output& output() { return output_; }
    [[nodiscard]] std::string effect() const override;

private:
    [[nodiscard]] double loadAmps(double volts) const;
    /// The output voltage. It is below the set voltage if the current limit holds it back.
    [[nodiscard]] double volts() const;
    [[nodiscard]] bool isLimited() const { return output_.on != 0 && loadAmps(output_.volts) > output_.limitAmps; }
    [[nodiscard]] double amps() const { return isLimited() ? output_.limitAmps : loadAmps(volts()); }

    SupplySettings settings_;
    double breakdownVolts_;
    Output output_;
    double rangeVolts_ = 210;
    double readBack_ = 0;
    double autoRange_ = 1;
    std::string function_ = "VOLT";
    std::string sense_ = "'CURR'";
    std::string protection_ = "NONE";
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
