// `inspect`, `simulate`, `export` and `fit`.

#include "bench/analysis/inspection.hpp"
#include "bench/analysis/precession_fit.hpp"
#include "bench/analysis/run_export.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/emulation/simulated_file.hpp"

namespace beambench::cli {

void CommandLine::addFileCommands() {
    auto& file = keep<std::string>();
    const auto inspect = [&file](const Options& options) {
        return inspectFile(file, options.settings().calo,
                           options.json ? bench::BankNames::All : bench::BankNames::OnlyIfFew);
    };
    CLI::App* content =
        add(&app_, "inspect", "Describe what a data file or an ONNX model holds", inspect, "inspect wave0.dat");
    content
        ->add_option("FILE", file, "Any MIDAS file, a file of LHE events, or a recording that `process` can read")
        ->required();
    addShorthand(content, "--record-samples", "calo.record_samples")->type_name("INT");

    const auto simulate = [](const Options& options) {
        return simulateToFile(options.out, options.existing(), options.seededSettings(),
                              options.fills.value_or(1));
    };
    CLI::App* fills =
        add(&app_, "simulate",
            "Write emulated fills to an .amc13 or .npy file, or a histogram of their hits to a .csv file",
            simulate, "simulate --fills 2 --seed 7 --out fills.npy");
    addFills(fills, "The number of fills to write; 1 by default");
    addShorthand(fills, "--seed", "beam.seed")->type_name("INT");
    addOutputFile(fills);
}

void CommandLine::addExportCommand() {
    auto& request = keep<bench::ExportRequest>();
    const auto write = [&request](const Options& options) {
        request.out = options.out;
        request.existing = options.existing();
        return exportRun(request, options.settings(), options.database);
    };
    CLI::App* command =
        add(&app_, "export", "Write a run as HDF5 or as a ROOT file, or one of its tables as CSV", write,
            "export 1 --out run1.h5\n  beambench export 1 --out run1.root\n  beambench export 1 --table pulses "
            "--out pulses.csv");
    command->add_option("RUN", request.run, "A run's number, or its first file")->required();
    command
        ->add_option("--table", request.table,
                     "The only table to write, such as peaks or islands; a wrong name lists the run's tables")
        ->type_name("NAME");
    command->add_flag("--single", request.single,
                      "Export only the named file, and not the run's later files (subruns)");
    command
        ->add_option("--bank-set", request.bankSet,
                     "In a file of g-2 with several sets of banks, export the set whose names start with this "
                     "character, such as T")
        ->type_name("PREFIX");
    addOutputFile(command);
}

void CommandLine::addFitCommand() {
    auto& request = keep<bench::FitRequest>();
    const auto fit = [&request](const Options& options) {
        request.out = options.out;
        request.existing = options.existing();
        return fitPrecession(request, options.settings(), options.database);
    };
    CLI::App* command = add(&app_, "fit", "Fit the frequency of the muons' spin precession", fit,
                            "fit wiggle.csv --blind 'a phrase' --out fit");
    command
        ->add_option(
            "INPUT", request.inputs,
            "Runs, each by its number or first file; or one CSV histogram with the columns t_us and counts")
        ->required();
    addOptional(command, "--blind", request.blindingPhrase,
                "Hide the fitted frequency R behind a secret offset that is worked out from this phrase")
        ->type_name("PHRASE");
    addResultFolder(
        command,
        "A folder for plots and tables: the residuals, their spectrum, and a scan of the fit's start time");
}

}  // namespace beambench::cli
