#include "bench/regress/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>

#include "beambench/errors.hpp"
#include "bench/amplitudes/setup.hpp"
#include "bench/settings/data_file.hpp"

namespace beambench::bench {
namespace {

using Outcome = db::TestCase::Outcome;

Expectation readExpectation(const DataTable& all, const std::string& quantity) {
    if (!all.hasTable(quantity)) {
        const double exactly = all.number(quantity).value_or(0);
        return {quantity, exactly, exactly, 0};
    }
    const DataTable table = all.table(quantity);
    if (const std::optional<double> value = table.number("value")) {
        table.allow({"value", "tolerance"});
        const double tolerance = table.number("tolerance", 0).value_or(0);
        return {quantity, *value - tolerance, *value + tolerance, tolerance};
    }
    table.allow({"value", "min", "max"});
    if (!table.has("min") && !table.has("max")) {
        all.fail(quantity, fmt::format("{} needs a value and a tolerance, or a min or a max", quantity));
    }
    return {quantity, table.number("min").value_or(-HUGE_VAL), table.number("max").value_or(HUGE_VAL)};
}

std::string describe(const Expectation& e) {
    if (e.tolerance) {
        return fmt::format("{:.10g} +- {:g}", (e.least + e.most) / 2, *e.tolerance);
    }
    return std::isinf(e.least) ? fmt::format("at most {}", e.most)
                               : (std::isinf(e.most) ? fmt::format("at least {}", e.least)
                                                     : fmt::format("{} to {}", e.least, e.most));
}

std::vector<std::string> checkExpectations(const Scenario& scenario, const JobResult& result) {
    std::vector<std::string> faults;
    for (const Expectation& expected : scenario.expectations) {
        const auto found = result.values.find(expected.quantity);
        if (found == result.values.end()) {
            faults.push_back(fmt::format("{} is none of the quantities {}", expected.quantity,
                                         fmt::join(std::views::keys(result.values), ", ")));
        } else if (!(found->second >= expected.least && found->second <= expected.most)) {
            faults.push_back(
                fmt::format("{} is {:.10g}, not {}", expected.quantity, found->second, describe(expected)));
        }
    }
    return faults;
}

/// A result may be as far from its baseline as from its expected value.
std::string checkBaseline(const Scenario& scenario, const db::RegressionValue& now,
                          const db::RegressionValue& then) {
    if (now.scenario != then.scenario || now.backend != then.backend || now.quantity != then.quantity) {
        return "";
    }
    if (now.quantity.starts_with(kSpeedPrefix)) {
        return now.device != then.device || now.value >= (1 - scenario.slowdown) * then.value
                   ? ""
                   : fmt::format("{} is {:.3g}, more than {:g} % below the baseline's {:.3g}", now.quantity,
                                 now.value, 100 * scenario.slowdown, then.value);
    }
    const auto expected = std::ranges::find(scenario.expectations, now.quantity, &Expectation::quantity);
    const double tolerance =
        expected != scenario.expectations.end() ? expected->tolerance.value_or(HUGE_VAL) : HUGE_VAL;
    return std::abs(now.value - then.value) > tolerance
               ? fmt::format("{} is {:.10g}, and the baseline's {:.10g}", now.quantity, now.value, then.value)
               : "";
}

}  // namespace

Scenario loadScenario(const std::filesystem::path& file, const std::vector<std::string>& assignments) {
    const DataTable root = DataTable::open(file, kScenarioVersion);
    root.allow(
        {"description", "workload", "input", "fills", "events", "seed", "backends", "slowdown", "set", "expect"});
    const auto workload = std::ranges::find(allWorkloads(), root.text("workload"), &Workload::name);
    if (workload == allWorkloads().end()) {
        std::vector<std::string_view> names;
        std::ranges::transform(allWorkloads(), std::back_inserter(names), &Workload::name);
        root.fail("workload", fmt::format("workload must be one of {}", fmt::join(names, ", ")));
    }
    Scenario scenario{.name = file.stem().string(),
                      .workload = &*workload,
                      .slowdown = root.number("slowdown", 0, 1).value_or(0.25)};
    Job& job = scenario.job;
    job.settings = loadSettings({}, root.assignments("set"));
    job.settings.seed = static_cast<std::int64_t>(
        root.count("seed", 0, 1ULL << 52).value_or(job.settings.seed == kFreshSeed ? 1 : job.settings.seed));
    resolvePaths(job.settings, {}, file.parent_path());
    for (const std::string& assignment : assignments) {
        applyAssignment(job.settings, assignment);
    }
    if (const Settings& s = job.settings;
        !(s.crate.amc13 + s.supply.address + s.pulser.address + s.slow.thermometer).empty() ||
        !s.experiment.amc13.empty() || !s.experiment.frontEnds.empty()) {
        root.fail(
            "set",
            "a scenario runs on the emulator or on a file, and names no crate or instrument, and no front end");
    }
    job.fills = root.count("fills", 1, 1'000'000'000);
    job.events = root.count("events", 1, kMaxEventsInMemory);
    job.input = root.has("input") ? file.parent_path() / root.text("input") : "";
    if (root.has("input") && !workload->takesInput) {
        root.fail("input", fmt::format("the workload {} takes no input", workload->name));
    }
    for (const std::string& name :
         root.has("backends") ? root.texts("backends") : std::vector<std::string>{"cpu"}) {
        try {
            scenario.backends.push_back(parseBackend(name));
        } catch (const InputError& error) {
            root.fail("backends", error.what());
        }
    }
    const DataTable expected = root.table("expect");
    for (const std::string& quantity : expected.keys()) {
        scenario.expectations.push_back(readExpectation(expected, quantity));
    }
    if (scenario.expectations.empty() || scenario.backends.empty()) {
        root.fail("expect", "a scenario needs a backend, and an [expect] table with at least one quantity");
    }
    return scenario;
}

ScenarioOutcome runScenario(const Scenario& scenario, Backend backend, bool required,
                            std::span<const db::RegressionValue> baseline) {
    const auto start = std::chrono::steady_clock::now();
    ScenarioOutcome outcome{{scenario.name, std::string(backendName(backend))}};
    std::vector<std::string> faults;
    try {
        const db::TemporaryFolder scratch;
        Job job = scenario.job;
        job.backend = scenario.workload->chooseBackend(backend);
        job.scratch = scratch.path();
        const JobResult result = scenario.workload->run(job);
        faults = checkExpectations(scenario, result);
        for (const auto& [quantity, value] : result.values) {
            outcome.values.push_back({scenario.name, outcome.test.name, result.device, quantity, value});
            std::ranges::transform(baseline, std::back_inserter(faults), [&](const db::RegressionValue& then) {
                return checkBaseline(scenario, outcome.values.back(), then);
            });
            std::erase(faults, "");
        }
    } catch (const BackendUnavailable& absent) {
        faults = {absent.what()};
        outcome.test.outcome = required ? Outcome::Failed : Outcome::Skipped;
    } catch (const std::exception& error) {
        faults = {error.what()};
    }
    if (!faults.empty() && outcome.test.outcome == Outcome::Passed) {
        outcome.test.outcome = Outcome::Failed;
    }
    outcome.test.message = fmt::to_string(fmt::join(faults, "; "));
    outcome.test.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return outcome;
}

}  // namespace beambench::bench
