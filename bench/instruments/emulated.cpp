#include "bench/instruments/emulated.hpp"

#include <array>

#include "boards/instruments/caen_model.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {

std::string lineWithout(InstrumentKind kind) {
    return std::array{"bias", "pulser 0 100 1000", "celsius"}.at(static_cast<std::size_t>(kind));
}

EmulatedInstrument::EmulatedInstrument(InstrumentKind kind, const Settings::Emulator& emulated, const Place& place)
    : kind_(kind), place_(place) {
    if (kind == InstrumentKind::Supply && emulated.supply.kind == emulator::SupplyKind::CaenN1470) {
        if (place.database) {
            throw InputError(
                "the built-in supply cannot be a CAEN N1470: start one with `beambench emulate supply`, and name "
                "it in supply.address");
        }
        model_ = std::make_unique<emulator::CaenModel>(emulated.supply, emulated.detector.breakdownVolts);
    } else if (kind == InstrumentKind::Supply) {
        auto supply = std::make_unique<emulator::SupplyModel>(emulated.supply, emulated.detector.breakdownVolts,
                                                              emulated.detector.seed);
        supply_ = supply.get();
        model_ = std::move(supply);
        database_ = place.database ? std::make_unique<db::Database>(*place.database) : nullptr;
    } else if (kind == InstrumentKind::Pulser) {
        model_ = std::make_unique<emulator::PulserModel>();
    } else {
        model_ = std::make_unique<emulator::ThermometerModel>(emulated.detector.celsius);
    }
    refresh();
    const auto handler = [this](std::string_view line) { return handle(line); };
    server_ = place.serial ? std::make_unique<emulator::LineServer>(handler)
                           : std::make_unique<emulator::LineServer>(handler, place.host, place.port);
}

EmulatedInstrument::~EmulatedInstrument() {
    server_.reset();
    if (place_.wire != nullptr) {
        place_.wire->send(lineWithout(kind_));
    }
}

void EmulatedInstrument::recall() {
    if (const auto stored = database_ ? db::SlowLog(*database_).emulatedSupply() : std::nullopt) {
        supply_->output() = {stored->on, stored->volts, stored->limitAmps};
    }
}

std::string EmulatedInstrument::effect() const {
    return supply_ != nullptr && place_.onlyWhileOn && supply_->output().on == 0 ? lineWithout(kind_)
                                                                                 : model_->effect();
}

bool EmulatedInstrument::refresh() {
    const std::scoped_lock lock(mutex_);
    recall();
    told_ = effect();
    return place_.wire != nullptr && place_.wire->send(told_);
}

std::optional<std::string> EmulatedInstrument::handle(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    recall();
    const auto before = supply_ != nullptr ? supply_->output() : emulator::SupplyModel::Output{};
    std::optional<std::string> reply = model_->handle(line);
    if (database_ && supply_->output() != before) {
        const auto [on, volts, limitAmps] = supply_->output();
        db::SlowLog(*database_).setEmulatedSupply({on, volts, limitAmps});
    }
    if (place_.wire != nullptr && effect() != told_) {
        place_.wire->send(told_ = effect());
    }
    return reply;
}

}  // namespace beambench::bench
