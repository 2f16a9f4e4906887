#pragma once

#include "bench/instruments/emulated.hpp"
#include "bench/instruments/slow_reports.hpp"

namespace beambench::bench {

struct ServeRequest {
    InstrumentKind kind = InstrumentKind::Supply;
    std::optional<std::uint16_t> port;  ///< 0 for any free one; by default the usual port of its kind
    bool serial = false;                ///< serve on a pseudo-terminal, and not on TCP
};

/// Serves an emulated instrument to other programs. It acts on the emulated crates that the settings name.
void serveInstrument(const ServeRequest& request, const Settings& settings,
                     const std::function<void(const std::string& address)>& announce, const KeepGoing& keepGoing);

/// Serves an emulated stage with two axes, of the kind emulator.stage_model. The request's kind is not used.
void serveStage(const ServeRequest& request, const Settings& settings,
                const std::function<void(const std::string& address)>& announce, const KeepGoing& keepGoing);

}  // namespace beambench::bench
