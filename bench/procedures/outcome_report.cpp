#include "bench/procedures/outcome_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace beambench::bench {
namespace {

/// `forPeople` gets each result with its error on one line. A result that several scans give gets its step's name
/// in front.
void describeScans(const Procedure& procedure, const ProcedureOutcome& outcome, Report& report,
                   Report& forPeople) {
    std::vector<std::int64_t> runs;
    std::vector<std::string> problems;
    for (const Step& step : procedure.steps) {
        if (step.scan == nullptr) {
            continue;
        }
        const ScanOutcome& scan = outcome.scans.at(step.name);
        for (const std::string& name : scan.resultNames(step)) {
            const auto givesIt = [&](const auto& other) { return other.second.results.contains(name); };
            std::string key =
                std::ranges::count_if(outcome.scans, givesIt) > 1 ? fmt::format("{}_{}", step.name, name) : name;
            std::ranges::replace(key, '/', '_');
            report.add("results/" + key, scan.results.at(name));
            forPeople.add(key, withError(scan.results, name));
            if (const auto error = scan.results.find(name + "_error"); error != scan.results.end()) {
                report.add(fmt::format("results/{}_error", key), error->second);
            }
        }
        if (scan.verdict != db::Verdict::Pass) {
            problems.push_back(fmt::format("{}: {}: {}", step.name, scan.cause, scan.detail));
        }
        for (const db::ScanPoint& point : outcome.record.points.at(step.name)) {
            runs.insert(runs.end(), point.run ? 1 : 0, point.run.value_or(0));
        }
    }
    for (Report* own : {&report, &forPeople}) {
        own->add("runs", runs).add("scan_problems", problems);
    }
}

}  // namespace

Report reportProcedure(const Procedure& procedure, const ProcedureOutcome& outcome) {
    std::set<std::int64_t> failed;
    std::set<std::int64_t> untested;
    const db::Places& places = outcome.record.places;
    Report::Rows rows;
    for (const auto& [c, own] : outcome.channels) {
        if (own.verdict != db::Verdict::Pass) {
            (own.verdict == db::Verdict::Fail ? failed : untested).insert(places.channelAt(c));
        }
        if (own.verdict == db::Verdict::Fail) {
            rows.emplace_back()
                .add("crate", places.crateAt(c))
                .add("channel", places.channelAt(c))
                .add("sensor", own.sensor)
                .add("input", own.input)
                .add("cause", fmt::to_string(fmt::join(own.causes, "+")))
                .add("detail", fmt::to_string(fmt::join(own.details, "; ")));
        }
    }
    std::vector<std::int64_t> sets;
    for (const auto& [step, own] : outcome.record.stored) {
        sets.insert(sets.end(), own.begin(), own.end());
    }
    std::ranges::sort(sets);
    Report report;
    report.add("verdict", outcome.verdict)
        .add("run", outcome.record.run)
        .add("emulated", outcome.emulated)
        .add("resumed", outcome.resumed);
    report.add("crates", places.crates).add("channels", outcome.channels.size());
    report.add("failed_channels", std::vector(failed.begin(), failed.end()))
        .add("untested_channels", std::vector(untested.begin(), untested.end()))
        .add("calibration_sets", sets);
    report.add("report", outcome.report.string())
        .add("junit", outcome.junit.string())
        .add("warnings", outcome.warnings);
    if (!outcome.signedOffBy.empty()) {
        report.add("signed_off_by", outcome.signedOffBy);
    }
    if (!outcome.error.empty()) {
        report.add("error", outcome.error);
    }
    if (procedure.hasScan()) {
        Report forPeople = report;
        if (procedure.judgesChannels()) {
            forPeople.addRows("failures", rows);
        } else {
            for (const char* key : {"channels", "failed_channels", "untested_channels", "calibration_sets"}) {
                forPeople.erase(key);
            }
        }
        describeScans(procedure, outcome, report, forPeople);
        report.setText(forPeople.toText());
    }
    report.addRows("failures", rows);
    if (outcome.verdict != "pass" || !outcome.error.empty()) {
        report.fail();
    }
    return report;
}

}  // namespace beambench::bench
