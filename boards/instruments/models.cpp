#include "boards/instruments/models.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace beambench::emulator {

SupplyModel::SupplyModel(const SupplySettings& settings, double breakdownVolts)
    : InstrumentModel(fmt::format(
          "{},{},1.0",
          settings.kind == SupplyKind::Bk9124 ? "BK PRECISION,9124" : "KEITHLEY INSTRUMENTS,MODEL 2450",
          kEmulatedSerial)),
      settings_(settings),
      breakdownVolts_(breakdownVolts) {
    addNumber("OUTP", output_.on, 0, 1);
    addCommand("*RST", [this](std::string_view /*none*/) { output_ = {}; });
    addQuery("MEAS:VOLT?", [this](std::string_view /*none*/) { return volts(); });
    addQuery("MEAS:CURR?", [this](std::string_view /*none*/) { return amps(); });
    if (settings.kind == SupplyKind::Bk9124) {
        addNumber("SOUR:VOLT", output_.volts, 0, 72);
        addNumber("SOUR:CURR", output_.limitAmps, 0, 1.2);
        addCommand("SYST:REM", [](std::string_view /*none*/) {});
        return;
    }
    for (const char* header : {"SOUR:VOLT", "SOUR:VOLT:LEV"}) {
        addNumber(header, output_.volts, 0, [this] { return rangeVolts_ > 20 ? 210.0 : 21.0; });
    }
    addNumber("SOUR:VOLT:ILIM", output_.limitAmps, 1e-9, 1.05);
    addNumber("SOUR:VOLT:RANG", rangeVolts_, 0, 210);
    addNumber("SOUR:VOLT:READ:BACK", readBack_, 0, 1);
    addNumber("SENS:CURR:RANG:AUTO", autoRange_, 0, 1);
    addWord("SOUR:FUNC", function_, {"VOLT"});
    addWord("SENS:FUNC", sense_, {"'CURR'", "\"CURR\""});
    addWord("SOUR:VOLT:PROT", protection_,
            {"NONE", "PROT2", "PROT5", "PROT10", "PROT20", "PROT40", "PROT60", "PROT80", "PROT100", "PROT120",
             "PROT140", "PROT160", "PROT180"});
    addQuery("SOUR:VOLT:ILIM:TRIP?", [this](std::string_view /*none*/) { return isLimited() ? 1 : 0; });
    addQuery("READ?", [this](std::string_view what) { return what.ends_with("SOUR") ? volts() : amps(); });
}

/// The sensors' current: leakage, plus dark counts above the breakdown voltage. The rate and the gain of those
/// both grow with the over-voltage.
double SupplyModel::loadAmps(double volts) const {
    const double over = std::max(volts - breakdownVolts_, 0.0);
    return settings_.shortVolts > 0 && volts > settings_.shortVolts ? volts
                                                                    : (1e-8 * volts) + (2e-5 * over * over);
}

double SupplyModel::volts() const {
    if (!isLimited()) {
        return output_.on != 0 ? output_.volts : 0;
    }
    double low = 0;
    for (double high = output_.volts; high - low > 1e-5;) {
        (loadAmps((low + high) / 2) > output_.limitAmps ? high : low) = (low + high) / 2;
    }
    return low;
}

std::string SupplyModel::effect() const {
    return fmt::format("bias {}", volts());
}

PulserModel::PulserModel() : InstrumentModel(fmt::format("Agilent Technologies,33220A,{},1.0", kEmulatedSerial)) {
    addNumber("OUTP", on_, 0, 1);
    addNumber("BURS:STAT", burst_, 0, 1);
    addNumber("VOLT:HIGH", high_, -5, 5);
    addNumber("VOLT:LOW", low_, -5, [this] { return high_ - 0.01; });
    addNumber("PULS:PER", periodS_, 199.9e-9, 2000);
    addNumber("FUNC:PULS:WIDT", widthS_, 19.9e-9, [this] { return periodS_ - 20e-9; });
    addNumber("FUNC:PULS:TRAN", edgeS_, 5e-9, 100e-9);
    addWord("FUNC", function_, {"SIN", "PULS"});
    addWord("OUTP:LOAD", load_, {"50", "INF"});
    addWord("OUTP:POL", polarity_, {"NORM", "INV"});
}

// A pulser that is set for a high-impedance load halves its source voltage, so the digitizer's 50 ohms get half of
// what was asked for.
std::string PulserModel::effect() const {
    const bool pulsing = on_ != 0 && burst_ == 0 && function_ == "PULS";
    const double volts = (high_ - low_) * (polarity_ == "INV" ? -1 : 1) * (load_ == "INF" ? 0.5 : 1);
    return fmt::format("pulser {} {} {}", pulsing ? volts : 0, widthS_ * 1e9, periodS_ * 1e9);
}

ThermometerModel::ThermometerModel(double celsius)
    : InstrumentModel(fmt::format("beambench,thermometer,{},1.0", kEmulatedSerial)), celsius_(celsius) {
    addQuery("MEAS:TEMP?", [this](std::string_view /*none*/) { return celsius_; });
    addNumber("EMUL:TEMP", celsius_, -100, 200);
}

std::string ThermometerModel::effect() const {
    return fmt::format("celsius {}", celsius_);
}

}  // namespace beambench::emulator
