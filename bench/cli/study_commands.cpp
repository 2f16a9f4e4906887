// `study`, with the calorimeter's studies. Other workloads add theirs.

#include "bench/cli/command_line.hpp"
#include "bench/workloads/calo/reports.hpp"

namespace beambench::cli {
namespace {

struct StudyArguments {
    std::uint64_t seeds = 1;
    std::vector<double> thresholds{12, 14, 20, 60, 200, 600};
    double gapNs = 2.5;
};

}  // namespace

void CommandLine::addStudyCommands() {
    CLI::App* study = group("study", "Check results against the true values that the emulator or generator knows");
    auto& own = keep<StudyArguments>();

    const auto fitMany = [&own](const Options& options) {
        return reportPrecessionStudy(options.seededSettings(), options.fills.value_or(2000), own.seeds);
    };
    CLI::App* precession =
        add(study, "precession", "Check the precession fits and their errors on simulated hits, without waveforms",
            fitMany, "study precession --seeds 400 --fills 2000");
    addFills(precession, "The number of fills for each seed; 2000 by default");
    precession->add_option("--seeds", own.seeds, "The number of independent samples to fit; 1 by default")
        ->check(CLI::Range(1, 100000));

    const auto scan = [&own](const Options& options) {
        return reportIslandStudy(options.seededSettings(), parseBackend(options.backend), own.thresholds,
                                 options.fills.value_or(40), options.out, options.existing());
    };
    CLI::App* islands =
        add(study, "islands",
            "Compare found with true islands (stretches of samples around pulses) at several thresholds", scan,
            "study islands --thresholds 15,60,300 --out study");
    addFills(islands, "The number of fills to emulate; 40 by default");
    islands->add_option("--thresholds", own.thresholds, "Up to 32 thresholds to try, in ADC counts")
        ->delimiter(',')
        ->expected(1, 32)
        ->capture_default_str();
    addResultFolder(islands, "A folder for a plot of the scan and a table of its numbers");

    const auto fitPulses = [&own](const Options& options) {
        const bench::Settings settings = options.seededSettings();
        db::Database database(options.database);
        return reportPulseStudy(settings, parseBackend(options.backend), options.fills.value_or(10), own.gapNs,
                                database);
    };
    CLI::App* pulses =
        add(study, "pulses", "Measure how accurately pulses and positrons are found with the current calibrations",
            fitPulses, "study pulses --gap-ns 1.5");
    addFills(pulses, "The number of fills for each kind of trial; 10 by default");
    pulses->add_option("--gap-ns", own.gapNs, "The time between the two pulses of a pair, in ns")
        ->check(aboveZero<double>("a number"))
        ->check(CLI::Range(0.0, 50.0))
        ->capture_default_str();

    const auto compare = [](const Options& options) {
        const bench::Settings settings = options.seededSettings();
        db::Database database(options.database);
        return reportCalibrationStudy(settings, database);
    };
    add(study, "calibration",
        "Compare the current calibration constants with the emulator's true ones, and list its defects", compare,
        "study calibration");

    for (CLI::App* command : {precession, islands, pulses}) {
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    }
}

}  // namespace beambench::cli
