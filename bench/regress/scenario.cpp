#include "bench/regress/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ranges>

#include "beambench/errors.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/calibration/part_names.hpp"
#include "bench/regress/baseline.hpp"
#include "bench/settings/data_file.hpp"
#include "bench/settings/instrument_settings.hpp"
#include "bench/workloads/registry/workload.hpp"
#include "db/calibration_file.hpp"

namespace beambench::bench {
namespace {

/// A scenario tests the engines, so by default no fluctuation of the emulated showers hides their own errors.
Settings withSteadyShowers() {
    Settings settings;
    emulator::DetectorSettings& detector = settings.emulator.detector;
    detector.photonTimePs = detector.clockJitterPs = detector.showerWanderMm = 0;
    return settings;
}

using Outcome = db::TestCase::Outcome;

constexpr std::array kCountsOfDamage{"fills_lost", "fills_damaged", "invalid"};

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
    std::vector<std::string> faults = result.failures;
    if (!result.damage.empty()) {
        faults.push_back(fmt::format("{} is damaged: {}", scenario.job.input.string(), result.damage));
    }
    for (const char* quantity : kCountsOfDamage) {
        const auto found = result.values.find(quantity);
        if (found != result.values.end() && found->second != 0 &&
            std::ranges::count(scenario.expectations, quantity, &Expectation::quantity) == 0) {
            faults.push_back(
                fmt::format("{} is {}, and must be 0 unless [expect] allows more", quantity, found->second));
        }
    }
    for (const Expectation& expected : scenario.expectations) {
        const auto found = result.values.find(expected.quantity);
        if (found == result.values.end()) {
            const auto names = std::views::keys(result.values);
            faults.push_back(describeUnknownName("quantity", expected.quantity, {names.begin(), names.end()}));
        } else if (!(found->second >= expected.least && found->second <= expected.most)) {
            faults.push_back(
                fmt::format("{} is {:.10g}, not {}", expected.quantity, found->second, describe(expected)));
        }
    }
    return faults;
}

/// Puts the job's calibrations into its database.
void importCalibrations(const Job& job) {
    db::Database database(job.database());
    for (const db::CalibrationSet& set :
         db::readCalibrations(job.calibrations, beginSet("", job.settings.calib, {}, false, 0),
                              {.nameOfPart = PartNames(job.settings, {})})) {
        db::Calibrations(database).add(set);
    }
}

JobResult runJob(const Scenario& scenario, Backend backend) {
    const db::TemporaryFolder scratch;
    Job job = scenario.job;
    job.backend = scenario.kind.chooseBackend(backend);
    job.scratch = scratch.path();
    if (!job.calibrations.empty()) {
        importCalibrations(job);
    }
    return scenario.kind.run(job);
}

}  // namespace

Scenario loadScenario(const std::filesystem::path& file, const std::vector<std::string>& assignments) {
    const DataTable root = DataTable::open(file, kScenarioVersion);
    root.allow({"description", "workload", "input", "calibrations", "fills", "events", "seed", "backends",
                "slowdown", "set", "expect", "model", "expected"});
    const std::vector<JobKind> kinds = allJobKinds();
    const auto workload = root.choose("workload", "workload", root.text("workload"), kinds, &JobKind::name);
    Scenario scenario{
        .name = file.stem().string(), .kind = *workload, .slowdown = root.number("slowdown", 0, 1).value_or(0.25)};
    Job& job = scenario.job;
    job.settings = loadSettings({}, root.assignments("set"), withSteadyShowers());
    job.settings.seed = static_cast<std::int64_t>(
        root.count("seed", 0, 1ULL << 52).value_or(job.settings.seed == kFreshSeed ? 1 : job.settings.seed));
    resolvePaths(job.settings, {}, file.parent_path());
    for (const std::string& assignment : assignments) {
        applyAssignment(job.settings, assignment);
    }
    job.settings.alarms.command.clear();
    if (const Settings& s = job.settings;
        !(s.supply.address + s.pulser.address + s.slow.thermometer).empty() || s.namesDigitizer() ||
        !s.experiment.frontEnds.empty() || !s.sections.named<AxisSettings>().empty() ||
        !s.sections.named<OwnDeviceSettings>().empty() || !furtherSuppliesOf(s).empty()) {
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
    for (const std::string& key : workload->files) {
        job.files[key] = file.parent_path() / root.text(key);
    }
    for (const char* key : {"model", "expected"}) {
        if (root.has(key) && !job.files.contains(key)) {
            root.fail(key, fmt::format("the workload {} takes no key '{}'", workload->name, key));
        }
    }
    if (root.has("calibrations")) {
        if (!workload->takesCalibrations) {
            root.fail("calibrations", fmt::format("the workload {} takes no calibrations", workload->name));
        }
        job.calibrations = file.parent_path() / root.text("calibrations");
        // The scenario's calibrations win over those that a run file holds.
        if (job.settings.calib.use == CalibrationUse::Auto) {
            job.settings.calib.use = CalibrationUse::Latest;
        }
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
                            std::optional<std::span<const db::RegressionValue>> baseline) {
    const auto start = std::chrono::steady_clock::now();
    ScenarioOutcome outcome{{scenario.name, std::string(backendName(backend))}};
    std::vector<std::string> faults;
    try {
        const JobResult result = runJob(scenario, backend);
        faults = checkExpectations(scenario, result);
        for (const auto& [quantity, value] : result.values) {
            outcome.values.push_back({scenario.name, outcome.test.name, result.device, quantity, value});
            outcome.test.values.emplace_back(quantity, value);
        }
        outcome.test.device = result.device;
        if (baseline) {
            const Comparison comparison = compareWithBaseline(scenario, backend, result, *baseline);
            faults.insert(faults.end(), comparison.faults.begin(), comparison.faults.end());
            outcome.uncompared = comparison.uncompared;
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
