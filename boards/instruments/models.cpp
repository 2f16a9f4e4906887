#include "boards/instruments/models.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

constexpr double kMostVoltsOf2450 = 210;
constexpr double kVoltsWithInterlockOpen = 40;

std::string_view makerAndModel(const SupplySettings& settings) {
    if (settings.kind == SupplyKind::Bk9124) {
        return "BK PRECISION,9124";
    }
    if (settings.kind == SupplyKind::Keithley2410) {
        return "KEITHLEY INSTRUMENTS INC.,MODEL 2410";
    }
    return settings.commands == SupplyCommands::Scpi2400 ? "KEITHLEY INSTRUMENTS,MODEL 2400"
                                                         : "KEITHLEY INSTRUMENTS,MODEL 2450";
}

}  // namespace

// The rate and the gain of the dark counts both grow with the over-voltage, and so does their crosstalk.
double sensorAmps(double volts, double breakdownVolts, const SupplySettings& settings) {
    if (settings.shortVolts > 0 && volts > settings.shortVolts) {
        return volts;
    }
    const double over = std::max(volts - breakdownVolts, 0.0);
    return (1e-8 * volts) + (2e-5 * over * over * (0.9 + 0.04 * over));
}

double SupplyModel::amps() {
    constexpr double kNoiseShare = 0.002;
    return isLimited() ? output_.limitAmps : loadAmps(volts()) * (1 + kNoiseShare * noise_.roughNormal());
}

SupplyModel::SupplyModel(const SupplySettings& settings, double breakdownVolts, std::uint64_t seed)
    : InstrumentModel(fmt::format("{},{},1.0", makerAndModel(settings), kEmulatedSerial)),
      settings_(settings),
      breakdownVolts_(breakdownVolts),
      noise_(seed, Purpose::Readings) {
    addCommand("*RST", [this](std::string_view /*none*/) {
        output_ = {};
        options_ = {};
    });
    if (settings.kind == SupplyKind::Keithley2450) {
        addCommandsOf2450();
        return;
    }
    settings_.interlock = Interlock::Closed;
    settings_.commands = SupplyCommands::Scpi;
    settings.kind == SupplyKind::Bk9124 ? addCommandsOf9124() : addCommandsOf2410();
}

void SupplyModel::addCommandsOf2410() {
    constexpr double kMostVolts = 1100;
    addSwitch("OUTPut[1][:STATe]", output_.on);
    addWord("ROUTe:TERMinals", options_.terminals, {"FRONt", "REAR"});
    addWord("SOURce[1]:FUNCtion[:MODE]", options_.source, {"VOLTage"});
    addNumber("SOURce[1]:VOLTage[:LEVel][:IMMediate][:AMPLitude]", output_.volts, 0,
              [this] { return options_.rangeVolts > 21 ? kMostVolts : 21.0; });
    addNumber("SOURce[1]:VOLTage:RANGe", options_.rangeVolts, 0, kMostVolts);
    addNumber("SOURce[1]:VOLTage:PROTection[:LEVel]", options_.protectionVolts, 0, kMostVolts);
    addNumber("[SENSe[1]]:CURRent[:DC]:PROTection[:LEVel]", output_.limitAmps, 1e-9, 1.05);
    addTextQuery("[SENSe[1]]:CURRent[:DC]:PROTection:TRIPped",
                 [this](std::string_view /*none*/) { return isLimited() ? "1" : "0"; });
    addSwitch("[SENSe[1]]:CURRent[:DC]:RANGe:AUTO", options_.senseAutoRange.front());
    addSwitch("[SENSe[1]]:FUNCtion:CONCurrent", options_.measuresBoth);
    addCommand("[SENSe[1]]:FUNCtion[:ON]", [this](std::string_view functions) { options_.sense = functions; });
    addTextQuery("FORMat:ELEMents", [this](std::string_view /*none*/) { return options_.elements; });
    // The elements come in a fixed order, whichever order they were named in.
    addCommand("FORMat:ELEMents", [this](std::string_view wanted) {
        std::vector<std::string_view> chosen{"VOLT", "CURR", "RES", "TIME", "STAT"};
        std::erase_if(chosen, [&](std::string_view own) { return wanted.find(own) == std::string_view::npos; });
        options_.elements = fmt::to_string(fmt::join(chosen, ","));
    });
    const auto reading = [this](std::string_view /*none*/) {
        // A voltage that is not measured is reported as it is set.
        const bool measuresVolts = options_.sense.find("VOLT") != std::string::npos;
        std::vector<double> values;
        for (const auto& [name, value] : {std::pair{"VOLT", measuresVolts ? volts() : output_.volts},
                                          {"CURR", amps()},
                                          {"RES", 9.91e37},
                                          {"TIME", 0.0},
                                          {"STAT", 0.0}}) {
            values.resize(values.size() + (options_.elements.find(name) != std::string::npos ? 1 : 0), value);
        }
        return fmt::format("{:+.6E}", fmt::join(values, ","));
    };
    addTextQuery("READ", reading);
    addTextQuery("MEASure:CURRent[:DC]", reading);
}

