#include <fmt/core.h>

#include <array>

#include "beambench/errors.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/control/doctor.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "bench/workloads/calo/speed.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::cli {

int doctor(const Options& options) {
    const bench::Settings settings = options.seededSettings();
    Report report;
    std::string text;
    bool ok = true;
    for (const bench::Finding& finding : bench::examine(settings, options.outFolder(), options.database)) {
        const std::string_view verdict =
            std::array{"ok", "note", "problem"}.at(static_cast<std::size_t>(finding.verdict));
        report.add(finding.subject + "/verdict", verdict).add(finding.subject + "/found", finding.found);
        report.add(finding.subject + "/remedy", finding.remedy);
        text += fmt::format("{:<8}{:<16}{}\n", verdict, finding.subject, finding.found);
        text += finding.remedy.empty() ? "" : fmt::format("{:<24}-> {}\n", "", finding.remedy);
        ok = ok && finding.verdict != bench::Finding::Verdict::Problem;
    }
    report.add("ok", ok).setText(text);
    report.print(options.json);
    return ok ? kDone : kFailed;
}

int showSettings(const Options& options) {
    std::vector<std::string> assignments;
    if (!options.input.empty()) {
        const db::RunReader run(options.input);
        const std::optional<db::RunHeader>& header = run.header();
        if (!header) {
            throw InputError(options.input + ": was not written by beambench, so it has no settings to show");
        }
        assignments = bench::assignmentsOf(header->settings);
    }
    assignments.insert(assignments.end(), options.assignments.begin(), options.assignments.end());
    const bench::Settings settings = bench::loadSettings(options.settingsFile, assignments);
    Report report;
    report.setText(options.json ? db::toJson(bench::listSettings(settings)) + '\n' : bench::toToml(settings));
    report.print(false);
    return kDone;
}

}  // namespace beambench::cli
