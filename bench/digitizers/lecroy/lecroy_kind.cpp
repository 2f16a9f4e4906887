// LeCroy's oscilloscopes, as a kind of digitizer.

#include "bench/digitizers/benchtop/scope_kind.hpp"
#include "boards/benchtop/lecroy/lecroy_model.hpp"
#include "drivers/benchtop/lecroy/lecroy.hpp"
#include "drivers/wire/lecroy/vicp.hpp"

namespace beambench::bench {
namespace {

struct LecroySettings {
    static constexpr std::string_view kName = "lecroy";

    std::uint32_t segments = 0;

    std::vector<Field> fields() {
        return {{"segments", &segments,
                 "How many triggers a LeCroy oscilloscope records in its sequence mode before it is read, which "
                 "makes it much faster. 1 switches that mode off, and with 0 it keeps its own setting",
                 0, 65535}};
    }
};

const bool lecroyIsRegistered =
    registerSection<LecroySettings>() &&
    registerScope({
        .name = "lecroy",
        .summary = "a LeCroy oscilloscope",
        .port = wire::vicp::kPort,
        .connect =
            [](const benchtop::ScopeRequest& request, const Settings& settings) {
                return benchtop::connectToLecroy(request, settings.sections.get<LecroySettings>().segments);
            },
        .emulate = emulator::emulateLecroy,
        .isOnUsb = [](const instruments::UsbInstrument& found) { return found.vendor == 0x05ff; },
        .speedSettings = {"lecroy.segments=200"},
    });

}  // namespace
}  // namespace beambench::bench
