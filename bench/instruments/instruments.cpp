#include "bench/instruments/instruments.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "drivers/instruments/supplies.hpp"

namespace beambench::bench {

InstrumentDescription describeInstrument(instruments::Instrument& instrument) {
    InstrumentDescription description{instrument.identity()};
    if (description.identity.find(emulator::kEmulatedSerial) != std::string::npos) {
        description.emulated = true;
        description.sensorVolts = kEmulatedBiasVolts;
    }
    return description;
}

// NOLINTNEXTLINE(misc-no-recursion): the settings of a further supply name no others
Instruments::Instruments(const Settings& settings, const std::filesystem::path& database, std::unique_ptr<Lab> lab)
    : lab_(std::move(lab)),
      supplyName_(settings.supply.address.empty() ? kBuiltInSupply : settings.supply.address),
      voltsTolerance_(settings.slow.voltsTolerance) {
    const std::chrono::milliseconds timeout(settings.slow.timeoutMs);
    // It is empty if the bench has no such instrument.
    const auto addressOf = [&](InstrumentKind kind, const std::string& named) {
        const std::string address =
            named.empty() ? lab_->startInstrument(kind, settings.emulator, database) : named;
        return address == "none" ? "" : address;
    };
    if (const std::string address = addressOf(InstrumentKind::Supply, settings.supply.address); !address.empty()) {
        supply_ = instruments::openSupply(address, timeout);
    }
    if (supply_ && settings.supply.address.empty()) {
        voltsWhileOff_ = lab_->voltsWhileOwnSupplyIsOff(settings.emulator);
        supplyClaim_ = "supply in " +
                       std::filesystem::weakly_canonical(
                           std::filesystem::absolute(database.empty() ? db::Database::defaultPath() : database))
                           .string();
    } else if (supply_) {
        supplyClaim_ = instruments::canonicalSupplyName(supplyName_);
    }
    if (const std::string address = addressOf(InstrumentKind::Pulser, settings.pulser.address); !address.empty()) {
        pulser_ = std::make_unique<instruments::Pulser>(address, timeout);
    }
    if (const std::string address = addressOf(InstrumentKind::Thermometer, settings.slow.thermometer);
        !address.empty()) {
        thermometer_ = std::make_unique<instruments::Scpi>(address, timeout);
    }
    if (settings.slow.further == Switch::On) {
        stage_ = settings.sections.named<AxisSettings>().empty() ? nullptr : std::make_unique<Stage>(settings);
        for (const std::string& name : furtherSuppliesOf(settings)) {
            Further& own = furtherSupplies_[name] = {withOnlySupply(settings, name)};
            own.devices = std::make_unique<Instruments>(own.settings, database, std::make_unique<Lab>());
        }
        for (const auto& [name, own] : settings.sections.named<OwnDeviceSettings>()) {
            if (own.address.empty()) {
                throw InputError(
                    fmt::format("the device {0} has no address: set device.{0}.address, or pass the device "
                                "to beambench.Bench()",
                                name));
            }
            ownDevices_[name] = std::make_unique<instruments::PythonDevice>(own.address, timeout);
        }
    }
}

Instruments::Instruments(const Settings& settings, const std::filesystem::path& database)
    : Instruments(settings, database, settings.namesDigitizer() ? std::make_unique<Lab>() : emptyEmulatedLab()) {}

double Instruments::workingBias(const Settings::Supply& wanted) const {
    if (wanted.hasVolts()) {
        return wanted.volts + wanted.offsetVolts;
    }
    // The lab has no say if there is a supply: a real one may stand beside an emulated crate.
    const std::optional<double> volts = supply_ ? describeInstrument(*supply_).sensorVolts : lab_->sensorVolts();
    if (!volts) {
        throw InputError("the sensors' bias voltage has not been given: set " + wanted.section +
                         ".volts to the value in their data sheet");
    }
    return *volts + wanted.offsetVolts;
}

}  // namespace beambench::bench
