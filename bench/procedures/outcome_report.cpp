#include "bench/procedures/outcome_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace beambench::bench {

Report reportProcedure(const ProcedureOutcome& outcome) {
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
    report.addRows("failures", rows);
    if (outcome.verdict != "pass" || !outcome.error.empty()) {
        report.fail();
    }
    return report;
}

}  // namespace beambench::bench
