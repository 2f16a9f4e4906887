#include "bench/regress/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "beambench/errors.hpp"
#include "beambench/version.hpp"
#include "bench/regress/baseline.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/support/resources.hpp"
#include "db/io/progress.hpp"

namespace beambench::bench {
namespace {

namespace fs = std::filesystem;
using enum db::TestCase::Outcome;

/// The group of the cases that are about the whole suite.
constexpr const char* kWholeSuite = "regress";

/// Gives `top` and then its subfolders, all relative to it. Hidden folders are left out, and a link is followed
/// once.
std::vector<fs::path> foldersUnder(const fs::path& top) {
    std::vector<fs::path> folders(1);
    std::set<fs::path> seen{fs::weakly_canonical(top)};
    for (std::size_t i = 0; i < folders.size(); ++i) {
        std::error_code error;
        const std::set<fs::directory_entry> entries(fs::directory_iterator(top / folders[i], error), {});
        if (error) {
            throw InputError(fmt::format("{}: {}", (i == 0 ? top : top / folders[i]).string(), error.message()));
        }
        for (const fs::directory_entry& entry : entries) {
            const fs::path name = entry.path().filename();
            if (entry.is_directory(error) && !name.string().starts_with('.') &&
                seen.insert(fs::canonical(entry)).second) {
                folders.push_back(folders[i] / name);
            }
        }
    }
    return folders;
}

void saveJunit(const SuiteRequest& request, std::span<const db::TestCase> cases) {
    if (!request.junit.empty()) {
        db::writeJunit(request.junit, "beambench regress", cases);
    }
}

/// A pipe or a device gets only the final outcome, since what is written there cannot be replaced.
void saveUnfinishedJunit(const SuiteRequest& request, std::vector<db::TestCase> cases) {
    if (std::error_code absent; !fs::is_other(request.junit, absent)) {
        cases.push_back(
            {kWholeSuite, "finished", Failed, "the suite was interrupted before its end, or is still running"});
        saveJunit(request, cases);
    }
}

class Suite {
public:
    explicit Suite(const SuiteRequest& request)
        : request_(request),
          place_(request.place.empty() ? resourceFolder("scenarios") : request.place),
          isOneFile_(fs::is_regular_file(place_)),
          folders_(isOneFile_ ? std::vector<fs::path>(1) : foldersUnder(place_)),
          only_(parseBackend(request.backend)),
          baseline_(isOneFile_ ? place_.parent_path() : place_, folders_, request.baseline) {
        Settings trial;
        for (const std::string& assignment : request.assignments) {
            applyAssignment(trial, assignment);
        }
        std::ranges::transform(request.required, std::inserter(required_, required_.end()), parseBackend);
        if (!request.baseline.empty() && !request.saveBaseline && baseline_.files().empty()) {
            throw InputError(request.baseline.string() + ": there is no such baseline; --save-baseline makes it");
        }
        if (isOneFile_) {
            load(place_, place_.stem().string());
        } else {
            loadFolders();
        }
        if (outcome_.cases.empty() &&
            std::ranges::none_of(scenarios_, [&](const Scenario& s) { return !backendsOf(s).empty(); })) {
            throw InputError(place_.string() + ": has no .toml scenario to run");
        }
    }

    SuiteOutcome run() {
        db::Database database(request_.database);
        db::Progress progress("the scenarios");
        for (const Scenario& scenario : scenarios_) {
            progress.set(&scenario - scenarios_.data(), scenarios_.size());
            for (const Backend backend : backendsOf(scenario)) {
                if (!interrupted()) {
                    runCase(scenario, backend, database);
                    saveUnfinishedJunit(request_, outcome_.cases);
                }
            }
        }
        // From here on the JUnit file and the baseline must agree with the outcome.
        const Uninterruptible finishing;
        outcome_.interrupted = interrupted();
        checkWhatWasLeftOut();
        if (request_.saveBaseline && outcome_.count(Failed) == 0) {
            baseline_.save(values_);
        }
        outcome_.baselines = baseline_.files();
        saveJunit(request_, outcome_.cases);
        return outcome_;
    }

private:
    void fail(const std::string& group, const std::string& name, const std::string& message) {
        outcome_.cases.push_back({group, name, Failed, message});
    }

    void loadFolders() {
        for (const fs::path& folder : folders_) {
            for (const fs::path& file : tomlFilesIn(place_ / folder)) {
                load(file, (folder / file.stem()).string());
            }
        }
    }

    void load(const fs::path& file, const std::string& name) {
        try {
            scenarios_.push_back(loadScenario(file, request_.assignments));
            scenarios_.back().name = name;
        } catch (const InputError& error) {
            fail(name, "file", error.what());
            unreadable_.insert(name);
        }
    }

    [[nodiscard]] std::vector<Backend> backendsOf(const Scenario& scenario) const {
        std::vector<Backend> backends = scenario.backends;
        std::erase_if(backends, [&](Backend backend) { return only_ != Backend::Auto && backend != only_; });
        return backends;
    }

