// `doctor` and `settings`.

#include "bench/analysis/inspection.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/control/doctor.hpp"
#include "bench/report/doctor_report.hpp"

namespace beambench::cli {
namespace {

int showSettings(const std::string& runFile, const Options& options) {
    std::vector<std::string> assignments;
    if (!runFile.empty()) {
        assignments = bench::assignmentsOfRun(runFile);
    }
    assignments.insert(assignments.end(), options.assignments.begin(), options.assignments.end());
    const bench::Settings settings = bench::loadSettings(options.settingsFile, assignments);
    Report report;
    report.setText(options.json ? db::toJson(bench::listSettings(settings)) + '\n' : bench::toToml(settings));
    return conclude(report, false);
}

}  // namespace

void CommandLine::addBenchCommands() {
    const auto doctor = [](const Options& options) {
        return reportFindings(examine(options.seededSettings(), options.outFolder(), options.database));
    };
    addOutputFolder(add(&app_, "doctor", "Check this computer and the hardware, and say how to mend what is wrong",
                        doctor, "doctor --settings crate.toml"));

    auto& runFile = keep<std::string>();
    add(
        &app_, "settings", "Print every setting with its current value and its meaning, as a settings file",
        [&runFile](const Options& options) { return showSettings(runFile, options); }, "settings > bench.toml")
        ->add_option("--from", runFile, "Print the settings that this run file was taken with")
        ->type_name("FILE");
}

}  // namespace beambench::cli
