// Keysight's oscilloscopes, as a kind of digitizer.

#include "bench/digitizers/benchtop/scope_kind.hpp"
#include "boards/benchtop/keysight/keysight_model.hpp"
#include "drivers/benchtop/keysight/keysight.hpp"

namespace beambench::bench {
namespace {

/// The InfiniiVision models, under Agilent's number or Keysight's. The maker's other instruments have other
/// products.
bool isKeysightScope(const instruments::UsbInstrument& found) {
    return (found.vendor == 0x0957 || found.vendor == 0x2a8d) &&
           (found.product >> 8 == 0x17 || found.product >> 4 == 0x038 || found.product >> 4 == 0x039);
}

const bool keysightIsRegistered = registerScope({
    .name = "keysight",
    .summary = "a Keysight oscilloscope",
    .port = 5025,
    .connect = [](const benchtop::ScopeRequest& request,
                  const Settings& /*settings*/) { return benchtop::connectToKeysight(request); },
    .emulate = emulator::emulateKeysight,
    .isOnUsb = isKeysightScope,
    .speedSettings = {"scope.ns_per_division=40000"},
});

}  // namespace
}  // namespace beambench::bench
