#include <CLI/CLI.hpp>

#include <algorithm>

#include "beambench/errors.hpp"
#include "beambench/version.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/log.hpp"
#include "db/export/tables.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::cli {
namespace {

/// CLI11's own checks let "nan" through, and print a range of 308 digits.
template <class Number>
CLI::Validator aboveZero(const std::string& wanted) {
    const auto check = [wanted](const std::string& text) {
        return wire::parseNumber<Number>(text).value_or(0) > 0 ? ""
                                                               : "'" + text + "' is not " + wanted + " above 0";
    };
    return {check, ""};
}

class CommandLine {
public:
    CommandLine() {
        app_.require_subcommand(1);
        app_.fallthrough();
        app_.set_version_flag("--version", kVersion);
        app_.add_flag("--json", options_.json, "Print one JSON object");
        app_.add_flag_callback("--quiet", bench::logOnlyWarnings, "Log only warnings and errors");
        app_.add_option("--settings", options_.settingsFile, "A TOML file of settings")->type_name("FILE");
        app_.add_option("--set", options_.assignments, "Change one setting")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false);
        app_.add_option("--backend", options_.backend, "auto, reference, cpu, cuda or aie")->type_name("NAME");
        app_.add_option("--db", options_.database, "The bench's database")->type_name("FILE");
        addRunCommands();
        addFileCommands();
        addTemplateCommands();
        addStudyCommands();
        addCrateCommands();
        addInstrumentCommands();
        addCommissioningCommands();
        addCalibrationCommands();
        addBenchCommands();
    }

    int run(int argc, char** argv) {
        // Known before parsing, so that a usage error is reported in the form that was asked for.
        const bool json = std::any_of(argv, argv + argc, [](std::string_view word) { return word == "--json"; });
        const auto fail = [&](const std::string& message, int status) {
            bench::logError(message);
            if (json) {
                Report().add("error", message).print(true);
            }
            return status;
        };
        try {
            app_.parse(argc, argv);
            options_.assignments.insert(options_.assignments.end(), shorthands_.begin(), shorthands_.end());
            return command_(options_);
        } catch (const CLI::Success& help) {
            return app_.exit(help);
        } catch (const CLI::ParseError& error) {
            return fail(std::string(error.what()) + "; --help shows the usage", kBadInput);
        } catch (const InputError& error) {
            return fail(error.what(), kBadInput);
        } catch (const std::exception& error) {
            return fail(error.what(), kFailed);
        }
    }

private:
    using Command = int (*)(const Options&);

    CLI::App* add(CLI::App* parent, const char* name, const char* purpose, Command command,
                  const std::string& example) {
        return parent->add_subcommand(name, purpose)
            ->footer(
                "Everywhere: --json, --quiet, --settings FILE, --set KEY=VALUE, --backend NAME, --db "
                "FILE\n\nExample:\n  beambench " +
                example)
            ->callback([this, command] { command_ = command; });
    }

    CLI::App* group(const char* name, const char* purpose) {
        return app_.add_subcommand(name, purpose)->require_subcommand(1);
    }

    /// An option that stands for --set.
    CLI::Option* addShorthand(CLI::App* command, const char* name, const std::string& key) {
        return command->add_option_function<std::string>(
            name, [this, key](const std::string& value) { shorthands_.push_back(key + "=" + value); },
            "Sets " + key);
    }

    CLI::Option* addFills(CLI::App* command, const char* meaning) {
        return command
            ->add_option_function<std::uint64_t>(
                "--fills", [this](std::uint64_t n) { options_.fills = n; }, meaning)
            ->check(aboveZero<std::int64_t>("a whole number"));
    }

    CLI::Option* addSeconds(CLI::App* command, const char* meaning) {
        return command
            ->add_option_function<double>(
                "--seconds", [this](double s) { options_.seconds = s; }, meaning)
            ->check(aboveZero<double>("a number"));
    }

    CLI::Option* addOutputFile(CLI::App* command) {
        CLI::Option* out =
            command->add_option("--out", options_.out, "The file to write")->type_name("FILE")->required();
        command->add_flag("--force", options_.force, "Replace it if it exists");
        return out;
    }

