#pragma once

#include "bench/readout/digitizer.hpp"
#include "boards/benchtop/inputs.hpp"
#include "boards/instruments/line_server.hpp"
#include "drivers/benchtop/scope.hpp"

namespace beambench::bench {

/// What sets one maker's oscilloscopes apart.
struct ScopeMaker {
    std::string_view name;     ///< as in digitizer.kind
    std::string_view summary;  ///< as DigitizerKind::summary
    std::uint16_t port = 0;
    std::function<std::unique_ptr<benchtop::Device>(const benchtop::ScopeRequest&, const Settings&)> connect;
    std::function<emulator::LineServer::ByteHandler(emulator::Inputs&)> emulate;
    /// Whether a USBTMC device is one of its oscilloscopes.
    std::function<bool(const instruments::UsbInstrument&)> isOnUsb;
    std::vector<std::string> speedSettings;
};

/// As registerDigitizer().
bool registerScope(const ScopeMaker& maker);

}  // namespace beambench::bench
