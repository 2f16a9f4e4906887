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

int speedCalo(const Options& options) {
    constexpr std::uint64_t kUsualFills = 24;
    constexpr double kUsualSeconds = 2;
    const bench::Settings settings = options.standardSettings();
    const std::uint64_t fills = options.fills.value_or(kUsualFills);
    const bench::CaloSpeed speed = bench::measureCalo(settings, parseBackend(options.backend), fills,
                                                      options.seconds.value_or(kUsualSeconds));

    Report report;
    report.add("backend", backendName(speed.backend)).add("device", speed.device).add("fills", fills);
    report.add("channels", speed.channels)
        .add("samples", settings.crate.samples)
        .add("fill_bytes", speed.fillBytes);
    report.add("islands_per_fill", speed.islandsPerFill).add("results_match", speed.mismatch.empty());
    const auto addRates = [&](const std::string& prefix, bench::Rates rates) {
        report.add(prefix + "items_per_s", rates.engine).add(prefix + "ms_per_fill", 1000 / rates.engine);
        report.add(prefix + "limit_items_per_s", rates.limit)
            .add(prefix + "share_of_limit", rates.engine / rates.limit);
    };
    addRates("", speed.resident);
    if (speed.withFit) {
        report.add("pulses_per_fill", speed.pulsesPerFill);
        addRates("with_fit_", *speed.withFit);
    }
    if (speed.fromHost) {
        addRates("from_host_", *speed.fromHost);
    }
    report.print(options.json);
    if (!speed.mismatch.empty()) {
        bench::logError("the results differ from the reference's in " + speed.mismatch);
    }
    return speed.mismatch.empty() ? kDone : kFailed;
}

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