    void addOutputFolder(CLI::App* command) {
        command->add_option("--out", options_.out, "The folder for run files; runs by default")->type_name("DIR");
    }

    void addRunCommands() {
        CLI::App* run = add(&app_, "run", "Take a run, from an emulated crate unless the settings name one",
                            takeRun, "run --fills 120 --out runs");
        addSeconds(run, "Stop the triggers after this long")
            ->excludes(addFills(run, "End after this many muon fills"));
        addOutputFolder(run);
        addShorthand(run, "--seed", "beam.seed")->type_name("INT");
        run->add_option("--crates", "How many crates; this version reads one")
            ->type_name("INT")
            ->check(CLI::IsMember({1}));

        CLI::App* process = add(&app_, "process", "Run the engine on a recording", takeRun,
                                "process wave0.dat --set calo.threshold=25 --out runs");
        process->add_option("FILE", options_.input, ".npy, .amc13, MIDAS with raw banks, or WaveDump")
            ->required()
            ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
        addFills(process, "End after this many fills");
        addOutputFolder(process);
    }

    void addFileCommands() {
        add(&app_, "inspect", "Say what a file holds", inspect, "inspect runs/run00001_00000.mid.lz4")
            ->add_option("FILE", options_.input, "MIDAS, .npy, .amc13 or WaveDump")
            ->required();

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
            ->check(CLI::IsMember(db::exportTableNames()));
        table->add_flag("--single", options_.single, "Only this file, without the subruns after it");
        addOutputFile(table);

        CLI::App* wiggle =
            add(&app_, "fit", "Fit the precession frequency", fit, "fit wiggle.csv --blind 'a phrase' --out fit");
        wiggle
            ->add_option("INPUT", options_.inputs,
                         "Runs, by number or first file; or one CSV with t_us and counts")
            ->required();
        wiggle
            ->add_option_function<std::string>(
                "--blind", [this](const std::string& phrase) { options_.blindingPhrase = phrase; },
                "Hide R behind an offset that the phrase stands for")
            ->type_name("PHRASE");
        wiggle
            ->add_option(
                "--out", options_.out,
                "A folder for plots and tables of the residuals, their spectrum and a scan of start times")
            ->type_name("DIR");
        wiggle->add_flag("--force", options_.force, "Replace those files if they exist");
    }

    void addProvenance(CLI::App* command) {
        command->add_option("--author", options_.provenance.author, "Who made it; your login by default");
        command->add_option("--comment", options_.provenance.comment, "Kept with it");
        command
            ->add_option("--valid-from", options_.provenance.validFrom,
                         "In UTC; by default the start of its data, if any")
            ->type_name("TIME");
        command->add_option("--valid-until", options_.provenance.validUntil, "By default without end")
            ->type_name("TIME");
        addShorthand(command, "--tag", "calib.tag");
    }

    void addChannels(CLI::App* command) {
        command->add_option("--channels", options_.channels, "Only these, from 0, such as 3,17")
            ->delimiter(',')
            ->allow_extra_args(false);
    }

    void addTemplateCommands() {
        CLI::App* templates = group("template", "Store pulse templates in the database");
        CLI::App* learn = add(templates, "learn", "Learn one for each channel, and show the residuals",
                              learnTemplates, "template learn wave0.dat");
        learn->add_option("INPUT", options_.input, "A run, or a recording, which is processed first")->required();
        learn->add_option("--out", options_.out, "The folder for the report and any new run; runs by default")
            ->type_name("DIR");
        addProvenance(learn);

        CLI::App* file = add(templates, "import", "Give the crate's sensors one of g-2's template files",
                             importTemplate, "template import beamtemplate.bin");
        file->add_option("FILE", options_.input)->required();
        file->add_flag("--emulated", options_.emulated, "For the emulator, and not for real hardware");
        addChannels(file);
        addProvenance(file);
    }

