#include "bench/cli/command_line.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "beambench/version.hpp"
#include "bench/cli/program.hpp"
#include "bench/settings/schema.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/support/progress_line.hpp"
#include "bench/support/python.hpp"
#include "bench/support/user_files.hpp"

namespace beambench::cli {

namespace {

template <bool Json>
void sayInterrupted() {
    constexpr std::string_view kMessage = "the command was interrupted before its end";
    if (Json && !Report::wasPrinted()) {
        Report().add("error", kMessage).add("interrupted", true).print(true);
    }
    bench::logError(kMessage);
}

/// Returns the exit status: a command has failed if its report could not be written, as on a full disk.
int afterFlushing(int status) {
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) {
        return status;
    }
    bench::logError("the report could not be written to standard output");
    return std::max(status, kFailed);
}

/// The help line of a setting, after a full stop; empty if there is no such setting.
std::string helpOfSetting(const std::string& key) {
    static bench::Settings usual;
    static const std::vector<bench::Field> fields = fieldsOf(usual);
    const auto field = std::ranges::find(fields, key, &bench::Field::key);
    return field == fields.end() ? "" : fmt::format(". {}", field->meaning);
}

}  // namespace

ReportingCommand onDatabase(std::function<Report(db::Database&)> work) {
    return [work = std::move(work)](const Options& options) {
        db::Database database(options.database);
        return work(database);
    };
}

CommandLine::CommandLine() {
    app_.require_subcommand(1);
    app_.fallthrough();
    app_.ignore_case();
    app_.set_version_flag("--version", kVersion);
    app_.add_flag("--json", options_.json, "Print the result as one JSON object, for scripts");
    app_.add_flag_callback(
        "--quiet",
        [] {
            bench::logOnlyWarnings();
            db::watchProgress(nullptr);
        },
        "Show only warnings and errors");
    app_.add_option("--settings", options_.settingsFile,
                    "A TOML file of settings; by default ~/.config/beambench/settings.toml, if it exists")
        ->type_name("FILE");
    app_.add_option("--set", options_.assignments, "Change one setting; `beambench settings` lists them all")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    app_.add_option("--backend", options_.backend,
                    "What to compute on: auto (the best there is), reference (plain C++), cpu, cuda (a GPU) or "
                    "aie (a VCK190)")
        ->type_name("NAME");
    app_.add_option("--db", options_.database,
                    "The bench's SQLite database; ~/.local/share/beambench/bench.sqlite by default")
        ->type_name("FILE");
    app_.footer(
        "Each command has its own --help.\n\nExample:\n  beambench run --fills 120\n  beambench procedure all");
    addRunCommands();
    addNetworkCommands();
    addFileCommands();
    addExportCommand();
    addHistogramCommand();
    addFitCommand();
    addTemplateCommands();
    addStudyCommands();
    addAmplitudeCommands();
    addSpeedCommands();
    addInferenceCommands();
    addModelCommands();
    addVertexCommands();
    addCrateCommands();
    addEmulatedInstrumentCommands();
    addVck190Command();
    addBiasCommands();
    addStageCommands();
    addSlowControlCommands();
    addProcedureCommand();
    addRegressCommand();
    addCalibrationCommands();
    addCatalogueCommands();
    addLogCommands();
    addMaskCommands();
    addBenchCommands();
}

int CommandLine::run(int argc, char** argv) {
    // --json is looked for before parsing, so that a usage error is reported in the form that was asked for.
    const bool json = std::any_of(argv, argv + argc, [](std::string_view word) { return word == "--json"; });
    const auto fail = [&](const std::string& message, int status) {
        bench::logError(message);
        if (json) {
            Report().add("error", message).print(true);
        }
        return status;
    };
    try {
        if (argc > 1 && std::string_view(argv[1]) == "--complete") {
            std::fputs(complete(std::vector<std::string>(argv + 2, argv + argc)).c_str(), stdout);
            return kDone;
        }
        bench::showProgress();
        bench::leaveAtInterrupt(json ? sayInterrupted<true> : sayInterrupted<false>);
        app_.parse(argc, argv);
        if (const std::string usual = bench::settingsFileFor({});
            options_.settingsFile.empty() && !usual.empty()) {
            bench::logInfo("using the settings file " + usual);
            options_.settingsFile = usual;
        }
        options_.assignments.insert(options_.assignments.end(), shorthands_.begin(), shorthands_.end());
        const int status = command_(options_);
        // The work is done, so a signal must no longer change its outcome.
        [[maybe_unused]] static const auto* const volatile untilExit = new bench::Uninterruptible;
        return status;
    } catch (const CLI::Success& help) {
        return app_.exit(help);
    } catch (const CLI::ParseError& error) {
        return fail(explain(error) + "; --help shows the usage", kBadInput);
    } catch (const bench::NeedsPython& missing) {
        continueInPython(missing.need, std::vector<std::string>(argv + 1, argv + argc));
        return fail(missing.what(), kBadInput);
    } catch (const InputError& error) {
        return fail(error.what(), kBadInput);
    } catch (const std::exception& error) {
        return fail(error.what(), kFailed);
    }
}

