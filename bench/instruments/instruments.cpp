#include "bench/instruments/instruments.hpp"

#include "beambench/errors.hpp"
#include "drivers/instruments/scpi_supply.hpp"

namespace beambench::bench {

Instruments::Instruments(const Settings& settings, const std::filesystem::path& database, const Crate& crate)
    : commissioning_(crate.commissioning),
      wire_(crate.emulated && !crate.amc13s.empty() ? std::make_unique<LabWire>(crate.amc13s) : nullptr),
      supplyName_(settings.supply.address.empty() ? kBuiltInSupply : settings.supply.address) {
    const auto open = [&]<class Instrument>(std::unique_ptr<Instrument>& instrument, InstrumentKind kind,
                                            std::string address) {
        if (address.empty() && crate.emulated) {
            const EmulatedInstrument::Place place{
                .wire = wire_.get(), .database = database, .onlyWhileOn = !crate.commissioning};
            address =
                builtIn_.emplace_back(std::make_unique<EmulatedInstrument>(kind, settings, place))->address();
        }
        if (!address.empty() && address != "none") {
            instrument = std::make_unique<Instrument>(address, std::chrono::milliseconds(settings.slow.timeoutMs));
        }
    };
    std::unique_ptr<instruments::ScpiSupply> supply;
    open(supply, InstrumentKind::Supply, settings.supply.address);
    supply_ = std::move(supply);
    if (supply_ && supplyIsBuiltIn()) {
        supplyClaim_ = "supply in " +
                       std::filesystem::weakly_canonical(
                           std::filesystem::absolute(database.empty() ? db::Database::defaultPath() : database))
                           .string();
    } else if (supply_) {
        supplyClaim_ = instruments::canonicalName(instruments::parseAddress(supplyName_));
    }
    open(pulser_, InstrumentKind::Pulser, settings.pulser.address);
    open(thermometer_, InstrumentKind::Thermometer, settings.slow.thermometer);
    if (commissioning_) {
        tellEmulator("beam 0");
    }
}

Instruments::~Instruments() {
    if (commissioning_ && wire_ && wire_->send("beam 1")) {
        wire_->send("bias");
    }
}

Instruments::Instruments(const Settings& settings, const std::filesystem::path& database)
    : Instruments(settings, database, {.emulated = !settings.namesCrate()}) {}

void Instruments::tellEmulator(const std::string& line) const {
    if (wire_ && !wire_->send(line)) {
        throw DeviceError("the emulated crate does not answer to '" + line + "'");
    }
}

void Instruments::hangUp() const {
    for (instruments::Instrument* instrument :
         std::initializer_list<instruments::Instrument*>{supply_.get(), thermometer_.get()}) {
        if (instrument != nullptr) {
            instrument->hangUp();
        }
    }
}

bool Instruments::isEmulated(instruments::Instrument& instrument) {
    return instrument.identity().find(emulator::kEmulatedSerial) != std::string::npos;
}

}  // namespace beambench::bench
