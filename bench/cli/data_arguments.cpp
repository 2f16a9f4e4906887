// The arguments of the commands that take, read and compute data.

#include "bench/cli/command_line.hpp"
#include "db/export/tables.hpp"

namespace beambench::cli {

void CommandLine::addRunCommands() {
    CLI::App* run = add(&app_, "run", "Take a run, from an emulated crate unless the settings name one", takeRun,
                        "run --fills 120 --out runs");
    addSeconds(run, "Stop the triggers after this long")
        ->excludes(addFills(run, "End after this many muon fills"));
    addOutputFolder(run);
    addShorthand(run, "--seed", "beam.seed")->type_name("INT");
    addShorthand(run, "--crates", "experiment.crates")->type_name("INT");
    run->add_flag_callback(
        "--serve", [this] { shorthands_.emplace_back("network.serve=on"); },
        "Let windows attach, at network.address");
    addShorthand(run, "--http", "network.http")->type_name("HOST:PORT");

    CLI::App* process = add(&app_, "process", "Run the engine on recordings, each as a run", processFiles,
                            "process wave0.dat --set calo.threshold=25 --out runs");
    process
        ->add_option(
            "FILE", options_.inputs,
            ".npy, .amc13, MIDAS with raw banks, WaveDump, WaveDump2, CoMPASS, DRS4, or an oscilloscope's CSV")
        ->required()
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
    addFills(process, "End after this many fills");
    addOutputFolder(process);
    addShorthand(process, "--record-samples", "calo.record_samples")->type_name("INT");
}

void CommandLine::addFileCommands() {
    CLI::App* content = add(&app_, "inspect", "Say what a file holds", inspect, "inspect wave0.dat");
    content->add_option("FILE", options_.input, "Any MIDAS file, LHE events, or a recording that `process` reads")
        ->required();
    addShorthand(content, "--record-samples", "calo.record_samples")->type_name("INT");

    CLI::App* fills =
        add(&app_, "simulate", "Write the emulator's fills as .amc13 or .npy, or its hits as a .csv histogram",
            simulate, "simulate --fills 2 --seed 7 --out fills.npy");
    addFills(fills, "How many; 1 by default");
    addShorthand(fills, "--seed", "beam.seed")->type_name("INT");
    addOutputFile(fills);

    CLI::App* table = add(&app_, "export", "Write a run as HDF5, or one of its tables as CSV", exportRun,
                          "export 1 --out run1.h5\n  beambench export 1 --table pulses --out pulses.csv");
    table->add_option("RUN", options_.input, "A run's number, or its first file")->required();
    table->add_option("--table", options_.table, "Which table, for CSV")
        ->transform(oneOf("table", db::exportTableNames()));
    table->add_flag("--single", options_.single, "Only this file, without the subruns after it");
    addOutputFile(table);

    CLI::App* wiggle =
        add(&app_, "fit", "Fit the precession frequency", fit, "fit wiggle.csv --blind 'a phrase' --out fit");
    wiggle->add_option("INPUT", options_.inputs, "Runs, by number or first file; or one CSV with t_us and counts")
        ->required();
    wiggle
        ->add_option_function<std::string>(
            "--blind", [this](const std::string& phrase) { options_.blindingPhrase = phrase; },
            "Hide R behind an offset that the phrase stands for")
        ->type_name("PHRASE");
    wiggle
        ->add_option("--out", options_.out,
                     "A folder for plots and tables of the residuals, their spectrum and a scan of start times")
        ->type_name("DIR");
    wiggle->add_flag("--force", options_.force, "Replace those files if they exist");
}

void CommandLine::addTemplateCommands() {
    CLI::App* templates = group("template", "Store pulse templates in the database");
    CLI::App* learn = add(templates, "learn", "Learn one for each channel, and show the residuals", learnTemplates,
                          "template learn wave0.dat");
    learn->add_option("INPUT", options_.input, "A run, or a recording, which is processed first")->required();
    learn
        ->add_option("--out", options_.out,
                     "The folder for the report and any new run; that of the runs by default")
        ->type_name("DIR");
    addCrateChoice(learn);
    addProvenance(learn);

    CLI::App* file = add(templates, "import", "Give the crate's sensors one of g-2's template files",
                         importTemplate, "template import beamtemplate.bin");
    file->add_option("FILE", options_.input)->required();
    file->add_flag("--emulated", options_.emulated, "For the emulator, and not for real hardware");
    addChannels(file);
    addCrateChoice(file);
    addProvenance(file);
}

void CommandLine::addStudyCommands() {
    CLI::App* study = group("study", "Check the reconstruction against the emulator's truth");
    CLI::App* precession = add(study, "precession", "Both methods' pulls, from hits without waveforms",
                               studyPrecession, "study precession --seeds 400 --fills 2000");
    addFills(precession, "For each seed; 2000 by default");
    precession->add_option("--seeds", options_.seeds, "How many; 1 by default")->check(CLI::Range(1, 100000));

    CLI::App* islands = add(study, "islands", "True against found islands, over a scan of thresholds",
                            studyIslands, "study islands --thresholds 15,60,300 --out study");
    addFills(islands, "How many; 40 by default");
    islands->add_option("--thresholds", options_.thresholds, "Up to 32, in ADC counts")
        ->delimiter(',')
        ->expected(1, 32)
        ->capture_default_str();
    islands->add_option("--out", options_.out, "A folder for the figure and its numbers")->type_name("DIR");
    islands->add_flag("--force", options_.force, "Replace those files if they exist");

    CLI::App* pulses = add(study, "pulses", "The accuracy of pulses and positrons, with the calibrations in force",
                           studyPulses, "study pulses --gap-ns 1.5");
    addFills(pulses, "Of each kind; 10 by default");
    pulses->add_option("--gap-ns", options_.gapNs, "Between the pulses of a pair")
        ->check(aboveZero<double>("a number"))
        ->check(CLI::Range(0.0, 50.0))
        ->capture_default_str();
    add(study, "calibration", "The constants in force against the emulator's hidden ones, and its defects",
        studyCalibration, "study calibration");
    for (CLI::App* command : {precession, islands, pulses}) {
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
    }
}

void CommandLine::addEngineCommands() {
    CLI::App* file = add(&app_, "me", "Matrix elements of g g -> t t~ with up to two gluons", matrixElements,
                         "me events.lhe.gz --out me2.csv");
    file->add_option("FILE", options_.input, "Points as CSV, or LHE events; either may be compressed")->required();
    addOutputFile(file);

    CLI::App* points = add(&app_, "phase-space", "Write seeded points that `me` reads", writePhaseSpace,
                           "phase-space --events 1000 --process gg_ttgg --set me.sqrt_s=2000 --out points.csv");
    addOutputFile(points);

    addShorthand(points, "--seed", "beam.seed")->type_name("INT");
    addCount(points, "--events", "How many; 1000 by default");
    for (CLI::App* command : {file, points}) {
        addShorthand(command, "--process", "me.process")->type_name("gg_tt|gg_ttg|gg_ttgg");
        addShorthand(command, "--top-mass", "me.top_mass")->type_name("GEV");
        if (command != points) {
            addShorthand(command, "--top-width", "me.top_width")->type_name("GEV");
            addShorthand(command, "--precision", "me.precision")->type_name("f32|f64");
            addShorthand(command, "--threads", "me.threads")->type_name("INT");
        }
    }
}

}  // namespace beambench::cli
