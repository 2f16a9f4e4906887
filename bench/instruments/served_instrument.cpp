#include "bench/instruments/served_instrument.hpp"

#include <utility>

#include "bench/settings/crates.hpp"
#include "bench/support/log.hpp"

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
    const auto usualPort = static_cast<std::uint16_t>(5025 + static_cast<int>(request.kind));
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

}  // namespace beambench::bench
