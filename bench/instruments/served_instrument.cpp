#include "bench/instruments/served_instrument.hpp"

#include <utility>

#include "bench/settings/crates.hpp"
#include "bench/support/log.hpp"
#include "boards/instruments/pi_model.hpp"
#include "boards/instruments/zaber_model.hpp"
#include "drivers/instruments/caen_supply.hpp"
#include "drivers/instruments/pi_axis.hpp"
#include "drivers/instruments/zaber_axis.hpp"

namespace beambench::bench {

void serveInstrument(const ServeRequest& request, const Settings& settings,
                     const std::function<void(const std::string& address)>& announce, const KeepGoing& keepGoing) {
    std::vector<LabPlug> plugs;
    for (const Settings& crate : eachCrate(settings)) {
        if (!crate.crate.amc13.empty()) {
            plugs.push_back(plugInto(ip::Endpoint::parse(crate.crate.amc13, wire::ipbus::kPort)));
        }
    }
    LabWire cables(std::move(plugs));
    // 5025 is SCPI's own port, and the others follow it so that all three can be served.
    const bool isCaen =
        request.kind == InstrumentKind::Supply && settings.emulator.supply.kind == emulator::SupplyKind::CaenN1470;
    const auto usualPort = isCaen ? instruments::CaenSupply::kUsualPort.tcp
                                  : static_cast<std::uint16_t>(5025 + static_cast<int>(request.kind));
    EmulatedInstrument instrument(request.kind, settings.emulator,
                                  {.host = settings.emulator.host,
                                   .port = request.port.value_or(usualPort),
                                   .serial = request.serial,
                                   .wire = &cables});
    announce(instrument.address());
    bool heard = true;
    keepGoing([&] {
        if (std::exchange(heard, instrument.refresh()) && !heard) {
            logWarning("an emulated crate that this instrument acts on does not answer; still trying");
        }
    });
}

void serveStage(const ServeRequest& request, const Settings& settings,
                const std::function<void(const std::string& address)>& announce, const KeepGoing& keepGoing) {
    const bool isZaber = settings.emulator.stage.kind == emulator::StageKind::Zaber;
    emulator::ZaberModel zaber(settings.emulator.stage);
    emulator::PiModel pi(settings.emulator.stage);
    const auto handler = [&](std::string_view line) { return isZaber ? zaber.handle(line) : pi.handle(line); };
    const std::uint16_t usualPort =
        (isZaber ? instruments::ZaberAxis::kUsualPort : instruments::PiAxis::kUsualPort).tcp;
    const emulator::LineServer server =
        request.serial ? emulator::LineServer(handler)
                       : emulator::LineServer(handler, settings.emulator.host, request.port.value_or(usualPort));
    announce(server.address());
    keepGoing([] {});
}

}  // namespace beambench::bench
