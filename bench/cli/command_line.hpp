#pragma once

#include <CLI/CLI.hpp>

#include "beambench/names.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::cli {

/// Checks that a value is a number above 0. CLI11's own check lets "nan" through, and prints a range of 308
/// digits.
template <class Number>
CLI::Validator aboveZero(const std::string& wanted) {
    const auto check = [wanted](const std::string& text) {
        return wire::parseNumber<Number>(text).value_or(0) > 0 ? ""
                                                               : "'" + text + "' is not " + wanted + " above 0";
    };
    return {check, ""};
}

/// For Option::transform(): turns a typed name, in any letter case, into the one of `all` that it matches.
template <class Range>
CLI::Validator oneOf(const char* what, const Range& all) {
    const std::vector<std::string> names(all.begin(), all.end());
    const auto spell = [what, names](std::string& text) {
        text = *findNamed(what, text, names);
        return std::string();
    };
    return {spell, "{" + CLI::detail::join(names) + "}"};
}

/// The help of --seconds for a command that serves or watches.
inline constexpr const char* kEndsByItself = "End after this many seconds; by default it goes on until Ctrl-C";

/// Adds an option whose value stays empty unless the user gives it.
template <class Value>
CLI::Option* addOptional(CLI::App* command, const char* name, std::optional<Value>& value, const char* help) {
    return command->add_option_function<Value>(name, [&value](const Value& given) { value = given; }, help);
}

/// A command that reports, and leaves the printing and the exit status to the command line.
using ReportingCommand = std::function<Report(const Options&)>;

/// Makes a command of work that needs only the bench's database.
[[nodiscard]] ReportingCommand onDatabase(std::function<Report(db::Database&)> work);

/// Parses the program's arguments, and calls the command that they name.
class CommandLine {
public:
    CommandLine();

    /// Returns the exit status.
    int run(int argc, char** argv);

private:
    /// A command that prints for itself, and returns the exit status.
    using Command = std::function<int(const Options&)>;

    /// Makes a place for a command's own arguments, which lives as long as the command line.
    template <class Arguments>
    Arguments& keep() {
        return *static_cast<Arguments*>(arguments_.emplace_back(std::make_shared<Arguments>()).get());
    }

    CLI::App* add(CLI::App* parent, const std::string& name, const std::string& purpose, const Command& command,
                  const std::string& example);
    CLI::App* add(CLI::App* parent, const std::string& name, const std::string& purpose,
                  const ReportingCommand& command, const std::string& example);
    /// Adds a command that only holds other commands, such as `calib`.
    CLI::App* group(const char* name, const char* purpose);
    /// The error's message or, if the arguments have an unknown command, one that names the nearest command.
    [[nodiscard]] std::string explain(const CLI::ParseError& error) const;

    /// Adds an option that is short for --set KEY=VALUE. Its help is the setting's.
    CLI::Option* addShorthand(CLI::App* command, const char* name, const std::string& key);
    CLI::Option* addFills(CLI::App* command, const char* help);
    CLI::Option* addSeconds(CLI::App* command, const char* help);
    /// Adds an option that takes a whole number above 0.
    static CLI::Option* addCount(CLI::App* command, const char* name, std::optional<std::uint64_t>& count,
                                 const char* help);

    /// Adds --out FILE and --force, and returns the first.
    CLI::Option* addOutputFile(CLI::App* command);
    /// Adds --out DIR and --force, and returns the first.
    CLI::Option* addResultFolder(CLI::App* command, const char* help);
    /// Adds --out DIR for run files.
    void addOutputFolder(CLI::App* command);
    /// Adds --out FILE, which may be left out, --force and --log.
    void addHistogramFile(CLI::App* command, bool& logarithmic);
    void addProvenance(CLI::App* command, bench::Provenance& provenance);
    static void addEmulated(CLI::App* command, bool& emulated);
    static void addChannels(CLI::App* command, std::vector<std::uint32_t>& channels);
    void addCrateChoice(CLI::App* command);

    /// For a shell's completion: the words that the last one may become, one in each line.
    [[nodiscard]] std::string complete(std::span<const std::string> words) const;

    // Each of these is defined in the file of its commands.
    void addRunCommands();
    void addNetworkCommands();
    void addFileCommands();
    void addExportCommand();
    void addHistogramCommand();
    void addEnergyScaleCommand(CLI::App* calib);
    void addFitCommand();
    void addTemplateCommands();
    void addStudyCommands();
    void addAmplitudeCommands();
    void addSpeedCommands();
    void addInferenceCommands();
    void addModelCommands();
    void addVertexCommands();
    void addCrateCommands();
    void addEmulatedInstrumentCommands();
    void addVck190Command();
    void addBiasCommands();
    void addStageCommands();
    void addSlowControlCommands();
    void addProcedureCommand();
    void addRegressCommand();
    void addCalibrationCommands();
    void addCatalogueCommands();
    void addCopyCommands(CLI::App* runs);
    void addLogCommands();
    void addMaskCommands();
    void addBenchCommands();

    CLI::App app_{"A hardware-in-the-loop test bench for particle physics", "beambench"};
    Options options_;
    std::vector<std::shared_ptr<void>> arguments_;
    std::vector<std::string> shorthands_;
    Command command_;
};

}  // namespace beambench::cli
