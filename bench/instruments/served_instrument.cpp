#include "bench/instruments/served_instrument.hpp"

#include <utility>

#include "bench/instruments/emulated_stage.hpp"
#include "bench/settings/crates.hpp"
#include "bench/support/log.hpp"
#include "drivers/instruments/caen_supply.hpp"
#include "drivers/instruments/pi_axis.hpp"
#include "drivers/instruments/zaber_axis.hpp"

namespace beambench::bench {
namespace {

std::vector<LabPlug> plugsOfNamedCrates(const Settings& settings) {
    std::vector<LabPlug> plugs;
    for (const Settings& crate : eachCrate(settings)) {
        if (!crate.crate.amc13.empty()) {
            plugs.push_back(plugInto(ip::Endpoint::parse(crate.crate.amc13, wire::ipbus::kPort)));
        }
    }
    return plugs;
}

template <class Emulated>
void keepServing(Emulated& device, const std::function<void(const std::string& address)>& announce,
                 const KeepGoing& keepGoing) {
    announce(device.address());
    bool heard = true;
    keepGoing([&] {
        if (std::exchange(heard, device.refresh()) && !heard) {
            logWarning("an emulated crate that this instrument acts on does not answer; still trying");
        }
    });
}

}  // namespace

void serveInstrument(const ServeRequest& request, const Settings& settings,
                     const std::function<void(const std::string& address)>& announce, const KeepGoing& keepGoing) {
    LabWire cables(plugsOfNamedCrates(settings));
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
    keepServing(instrument, announce, keepGoing);
}

void serveStage(const ServeRequest& request, const Settings& settings,
                const std::function<void(const std::string& address)>& announce, const KeepGoing& keepGoing) {
    const bool isZaber = settings.emulator.stage.kind == emulator::StageKind::Zaber;
    const std::uint16_t usualPort =
        (isZaber ? instruments::ZaberAxis::kUsualPort : instruments::PiAxis::kUsualPort).tcp;
    LabWire cables(plugsOfNamedCrates(settings));
    EmulatedStage stage(settings.emulator.stage, {.host = settings.emulator.host,
                                                  .port = request.port.value_or(usualPort),
                                                  .serial = request.serial,
                                                  .wire = &cables});
    keepServing(stage, announce, keepGoing);
}

}  // namespace beambench::bench