    void runCase(const Scenario& scenario, Backend backend, db::Database& database) {
        const bool isRequired = required_.contains(backend);
        const bool compares = !request_.saveBaseline && !baseline_.files().empty();
        const ScenarioOutcome result = runScenario(scenario, backend, isRequired && backend != only_,
                                                   compares ? std::optional(baseline_.rows()) : std::nullopt);
        if (interrupted()) {
            return;  // the results cover only a part of the work
        }
        if (result.test.outcome == Skipped && only_ != Backend::Auto) {
            throw BackendUnavailable(result.test.message);
        }
        outcome_.cases.push_back(result.test);
        if (!result.uncompared.empty()) {
            outcome_.cases.push_back(
                {scenario.name, result.test.name + " speed", isRequired ? Failed : Skipped, result.uncompared});
        }
        tried_.insert(backend);
        db::logRegression(database, kVersion, result.test.outcome == Passed ? "passed" : "failed", result.values);
        values_.insert(values_.end(), result.values.begin(), result.values.end());
    }

    /// The scenarios and backends that have rows in the baseline, and that no file lists any more.
    [[nodiscard]] std::set<std::pair<std::string, std::string>> goneCases() const {
        std::set<std::pair<std::string, std::string>> gone;
        for (const db::RegressionValue& row : baseline_.rows()) {
            if (!unreadable_.contains(row.scenario) && (!isOneFile_ || row.scenario == place_.stem())) {
                gone.emplace(row.scenario, row.backend);
            }
        }
        for (const Scenario& scenario : scenarios_) {
            for (const Backend backend : scenario.backends) {
                gone.erase({scenario.name, std::string(backendName(backend))});
            }
        }
        return gone;
    }

    void checkWhatWasLeftOut() {
        if (outcome_.interrupted) {
            fail(kWholeSuite, "finished", "the suite was interrupted before its end");
            return;
        }
        for (const Backend backend : required_) {
            if (!tried_.contains(backend)) {
                fail("--require", std::string(backendName(backend)), "no scenario runs on this backend");
            }
        }
        if (outcome_.count(Passed) + outcome_.count(Failed) == 0) {
            fail(kWholeSuite, "checked", "every scenario was skipped, so nothing was checked");
        }
        for (const auto& [scenario, backend] : goneCases()) {
            if (!request_.saveBaseline) {
                fail(scenario, backend,
                     "the baseline has results for this scenario and backend, but no file runs them: bring the "
                     "scenario back, or drop its rows with --save-baseline");
            } else if (outcome_.count(Failed) == 0) {
                logWarning(fmt::format(
                    "no file runs the scenario {} on {} any more, so its rows are dropped from the baseline",
                    scenario, backend));
                baseline_.forget(scenario, backend);
            }
        }
    }

    const SuiteRequest& request_;
    fs::path place_;
    bool isOneFile_;
    std::vector<fs::path> folders_;
    Backend only_;
    Baseline baseline_;
    std::set<Backend> required_;
    std::vector<Scenario> scenarios_;
    std::set<std::string> unreadable_;
    std::set<Backend> tried_;
    std::vector<db::RegressionValue> values_;
    SuiteOutcome outcome_;
};

}  // namespace

std::size_t SuiteOutcome::count(db::TestCase::Outcome outcome) const {
    return static_cast<std::size_t>(std::ranges::count(cases, outcome, &db::TestCase::outcome));
}

SuiteOutcome runSuite(const SuiteRequest& request) {
    saveUnfinishedJunit(request, {});
    try {
        return Suite(request).run();
    } catch (const std::exception& error) {
        saveJunit(request, std::vector<db::TestCase>{{kWholeSuite, "finished", Failed, error.what()}});
        throw;
    }
}

Report reportSuite(const SuiteOutcome& outcome) {
    Report report;
    Report::Rows rows;
    Report::Rows measured;
    for (const db::TestCase& test : outcome.cases) {
        rows.emplace_back()
            .add("scenario", test.group)
            .add("backend", test.name)
            .add("outcome", std::array{"passed", "failed", "skipped"}.at(static_cast<std::size_t>(test.outcome)))
            .add("message", test.message);
        Report& withValues = measured.emplace_back(rows.back()).add("device", test.device);
        for (const auto& [quantity, value] : test.values) {
            withValues.add("values/" + quantity, value);
        }
        if (test.outcome == Failed) {
            report.fail(fmt::format("{} ({}): {}", test.group, test.name, test.message));
        }
    }
    const std::vector<std::string> baselines(outcome.baselines.begin(), outcome.baselines.end());

    report.add("passed", outcome.count(Passed))
        .add("failed", outcome.count(Failed))
        .add("skipped", outcome.count(Skipped));
    report.add("interrupted", outcome.interrupted);
    report.add("baseline", baselines.empty() ? "none" : fmt::to_string(fmt::join(baselines, ", ")));
    report.setText(Report(report).addRows("cases", rows).toText());
    return report.addRows("cases", measured);
}

}  // namespace beambench::bench
