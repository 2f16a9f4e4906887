#include "bench/instruments/instruments.hpp"

#include "beambench/errors.hpp"
#include "drivers/instruments/scpi_supply.hpp"

namespace beambench::bench {

InstrumentDescription describeInstrument(instruments::Instrument& instrument) {
    InstrumentDescription description{instrument.identity()};
    if (description.identity.find(emulator::kEmulatedSerial) != std::string::npos) {
        description.emulated = true;
        description.sensorVolts = kEmulatedBiasVolts;
    }
    return description;
}

Instruments::Instruments(const Settings& settings, const std::filesystem::path& database, std::unique_ptr<Lab> lab)
    : lab_(std::move(lab)),
      supplyName_(settings.supply.address.empty() ? kBuiltInSupply : settings.supply.address),
      voltsTolerance_(settings.slow.voltsTolerance) {
    const auto open = [&]<class Instrument>(std::unique_ptr<Instrument>& instrument, InstrumentKind kind,
                                            std::string address) {
        if (address.empty()) {
            address = lab_->startInstrument(kind, settings.emulator, database);
        }
        if (!address.empty() && address != "none") {
            instrument = std::make_unique<Instrument>(address, std::chrono::milliseconds(settings.slow.timeoutMs));
        }
    };
    std::unique_ptr<instruments::ScpiSupply> supply;
    open(supply, InstrumentKind::Supply, settings.supply.address);
    supply_ = std::move(supply);
    if (supply_ && settings.supply.address.empty()) {
        voltsWhileOff_ = lab_->voltsWhileOwnSupplyIsOff(settings.emulator);
        supplyClaim_ = "supply in " +
                       std::filesystem::weakly_canonical(
                           std::filesystem::absolute(database.empty() ? db::Database::defaultPath() : database))
                           .string();
    } else if (supply_) {
        supplyClaim_ = instruments::canonicalName(instruments::parseAddress(supplyName_));
    }
    open(pulser_, InstrumentKind::Pulser, settings.pulser.address);
    open(thermometer_, InstrumentKind::Thermometer, settings.slow.thermometer);
}

Instruments::Instruments(const Settings& settings, const std::filesystem::path& database)
    : Instruments(settings, database, settings.namesCrate() ? std::make_unique<Lab>() : emptyEmulatedLab()) {}

double Instruments::workingBias(const Settings::Supply& wanted) const {
    if (wanted.hasVolts()) {
        return wanted.volts + wanted.offsetVolts;
    }
    // The lab has no say if there is a supply: a real one may stand beside an emulated crate.
    const std::optional<double> volts = supply_ ? describeInstrument(*supply_).sensorVolts : lab_->sensorVolts();
    if (!volts) {
        throw InputError(
            "the sensors' bias voltage has not been given: set supply.volts to the value in their data sheet");
    }
    return *volts + wanted.offsetVolts;
}

void Instruments::hangUp() const {
    for (instruments::Instrument* instrument :
         std::initializer_list<instruments::Instrument*>{supply_.get(), thermometer_.get()}) {
        if (instrument != nullptr) {
            instrument->hangUp();
        }
    }
}

}  // namespace beambench::bench
