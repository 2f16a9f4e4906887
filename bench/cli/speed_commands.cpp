// `speed`, with a command for each registered workload.

#include "bench/cli/command_line.hpp"
#include "bench/report/python_parts.hpp"
#include "bench/workloads/registry/workload.hpp"

namespace beambench::cli {
namespace {

constexpr const char* kHowLong = "How long to time each case, in seconds; 2 by default";

/// Adds an option of any kind but Setting, whose value goes into the request.
void addSpeedOption(CLI::App* command, const bench::SpeedOption& own, bench::SpeedRequest& request) {
    const auto store = [&request, name = own.name](const std::string& value) { request.options[name] = value; };
    if (own.kind == bench::SpeedOption::Kind::Flag) {
        command->add_flag_callback(own.name, [store] { store(""); }, own.help);
        return;
    }
    CLI::Option* option = command->add_option_function<std::string>(own.name, store, own.help);
    if (own.kind == bench::SpeedOption::Kind::Count) {
        option->check(aboveZero<std::int64_t>("a whole number"))->type_name("UINT");
    }
    if (!own.valueName.empty()) {
        option->type_name(own.valueName);
    }
}

}  // namespace

void CommandLine::addSpeedCommands() {
    CLI::App* speed = group("speed", "Measure how fast a workload runs, and check its results");
    auto& request = keep<bench::SpeedRequest>();
    for (const bench::Workload& workload : bench::allWorkloads()) {
        const auto measure = [&request, &workload](const Options& options) {
            request.settings = options.standardSettings();
            request.backend = parseBackend(options.backend);
            request.seconds = options.seconds.value_or(request.seconds);
            return measureSpeed(workload, request);
        };
        const std::string& example = workload.speed.example;
        CLI::App* command = add(speed, workload.name, workload.summary, measure,
                                "speed " + workload.name + (example.empty() ? "" : " " + example));
        addSeconds(command, kHowLong);
        addShorthand(command, "--seed", "beam.seed")->type_name("INT");
        for (const bench::SpeedOption& option : workload.speed.options) {
            if (option.kind == bench::SpeedOption::Kind::Setting) {
                addShorthand(command, option.name.c_str(), option.help)->type_name(option.valueName);
            } else {
                addSpeedOption(command, option, request);
            }
        }
    }
    const auto inPython = [](const Options& options) {
        return bench::pythonParts({"timing the Python package", "numpy"})
            .measureSpeed(options.seconds.value_or(bench::SpeedRequest().seconds), parseBackend(options.backend));
    };
    addSeconds(add(speed, "python", "The Python package's engines, beside the same engines called from C++",
                   inPython, "speed python"),
               kHowLong);
}

}  // namespace beambench::cli
