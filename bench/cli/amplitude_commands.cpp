#include <fmt/core.h>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/workloads/amplitude/aie_engine.hpp"
#include "bench/workloads/amplitude/reports.hpp"
#include "drivers/vck190/link.hpp"

namespace beambench::cli {

int matrixElements(const Options& options) {
    std::optional<Report> report = bench::writeMatrixElements(options.input, options.out, options.existing(),
                                                              options.settings(), parseBackend(options.backend));
    if (!report) {
        return kDone;
    }
    if (!options.json) {
        report->erase("warnings");  // people have seen them in the log
    }
    return conclude(*report, options.json);
}

int writePhaseSpace(const Options& options) {
    const bench::Settings settings = options.seededSettings();
    return conclude(bench::writePhaseSpace(options.out, options.existing(),
                                           settings.sections.get<bench::MatrixElementSettings>(), settings.seed,
                                           options.events.value_or(1000)),
                    options.json);
}

int emulateVck190(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.settings();
    vck190::EmulatedArray array(bench::arraySetupOf(settings.sections.get<bench::AieSettings>()));
    const vck190::LinkServer server(array, settings.emulator.host, options.port.value_or(vck190::kLinkPort));
    Report().add("address", server.address()).print(options.json);
    bench::logInfo(
        fmt::format("serving until Ctrl-C; use it with: --backend aie --set aie.device={}", server.address()));
    awaitEndOrInterrupt(options.seconds, [] {});
    return kDone;
}

}  // namespace beambench::cli
