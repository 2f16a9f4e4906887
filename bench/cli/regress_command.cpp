#include <fmt/format.h>

#include <array>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/regress/suite.hpp"
#include "bench/support/log.hpp"

namespace beambench::cli {

int regress(const Options& options) {
    using enum db::TestCase::Outcome;
    if (!options.settingsFile.empty()) {
        bench::logWarning(fmt::format("scenarios have their own settings, so {} is not used; --set changes them",
                                      options.settingsFile));
    }
    bench::logOnlyWarnings();
    const bench::SuiteOutcome outcome = bench::runSuite({.place = options.input,
                                                         .assignments = options.assignments,
                                                         .backend = options.backend,
                                                         .required = options.required,
                                                         .baseline = options.baseline,
                                                         .saveBaseline = options.saveBaseline,
                                                         .junit = options.junit,
                                                         .database = options.database});

    Report::Rows rows;
    for (const db::TestCase& test : outcome.cases) {
        rows.emplace_back()
            .add("scenario", test.group)
            .add("backend", test.name)
            .add("outcome", std::array{"passed", "failed", "skipped"}.at(static_cast<std::size_t>(test.outcome)))
            .add("message", test.message);
        if (test.outcome == Failed) {
            bench::logError(fmt::format("{} ({}): {}", test.group, test.name, test.message));
        }
    }
    const std::vector<std::string> baselines(outcome.baselines.begin(), outcome.baselines.end());
    Report report;
    report.add("passed", outcome.count(Passed))
        .add("failed", outcome.count(Failed))
        .add("skipped", outcome.count(Skipped));
    report.add("interrupted", outcome.interrupted);
    report.add("baseline", baselines.empty() ? "none" : fmt::to_string(fmt::join(baselines, ", ")));
    report.addRows("cases", rows).print(options.json);
    return outcome.count(Failed) == 0 ? kDone : kFailed;
}

}  // namespace beambench::cli