void SupplyModel::addCommandsOf9124() {
    addSwitch("OUTPut[:STATe]", output_.on);
    addNumber("[SOURce]:VOLTage[:LEVel]", output_.volts, 0, 72);
    addNumber("[SOURce]:CURRent[:LEVel]", output_.limitAmps, 0, 1.2);
    addQuery("MEASure[:SCALar]:VOLTage[:DC]", [this](std::string_view /*none*/) { return volts(); });
    addQuery("MEASure[:SCALar]:CURRent[:DC]", [this](std::string_view /*none*/) { return amps(); });
    addCommand("SYSTem:REMote", [](std::string_view /*none*/) {});
}

void SupplyModel::addCommandsOf2450() {
    addTextQuery("*LANG", [this](std::string_view /*none*/) {
        return std::array{"SCPI", "SCPI2400", "TSP"}.at(static_cast<std::size_t>(settings_.commands));
    });
    addSwitch("OUTPut[1][:STATe]", output_.on);
    addTextQuery("OUTPut[1]:INTerlock:TRIPped",
                 [this](std::string_view /*none*/) { return settings_.interlock == Interlock::Open ? "0" : "1"; });
    addCommand("ABORt", [](std::string_view /*none*/) {});
    addWord("ROUTe:TERMinals", options_.terminals, {"FRONt", "REAR"});
    addWord("SOURce[1]:FUNCtion[:MODE]", options_.source, {"VOLTage"});
    addNumber("SOURce[1]:VOLTage[:LEVel][:IMMediate][:AMPLitude]", output_.volts, 0,
              [this] { return options_.rangeVolts > 20 ? kMostVoltsOf2450 : 21.0; });
    addSwitch("SOURce[1]:VOLTage:RANGe:AUTO", options_.autoRange);
    addNumber("SOURce[1]:VOLTage:RANGe", options_.rangeVolts, 0, kMostVoltsOf2450);
    if (settings_.commands == SupplyCommands::Scpi2400) {
        // A 2400 gives the voltage, current, resistance, time and status together.
        addTextQuery("READ", [this](std::string_view /*none*/) {
            return fmt::format("{:+.6E},{:+.6E},+9.910000E+37,+0.000000E+00,+0.000000E+00", volts(), amps());
        });
        return;
    }
    addNumber("SOURce[1]:VOLTage:ILIMit[:LEVel]", output_.limitAmps, 1e-9, 1.05);
    addTextQuery("SOURce[1]:VOLTage:ILIMit[:LEVel]:TRIPped",
                 [this](std::string_view /*none*/) { return isLimited() ? "1" : "0"; });
    addSwitch("SOURce[1]:VOLTage:READ:BACK", options_.readBack);
    addWord("SOURce[1]:VOLTage:PROTection[:LEVel]", options_.protection,
            {"NONE", "PROT2", "PROT5", "PROT10", "PROT20", "PROT40", "PROT60", "PROT80", "PROT100", "PROT120",
             "PROT140", "PROT160", "PROT180"});
    addWord("[SENSe[1]]:FUNCtion[:ON]", options_.sense, {"CURRent[:DC]", "VOLTage[:DC]"});
    for (std::size_t i = 0; const char* quantity : {"CURRent", "VOLTage"}) {
        addSwitch(fmt::format("[SENSe[1]]:{}[:DC]:RANGe:AUTO", quantity), options_.senseAutoRange.at(i));
        addCommand(fmt::format("[SENSe[1]]:{}[:DC]:RANGe[:UPPer]", quantity),
                   [this, i](std::string_view /*range*/) { options_.senseAutoRange.at(i) = 0; });
        addNumber(fmt::format("[SENSe[1]]:{}[:DC]:NPLCycles", quantity), options_.lineCycles.at(i++), 0.01, 10);
    }
    addQuery("MEASure:VOLTage[:DC]", [this](std::string_view /*none*/) { return volts(); });
    addQuery("MEASure:CURRent[:DC]", [this](std::string_view /*none*/) { return amps(); });
    addQuery("READ", [this](std::string_view element) {
        if (element.ends_with("SOUR") || element.ends_with("SOURCE")) {
            return options_.readBack != 0 ? volts() : output_.volts;
        }
        return options_.sense == "\"VOLT\"" ? volts() : amps();
    });
}

