// Rigol's oscilloscopes, as a kind of digitizer.

#include <algorithm>

#include "bench/digitizers/benchtop/scope_kind.hpp"
#include "boards/benchtop/rigol/rigol_model.hpp"
#include "drivers/benchtop/rigol/rigol.hpp"

namespace beambench::bench {
namespace {

/// The families DS1000Z, DS2000, DS4000, MSO5000, DHO800 and DHO900, and DHO1000.
bool isRigolScope(const instruments::UsbInstrument& found) {
    return found.vendor == 0x1ab1 &&
           std::ranges::count(std::array{0x04ce, 0x04b0, 0x04b1, 0x0515, 0x044c, 0x044d, 0x0610}, found.product) !=
               0;
}

const bool rigolIsRegistered = registerScope({
    .name = "rigol",
    .summary = "a Rigol oscilloscope",
    .port = 5555,
    .connect = [](const benchtop::ScopeRequest& request,
                  const Settings& /*settings*/) { return benchtop::connectToRigol(request); },
    .emulate = emulator::emulateRigol,
    .isOnUsb = isRigolScope,
    .speedSettings = {"scope.ns_per_division=100000"},
});

}  // namespace
}  // namespace beambench::bench
