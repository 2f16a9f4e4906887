#include "bench/instruments/served_instrument.hpp"

#include <utility>

#include "bench/settings/crates.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

void serveInstrument(const ServeRequest& request, const Settings& settings,
                     const std::function<void(const std::string& address)>& announce, const KeepGoing& keepGoing) {
    std::optional<LabWire> cables;
    if (settings.namesCrate()) {
        std::vector<LabPlug> crates;
        for (const Settings& crate : eachCrate(settings)) {
            crates.push_back(plugInto(ip::Endpoint::parse(crate.crate.amc13, wire::ipbus::kPort)));
        }
        cables.emplace(crates);
    }
    // 5025 is SCPI's own port, and the others follow it so that all three can be served.
    const auto usualPort = static_cast<std::uint16_t>(5025 + static_cast<int>(request.kind));
    EmulatedInstrument instrument(request.kind, settings.emulator,
                                  {.host = settings.emulator.host,
                                   .port = request.port.value_or(usualPort),
                                   .serial = request.serial,
                                   .wire = cables ? &*cables : nullptr});
    announce(instrument.address());
    bool heard = true;
    keepGoing([&] {
        if (cables && std::exchange(heard, instrument.refresh()) && !heard) {
            logWarning("an emulated crate that it acts on does not answer; still trying");
        }
    });
}

}  // namespace beambench::bench
