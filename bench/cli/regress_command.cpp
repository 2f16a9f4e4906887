#include <fmt/format.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "beambench/version.hpp"
#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/log.hpp"
#include "bench/regress/scenario.hpp"
#include "bench/resources.hpp"

namespace beambench::cli {
namespace {

namespace fs = std::filesystem;
using enum db::TestCase::Outcome;

std::vector<bench::Scenario> loadScenarios(const fs::path& place, const Options& options) {
    std::vector<bench::Scenario> scenarios;
    for (const fs::path& file : fs::is_regular_file(place) ? std::vector{place} : bench::tomlFilesIn(place)) {
        scenarios.push_back(bench::loadScenario(file, options.assignments));
    }
    if (const Backend only = parseBackend(options.backend); only != Backend::Auto) {
        for (bench::Scenario& scenario : scenarios) {
            std::erase_if(scenario.backends, [&](Backend backend) { return backend != only; });
        }
    }
    if (std::ranges::all_of(scenarios,
                            [](const bench::Scenario& scenario) { return scenario.backends.empty(); })) {
        throw InputError(place.string() + ": has no .toml scenario to run");
    }
    return scenarios;
}

/// What was not run now, such as another machine's backend, stays.
void saveBaseline(const fs::path& path, std::vector<db::RegressionValue> all,
                  std::span<const db::RegressionValue> fresh) {
    const auto key = [](const db::RegressionValue& v) { return std::tie(v.scenario, v.backend, v.device); };
    std::erase_if(all,
                  [&](const db::RegressionValue& old) { return std::ranges::count(fresh, key(old), key) != 0; });
    all.insert(all.end(), fresh.begin(), fresh.end());
    std::ranges::stable_sort(all, {}, key);
    db::writeBaseline(path, all);
}

void print(std::span<const db::TestCase> cases, const fs::path& baselineFile, bool json) {
    const auto count = [&](db::TestCase::Outcome outcome) {
        return std::ranges::count(cases, outcome, &db::TestCase::outcome);
    };
    Report::Rows rows;
    for (const db::TestCase& test : cases) {
        rows.emplace_back()
            .add("scenario", test.group)
            .add("backend", test.name)
            .add("outcome", std::array{"passed", "failed", "skipped"}.at(static_cast<std::size_t>(test.outcome)))
            .add("message", test.message);
        if (test.outcome == Failed) {
            bench::logError(fmt::format("{} on {}: {}", test.group, test.name, test.message));
        }
    }
    Report report;
    report.add("passed", count(Passed)).add("failed", count(Failed)).add("skipped", count(Skipped));
    report.add("baseline", fs::exists(baselineFile) ? baselineFile.string() : "none")
        .addRows("cases", rows)
        .print(json);
}

}  // namespace

int regress(const Options& options) {
    if (!options.settingsFile.empty()) {
        bench::logWarning(fmt::format("scenarios have their own settings, so {} is not used; --set changes them",
                                      options.settingsFile));
    }
    const fs::path place = options.input.empty() ? bench::resourceFolder("scenarios") : fs::path(options.input);
    const std::vector<bench::Scenario> scenarios = loadScenarios(place, options);
    const fs::path baselineFile = options.baseline.empty()
                                      ? (fs::is_directory(place) ? place : place.parent_path()) / "baseline.csv"
                                      : fs::path(options.baseline);
    const bool hasBaseline = fs::exists(baselineFile) || (!options.baseline.empty() && !options.saveBaseline);
    const std::vector<db::RegressionValue> baseline =
        hasBaseline ? db::readBaseline(baselineFile) : std::vector<db::RegressionValue>();
    std::map<Backend, bool> required;  // and whether a scenario has it
    for (const std::string& name : options.required) {
        required[parseBackend(name)] = false;
    }

    db::Database database(options.database);
    bench::logOnlyWarnings();
    std::vector<db::TestCase> cases;
    std::vector<db::RegressionValue> values;
    db::Progress progress("the scenarios");
    for (const bench::Scenario& scenario : scenarios) {
        progress.set(&scenario - scenarios.data(), scenarios.size());
        for (const Backend backend : scenario.backends) {
            const bench::ScenarioOutcome outcome =
                bench::runScenario(scenario, backend, required.contains(backend),
                                   std::span(baseline).first(options.saveBaseline ? 0 : baseline.size()));
            if (required.contains(backend)) {
                required[backend] = true;
            }
            cases.push_back(outcome.test);
            db::logRegression(database, kVersion, outcome.test.outcome == Passed ? "passed" : "failed",
                              outcome.values);
            values.insert(values.end(), outcome.values.begin(), outcome.values.end());
        }
    }
    for (const auto& [backend, isUsed] : required) {
        if (!isUsed) {
            cases.push_back(
                {"--require", std::string(backendName(backend)), Failed, "no scenario runs on this backend"});
        }
    }

    const bool passed = std::ranges::count(cases, Failed, &db::TestCase::outcome) == 0;
    if (!options.junit.empty()) {
        db::writeJunit(options.junit, "beambench regress", cases);
    }
    if (options.saveBaseline && passed) {
        saveBaseline(baselineFile, baseline, values);
    }
    print(cases, baselineFile, options.json);
    return passed ? kDone : kFailed;
}

}  // namespace beambench::cli
