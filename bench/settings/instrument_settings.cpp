#include "bench/settings/instrument_settings.hpp"

#include <fmt/core.h>

#include <utility>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"

namespace beambench::bench {

std::vector<Field> FurtherSupply::fields() {
    return {
        {"address", &supply.address, "The address of a further supply, written as supply.address is"},
        {"volts", &supply.volts, "The voltage that `bias set` ramps this supply to, in V. With -1 it is not given",
         -1, kMostBiasVolts},
        {"max_volts", &supply.maxVolts, "No command sets this supply above this, in V", 0, kMostBiasVolts},
        {"limit_microamps", &supply.limitMicroamps,
         "This supply's current limit, in µA. If the current reaches it, the supply counts as tripped", 1e-3, 1e6},
        {"step_volts", &supply.stepVolts, "The largest step by which this supply is ramped, in V", 0.001, 20},
        {"volts_per_second", &supply.voltsPerSecond,
         "The highest speed at which this supply is ramped, in V a second", 0.001, 1e4},
        {"max_microamps", &maxMicroamps, "An alarm is raised if this supply's current is above this, in µA", 0,
         1e6},
        {"volts_tolerance", &voltsTolerance,
         "How far this supply's measured voltage may be from the set one, in V", 0, 100},
    };
}

std::vector<std::string> furtherSuppliesOf(const Settings& settings) {
    std::vector<std::string> names;
    for (const auto& [name, section] : settings.sections.named<FurtherSupply>()) {
        names.push_back(name);
    }
    return names;
}

Settings withOnlySupply(Settings settings, const std::string& name) {
    if (!name.empty()) {
        const std::vector<std::string> names = furtherSuppliesOf(settings);
        const FurtherSupply own = settings.sections.named<FurtherSupply>().at(*findNamed("supply", name, names));
        if (own.supply.address.empty() || own.supply.address == "none") {
            throw InputError(fmt::format("the supply {0} has no address: set bias.{0}.address", name));
        }
        const Settings::Supply usual = std::exchange(settings.supply, own.supply);
        settings.supply.section = "bias." + name;
        settings.supply.settleSeconds = usual.settleSeconds;
        settings.supply.retrySeconds = usual.retrySeconds;
        settings.slow.maxMicroamps = own.maxMicroamps;
        settings.slow.voltsTolerance = own.voltsTolerance;
    }
    settings.pulser.address = settings.slow.thermometer = "none";
    settings.slow.further = Switch::Off;
    return settings;
}

std::vector<Field> AxisSettings::fields() {
    return {
        {"address", &address,
         "The address of the axis's controller: serial:DEVICE[@BAUD] or tcp:HOST[:PORT]. With \"none\", a scan "
         "asks the operator to move the axis"},
        {"controller", Choice(controller, {"zaber", "pi"}),
         "The controller's language: Zaber's ASCII protocol, or the command set GCS 2 of Physik Instrumente"},
        {"device", &device, "The number of a Zaber device in its chain", 1, 99},
        {"axis", &axis, "The number of the axis in its device or controller", 1, 99},
        {"axis_name", &axisName, "The name of the axis, for a PI controller that has letters in place of numbers"},
        {"microstep_um", &microstepUm,
         "How far a Zaber axis moves in one microstep, in µm. Its data sheet says; with 0 it is not given", 0,
         1000},
        {"min_mm", &minMm, "No command moves the axis to a position below this, in mm", -kFarthestMm, kFarthestMm},
        {"max_mm", &maxMm, "No command moves the axis to a position above this, in mm", -kFarthestMm, kFarthestMm},
        {"tolerance_mm", &toleranceMm, "A move fails if the axis ends further than this from its target, in mm",
         1e-6, 100},
        {"stall_seconds", &stallSeconds,
         "A move fails if the axis has not arrived and stands still for this many seconds", 0.1, 3600},
        {"position_mm", &positionMm,
         "The position around which scans move the axis, in mm. The beam should hit the middle of a crystal "
         "there. With -100000 it is not given",
         -kFarthestMm, kFarthestMm},
        {"offset_mm", &offsetMm, "A scan moves the axis this far from its position_mm, in mm", -kFarthestMm,
         kFarthestMm},
    };
}

std::vector<Field> OwnDeviceSettings::fields() {
    return {
        {"address", &address,
         "Where a device that you have written in Python is served, as tcp:HOST:PORT. Runs store its readings"},
        {"value", &value,
         "The value that a step of a procedure or a scan sets the device to. Nothing else sets it", -1e15, 1e15},
        {"set_seconds", &setSeconds, "How long the device may take to reach a value, in seconds", 0.01, 1e5},
    };
}

std::vector<Field> ByHandSettings::fields() {
    return {{"value", &value,
             "The value of something that only a person can change, such as an absorber's thickness. Runs store "
             "it, and a scan asks the operator to set it",
             -1e15, 1e15}};
}

}  // namespace beambench::bench
