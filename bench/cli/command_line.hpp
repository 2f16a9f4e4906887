#pragma once

#include <CLI/CLI.hpp>

#include "beambench/names.hpp"
#include "bench/cli/commands.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::cli {

/// CLI11's own checks let "nan" through, and print a range of 308 digits.
template <class Number>
CLI::Validator aboveZero(const std::string& wanted) {
    const auto check = [wanted](const std::string& text) {
        return wire::parseNumber<Number>(text).value_or(0) > 0 ? ""
                                                               : "'" + text + "' is not " + wanted + " above 0";
    };
    return {check, ""};
}

/// For Option::transform(): turns a typed name into the one of `names` that it stands for.
template <class Range>
CLI::Validator oneOf(const char* what, const Range& all) {
    const std::vector<std::string> names(all.begin(), all.end());
    const auto spell = [what, names](std::string& text) {
        text = *findNamed(what, text, names);
        return std::string();
    };
    return {spell, "{" + CLI::detail::join(names) + "}"};
}

/// Turns the arguments into Options, and calls the command that they name.
class CommandLine {
public:
    CommandLine();

    /// Returns the exit status.
    int run(int argc, char** argv);

private:
    using Command = std::function<int(const Options&)>;

    /// Makes the place for a command's own arguments, which lives as long as the command line.
    template <class Arguments>
    Arguments& keep() {
        return *static_cast<Arguments*>(arguments_.emplace_back(std::make_shared<Arguments>()).get());
    }

    CLI::App* add(CLI::App* parent, const std::string& name, const std::string& purpose, const Command& command,
                  const std::string& example);
    /// Names the nearest command if the arguments have an unknown one.
    [[nodiscard]] std::string explain(const CLI::ParseError& error) const;
    CLI::App* group(const char* name, const char* purpose);
    /// An option that stands for --set.
    CLI::Option* addShorthand(CLI::App* command, const char* name, const std::string& key);
    CLI::Option* addFills(CLI::App* command, const char* meaning);
    CLI::Option* addSeconds(CLI::App* command, const char* meaning);
    /// Sets Options::events.
    CLI::Option* addCount(CLI::App* command, const char* name, const char* meaning);
    CLI::Option* addOutputFile(CLI::App* command);
    void addOutputFolder(CLI::App* command);
    void addProvenance(CLI::App* command);
    void addChannels(CLI::App* command);
    void addCrateChoice(CLI::App* command);

    // completion.cpp
    /// What may stand for the last word, one in each line.
    [[nodiscard]] std::string complete(std::span<const std::string> words) const;

    // data_arguments.cpp
    void addRunCommands();
    void addFileCommands();
    void addTemplateCommands();
    void addStudyCommands();
    void addEngineCommands();

    // speed_commands.cpp
    void addSpeedCommands();

    // network_commands.cpp
    void addNetworkCommands();

    // vertex_arguments.cpp
    void addVertexCommands();

    // inference_arguments.cpp
    void addInferenceCommands();
    void addModelCommands();

    // bench_arguments.cpp
    void addCrateCommands();
    void addInstrumentCommands();
    void addCommissioningCommands();
    void addCalibrationCommands();
    void addBenchCommands();

    CLI::App app_{"A hardware-in-the-loop test bench for particle physics", "beambench"};
    Options options_;
    std::vector<std::string> shorthands_;
    Command command_;
    std::vector<std::shared_ptr<void>> arguments_;
};

}  // namespace beambench::cli
