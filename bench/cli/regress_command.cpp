#include <fmt/core.h>

#include "bench/cli/command_line.hpp"
#include "bench/regress/suite.hpp"
#include "bench/support/log.hpp"

namespace beambench::cli {
namespace {

struct RegressArguments {
    std::string place;
    std::string junit;
    std::string baseline;
    bool saveBaseline = false;
    std::vector<std::string> required;
};

Report regress(const RegressArguments& own, const Options& options) {
    if (!options.settingsFile.empty()) {
        bench::logWarning(fmt::format("scenarios have their own settings, so {} is not used; --set changes them",
                                      options.settingsFile));
    }
    bench::logOnlyWarnings();
    return reportSuite(bench::runSuite({.place = own.place,
                                        .assignments = options.assignments,
                                        .backend = options.backend,
                                        .required = own.required,
                                        .baseline = own.baseline,
                                        .saveBaseline = own.saveBaseline,
                                        .junit = own.junit,
                                        .database = options.database}));
}

}  // namespace

void CommandLine::addRegressCommand() {
    auto& own = keep<RegressArguments>();
    CLI::App* command = add(
        &app_, "regress",
        "Run regression tests from scenario files, and compare with the results that they expect",
        [&own](const Options& options) { return regress(own, options); },
        "regress --junit results.xml --require cuda");
    command->add_option("DIR", own.place,
                        "A folder of scenarios, with its subfolders, or one scenario file; those that come with "
                        "beambench by default");
    command
        ->add_option(
            "--junit", own.junit,
            "Write the outcomes to this JUnit XML file. An existing file is replaced only if it is JUnit or empty")
        ->type_name("FILE");
    command
        ->add_option(
            "--baseline", own.baseline,
            "A file of earlier results and speeds to compare with; baseline.csv beside the scenarios by default")
        ->type_name("FILE");
    command->add_flag("--save-baseline", own.saveBaseline,
                      "Save the results as the new baseline instead of comparing with it, if no scenario fails");
    command->add_option("--require", own.required, "Fail instead of skipping scenarios if this backend is missing")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME");
}

}  // namespace beambench::cli