std::optional<std::string> SupplyModel::handle(std::string_view line) {
    const bool isTsp = settings_.commands == SupplyCommands::Tsp && !line.starts_with('*');
    return isTsp ? runTsp(line) : InstrumentModel::handle(line);
}

/// TSP is a form of Lua. This knows only how to set and print the source's level and its output switch.
std::optional<std::string> SupplyModel::runTsp(std::string_view line) {
    std::istringstream words{std::string(line)};
    std::optional<std::string> printed;
    for (std::string word; words >> word;) {
        std::string sign;
        std::string value;
        if (!word.starts_with("print(") && !(words >> sign >> value && sign == "=")) {
            return std::nullopt;
        }
        const double number = wire::parseNumber<double>(value).value_or(NAN);
        if (word == "print(smu.source.level)") {
            printed = fmt::format("{}", output_.volts);
        } else if (word == "print(smu.source.output)") {
            printed = output_.on != 0 ? "smu.ON" : "smu.OFF";
        } else if (word == "smu.source.level" && number >= 0 && number <= kMostVoltsOf2450) {
            output_.volts = number;
        } else if (word == "smu.source.output" && (value == "smu.ON" || value == "smu.OFF")) {
            output_.on = value == "smu.ON" ? 1 : 0;
        } else {
            return std::nullopt;
        }
    }
    return printed;
}

double SupplyModel::drivenVolts() const {
    const std::string_view protection = std::string_view(options_.protection).substr(4);  // PROT40, or NONE
    return std::min({output_.on * output_.volts,
                     wire::parseNumber<double>(protection).value_or(options_.protectionVolts),
                     settings_.interlock == Interlock::Open ? kVoltsWithInterlockOpen : HUGE_VAL,
                     settings_.stuckVolts > 0 ? settings_.stuckVolts : HUGE_VAL});
}

double SupplyModel::volts() const {
    if (!isLimited()) {
        return drivenVolts();
    }
    double low = 0;
    for (double high = drivenVolts(); high - low > 1e-5;) {
        (loadAmps((low + high) / 2) > output_.limitAmps ? high : low) = (low + high) / 2;
    }
    return low;
}

std::string SupplyModel::effect() const {
    return fmt::format("bias {}", volts());
}

PulserModel::PulserModel() : InstrumentModel(fmt::format("Agilent Technologies,33220A,{},1.0", kEmulatedSerial)) {
    addSwitch("OUTPut", on_);
    addSwitch("[SOURce]:BURSt:STATe", burst_);
    addNumber("[SOURce]:VOLTage:HIGH", high_, -5, 5);
    addNumber("[SOURce]:VOLTage:LOW", low_, -5, [this] { return high_ - 0.01; });
    addNumber("[SOURce]:PULSe:PERiod", periodS_, 199.9e-9, 2000);
    addNumber("[SOURce]:FUNCtion:PULSe:WIDTh", widthS_, 19.9e-9, [this] { return periodS_ - 20e-9; });
    addNumber("[SOURce]:FUNCtion:PULSe:TRANsition", edgeS_, 5e-9, 100e-9);
    addWord("[SOURce]:FUNCtion", function_, {"SINusoid", "PULSe"});
    addWord("OUTPut:LOAD", load_, {"50", "INFinity"});
    addWord("OUTPut:POLarity", polarity_, {"NORMal", "INVerted"});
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
    addQuery("MEASure[:SCALar]:TEMPerature", [this](std::string_view /*none*/) { return celsius_; });
    addNumber("EMULator:TEMPerature", celsius_, -100, 200);
}

std::string ThermometerModel::effect() const {
    return fmt::format("celsius {}", celsius_);
}

}  // namespace beambench::emulator