    void addStudyCommands() {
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

        CLI::App* pulses =
            add(study, "pulses", "The accuracy of pulses and positrons, with the calibrations in force",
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

    void addCrateCommands() {
        CLI::App* crate = add(group("emulate", "Serve an emulated device"), "crate", "An AMC13 and its WFD5s",
                              emulateCrate, "emulate crate --set emulator.faults=bad_crc@3");
        addShorthand(crate, "--seed", "beam.seed")->type_name("INT");
        addSeconds(crate, "End after this long, and not at Ctrl-C");

        CLI::App* reg = group("reg", "Read and write a board's registers");
        CLI::App* read =
            add(reg, "read", "Read one", readRegister, "reg read firmware.version --slot 3 --address 127.0.0.1");
        CLI::App* write = add(reg, "write", "Write one", writeRegister,
                              "reg write trigger_delay 4 --slot 3 --address 127.0.0.1");
        CLI::App* dump = add(reg, "dump", "Read all", dumpRegisters, "reg dump --address 127.0.0.1");
        for (CLI::App* command : {read, write, dump}) {
            if (command != dump) {
                command
                    ->add_option("REGISTER", options_.registerName, "A name from the address table, or an address")
                    ->required();
            }
            addShorthand(command, "--address", "crate.amc13")->type_name("HOST[:PORT]");
            CLI::Option* slot = command->add_option("--slot", options_.slot, "A WFD5, and not the AMC13")
                                    ->check(CLI::Range(1, 12));
            command
                ->add_option_function<unsigned>(
                    "--channel", [this](unsigned c) { options_.channel = c; }, "A channel chip of that WFD5")
                ->check(CLI::Range(0, 4))
                ->needs(slot);
            command->add_option("--table", options_.addressTable, "An address table in uHAL's XML form")
                ->type_name("FILE");
        }
        write->add_option("VALUE", options_.value, "Decimal, or hexadecimal after 0x")->required();
    }

    void addInstrumentCommands() {
        using enum bench::InstrumentKind;
        for (const auto& [name, purpose, kind] : {std::tuple{"supply", "A bias supply", Supply},
                                                  {"pulser", "A pulse generator", Pulser},
                                                  {"thermometer", "A thermometer", Thermometer}}) {
            CLI::App* served = add(app_.get_subcommand("emulate"), name, purpose, emulateInstrument,
                                   std::string("emulate ") + name + " --crate 127.0.0.1");
            served->preparse_callback(
                [this, kind = kind](std::size_t /*arguments*/) { options_.instrument = kind; });
            addShorthand(served, "--crate", "crate.amc13")
                ->type_name("HOST[:PORT]")
                ->description("An emulated crate that it acts on");
            served
                ->add_option_function<std::uint16_t>(
                    "--port", [this](std::uint16_t port) { options_.port = port; },
                    "0 for any; by default 5025, 5026 or 5027")
                ->excludes(served->add_flag("--serial", options_.serial, "On a pseudo-terminal, and not on TCP"));
            addSeconds(served, "End after this long, and not at Ctrl-C");
        }

        CLI::App* bias = group("bias", "Ramp the sensors' bias supply");
        add(bias, "set", "Ramp to a voltage, and leave it there", setBias, "bias set 67.5")
            ->add_option_function<double>(
                "VOLTS", [this](double volts) { options_.volts = volts; }, "supply.volts by default");
        add(bias, "off", "Ramp down, and switch off", biasOff, "bias off");
        add(bias, "status", "Read the supply", biasStatus, "bias status");

        CLI::App* slow = group("slow", "Voltages, currents and temperatures");
        addSeconds(
            add(slow, "watch", "Poll them into the database, as every run does", watchInstruments, "slow watch"),
            "End after this long, and not at Ctrl-C");
        CLI::App* history = add(slow, "history", "What was read, and the alarms", showHistory,
                                "slow history --since 2026-03-01 --out readings.csv");
        history->add_option("--since", options_.time, "In UTC")->type_name("TIME");
        addOutputFile(history)->required(false);
    }

    void addCommissioningCommands() {
        CLI::App* steps = add(&app_, "procedure", "Commission a crate: a verdict and constants for each channel",
                              procedure, "procedure all --out reports");
        steps->add_option("NAME", options_.input, "all, another shipped procedure, or a file")->required();
        steps->add_option("--out", options_.out, "The folder for the report; runs by default")->type_name("DIR");
        addChannels(steps);
        steps->add_option("--skip", options_.skipped, "Mark these channels as not tested")
            ->delimiter(',')
            ->allow_extra_args(false);
        steps->add_flag("--resume", options_.resume,
                        "Go on with the last one of this name, if it did not reach its end");
        steps->add_flag("--ask", options_.ask, "Prompt the operator even if the crate is emulated");
        steps->add_option("--sign-off", options_.signOff, "Who signs the result off")->type_name("NAME");
        addShorthand(steps, "--seed", "beam.seed")->type_name("INT");
        addProvenance(steps);

        CLI::App* scenarios = add(&app_, "regress", "Run scenario files, and compare with what they expect",
                                  regress, "regress --junit results.xml --require cuda");
        scenarios->add_option("DIR", options_.input, "A folder of scenarios, or one; the shipped ones by default");
        scenarios->add_option("--junit", options_.junit, "Write the outcomes there")->type_name("FILE");
        scenarios
            ->add_option("--baseline", options_.baseline,
                         "Results and speeds to compare with; baseline.csv beside the scenarios by default")
            ->type_name("FILE");
        scenarios->add_flag("--save-baseline", options_.saveBaseline, "Write that instead, if nothing fails");
        scenarios->add_option("--require", options_.required, "A backend whose absence is a failure")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("NAME");
    }

    void addCalibrationCommands() {
        std::vector<std::string> kinds;
        std::ranges::transform(db::kCalibrationKinds, std::back_inserter(kinds),
                               [](const db::CalibrationKind& kind) { return std::string(kind.name); });
        CLI::App* calib = group("calib", "The stored constants");
        CLI::App* list = add(calib, "list", "Every set", listCalibrations, "calib list --kind gain");
        CLI::App* show = add(calib, "show", "The constants of some sets, or those in force", showCalibrations,
                             "calib show --kind gain");
        CLI::App* out =
            add(calib, "export", "The same as CSV", exportCalibrations, "calib export --out constants.csv");
        addOutputFile(out);
        for (CLI::App* command : {list, show, out}) {
            command->add_option("--kind", options_.kind, "Only this")->check(CLI::IsMember(kinds));
            if (command != list) {
                command->add_option("SET", options_.sets, "Their numbers");
                command->add_option("--at", options_.time, "In force at this time in UTC, and not now")
                    ->type_name("TIME");
                addShorthand(command, "--tag", "calib.tag");
            }
        }
        add(calib, "diff", "Compare two sets", compareCalibrations, "calib diff 7 18")
            ->add_option("SET", options_.sets, "Their numbers")
            ->required()
            ->expected(2);
        CLI::App* in = add(calib, "import", "Add the sets of a CSV file", importCalibrations,
                           "calib import gains.csv --comment 'from the test beam'");
        in->add_option("FILE", options_.input, "With the columns kind, part and value")->required();
        in->add_flag("--emulated", options_.emulated, "For the emulator, and not for real hardware");
        addProvenance(in);
    }

    void addBenchCommands() {
        CLI::App* calo = add(group("speed", "Benchmark an engine against its limit"), "calo", "The calorimeter's",
                             speedCalo, "speed calo --backend cpu");
        addFills(calo, "How many different fills to keep in memory; 24 by default")->check(CLI::Range(1, 256));
        addSeconds(calo, "How long to time each case; 2 by default");
        addShorthand(calo, "--seed", "beam.seed")->type_name("INT");

        addOutputFolder(
            add(&app_, "doctor", "Check this machine and the crate", doctor, "doctor --settings crate.toml"));
        add(&app_, "settings", "Print the settings in force, with their meanings", showSettings,
            "settings > bench.toml")
            ->add_option("--from", options_.input, "Those that a run was taken with")
            ->type_name("FILE");
    }

    CLI::App app_{"A hardware-in-the-loop test bench for particle physics", "beambench"};
    Options options_;
    std::vector<std::string> shorthands_;
    Command command_ = nullptr;
};

}  // namespace
}  // namespace beambench::cli

int main(int argc, char** argv) {
    try {
        return beambench::cli::CommandLine().run(argc, argv);
    } catch (const std::exception& error) {
        beambench::bench::logError(error.what());
        return beambench::cli::kFailed;
    }
}
