// `me`, `phase-space`, `helicities` and `emulate vck190`.

#include <fmt/core.h>

#include "bench/cli/command_line.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/workloads/amplitude/aie_engine.hpp"
#include "bench/workloads/amplitude/helicities.hpp"
#include "bench/workloads/amplitude/reports.hpp"
#include "drivers/vck190/link.hpp"

namespace beambench::cli {
namespace {

struct AmplitudeArguments {
    std::string input;
    std::optional<std::uint64_t> events;
};

int matrixElements(const std::string& input, const Options& options) {
    std::optional<Report> report = bench::writeMatrixElements(input, options.out, options.existing(),
                                                              options.settings(), parseBackend(options.backend));
    if (!report) {
        return kDone;
    }
    if (!options.json) {
        report->erase("warnings");  // people have seen them in the log
    }
    return conclude(*report, options.json);
}

Report writePoints(std::uint64_t events, const Options& options) {
    const bench::Settings settings = options.seededSettings();
    return bench::writePhaseSpace(options.out, options.existing(),
                                  settings.sections.get<bench::MatrixElementSettings>(), settings.seed, events);
}

Report measureHelicities(std::uint64_t events, const Options& options) {
    const bench::Settings settings = options.seededSettings();
    return bench::reportHelicities(settings.sections.get<bench::MatrixElementSettings>(), settings.seed, events);
}

int emulateVck190(std::uint16_t port, const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.settings();
    vck190::EmulatedArray array(bench::arraySetupOf(settings.sections.get<bench::AieSettings>()));
    const vck190::LinkServer server(array, settings.emulator.host, port);
    Report().add("address", server.address()).print(options.json);
    bench::logInfo(
        fmt::format("serving until Ctrl-C; use it with: --backend aie --set aie.device={}", server.address()));
    awaitEndOrInterrupt(options.seconds, [] {});
    return kDone;
}

}  // namespace

void CommandLine::addAmplitudeCommands() {
    auto& own = keep<AmplitudeArguments>();
    CLI::App* file = add(
        &app_, "me", "Compute matrix elements of g g -> t t~ with up to three more gluons",
        [&own](const Options& options) { return matrixElements(own.input, options); },
        "me events.lhe.gz --out me2.csv");
    file->add_option("FILE", own.input,
                     "Momenta as CSV, or events in the Les Houches format (LHE); either may be compressed")
        ->required();
    addOutputFile(file);

    CLI::App* points = add(
        &app_, "phase-space", "Generate random events, as a CSV file that `me` can read",
        [&own](const Options& options) { return writePoints(own.events.value_or(1000), options); },
        "phase-space --events 1000 --process gg_ttgg --set me.sqrt_s=2000 --out points.csv");
    addOutputFile(points);

    CLI::App* helicities = add(
        &app_, "helicities", "Measure how much each combination of helicities adds to the matrix element",
        [&own](const Options& options) { return measureHelicities(own.events.value_or(1000), options); },
        "helicities --process gg_ttg --events 10000");

    for (CLI::App* command : {points, helicities}) {
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
        addCount(command, "--events", own.events, "The number of events; 1000 by default");
    }
    for (CLI::App* command : {file, points, helicities}) {
        addShorthand(command, "--process", "me.process")->type_name("gg_tt|gg_ttg|gg_ttgg|gg_ttggg");
        addShorthand(command, "--top-mass", "me.top_mass")->type_name("GEV");
    }
    for (CLI::App* command : {file, helicities}) {
        addShorthand(command, "--top-width", "me.top_width")->type_name("GEV");
    }
    addShorthand(file, "--precision", "me.precision")->type_name("f32|f64");
    addShorthand(file, "--threads", "me.threads")->type_name("INT");
}

void CommandLine::addVck190Command() {
    auto& port = keep<std::optional<std::uint16_t>>();
    CLI::App* board = add(
        app_.get_subcommand("emulate"), "vck190", "Emulate a VCK190 board and its TCP server",
        [&port](const Options& options) { return emulateVck190(port.value_or(vck190::kLinkPort), options); },
        "emulate vck190 --set aie.faults=reorder");
    addOptional(board, "--port", port, "The TCP port to serve on, or 0 for any free one; 5190 by default");
    addSeconds(board, kEndsByItself);
}

}  // namespace beambench::cli