std::string CommandLine::explain(const CLI::ParseError& error) const {
    const CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) {
        command = command->get_subcommands().front();
    }
    const std::vector<std::string> unknown = app_.remaining(true);
    if (command->get_require_subcommand_min() == 0 || unknown.empty() || unknown.front().starts_with('-')) {
        return error.what();
    }
    std::vector<std::string> names;
    std::ranges::transform(command->get_subcommands({}), std::back_inserter(names), &CLI::App::get_name);
    return describeUnknownName("command", unknown.front(), names);
}

CLI::App* CommandLine::add(CLI::App* parent, const std::string& name, const std::string& purpose,
                           const Command& command, const std::string& example) {
    if (parent != &app_) {
        parent->footer(parent->get_footer() + "\n  beambench " + example);
    }
    return parent->add_subcommand(name, purpose)
        ->footer(
            "Options of every command: --json, --quiet, --settings FILE, --set KEY=VALUE, --backend NAME, --db "
            "FILE\n\nExample:\n  beambench " +
            example)
        ->callback([this, command] { command_ = command; });
}

CLI::App* CommandLine::add(CLI::App* parent, const std::string& name, const std::string& purpose,
                           const ReportingCommand& command, const std::string& example) {
    const Command printing = [command](const Options& options) {
        return conclude(command(options), options.json);
    };
    return add(parent, name, purpose, printing, example);
}

CLI::App* CommandLine::group(const char* name, const char* purpose) {
    return app_.add_subcommand(name, purpose)->require_subcommand(1)->footer("Example:");
}

CLI::Option* CommandLine::addShorthand(CLI::App* command, const char* name, const std::string& key) {
    return command->add_option_function<std::string>(
        name, [this, key](const std::string& value) { shorthands_.push_back(key + "=" + value); },
        "Sets " + key + helpOfSetting(key));
}

CLI::Option* CommandLine::addFills(CLI::App* command, const char* help) {
    return addCount(command, "--fills", options_.fills, help);
}

CLI::Option* CommandLine::addSeconds(CLI::App* command, const char* help) {
    return addOptional(command, "--seconds", options_.seconds, help)->check(aboveZero<double>("a number"));
}

CLI::Option* CommandLine::addCount(CLI::App* command, const char* name, std::optional<std::uint64_t>& count,
                                   const char* help) {
    return addOptional(command, name, count, help)->check(aboveZero<std::int64_t>("a whole number"));
}

CLI::Option* CommandLine::addOutputFile(CLI::App* command) {
    CLI::Option* out =
        command->add_option("--out", options_.out, "The file to write")->type_name("FILE")->required();
    command->add_flag("--force", options_.force, "Replace the --out file if it exists");
    return out;
}

CLI::Option* CommandLine::addResultFolder(CLI::App* command, const char* help) {
    CLI::Option* out = command->add_option("--out", options_.out, help)->type_name("DIR");
    command->add_flag("--force", options_.force, "Replace files of the same names in the --out folder");
    return out;
}

void CommandLine::addOutputFolder(CLI::App* command) {
    command
        ->add_option("--out", options_.out, "The folder for run files; ~/.local/share/beambench/runs by default")
        ->type_name("DIR");
}

void CommandLine::addProvenance(CLI::App* command, bench::Provenance& provenance) {
    command->add_option("--author", provenance.author, "The author's name to store; your login name by default");
    command->add_option("--comment", provenance.comment, "A comment to store with the result");
    command
        ->add_option("--valid-from", provenance.validFrom,
                     "Apply the result to data from this date or time on, in UTC; by default from the start of "
                     "its own data, if it has any")
        ->type_name("TIME");
    command
        ->add_option("--valid-until", provenance.validUntil,
                     "Apply the result only to data before this date or time, in UTC; by default there is no end")
        ->type_name("TIME");
    addShorthand(command, "--tag", "calib.tag");
}

void CommandLine::addEmulated(CLI::App* command, bool& emulated) {
    command->add_flag("--emulated", emulated,
                      "Store this for use with emulated hardware, and not with real hardware");
}

void CommandLine::addCrateChoice(CLI::App* command) {
    addOptional(command, "--crate", options_.crate, "Use only the crate with this number, and not all crates")
        ->type_name("INT");
}

void CommandLine::addChannels(CLI::App* command, std::vector<std::uint32_t>& channels) {
    command->add_option("--channels", channels, "Use only these channels, counted from 0, such as 3,17")
        ->delimiter(',')
        ->allow_extra_args(false);
}

int runCommand(int argc, char** argv) {
    // Each crate takes dozens of sockets, and the usual limit of 1024 open files is only a default.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &files);
    }
    try {
        return afterFlushing(CommandLine().run(argc, argv));
    } catch (const std::exception& error) {
        bench::logError(error.what());
        return kFailed;
    }
}

}  // namespace beambench::cli
