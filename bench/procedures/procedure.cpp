#include "bench/procedures/procedure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "bench/instruments/bias.hpp"
#include "bench/settings/data_file.hpp"
#include "bench/support/resources.hpp"
#include "db/io/text_decoder.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

namespace fs = std::filesystem;

/// The keys that were given with --set.
using TypedKeys = decltype(Settings::typed);

constexpr std::size_t kMaxPoints = 1000;
constexpr std::size_t kMaxSteps = 200;
constexpr std::size_t kMaxFiles = 64;
constexpr std::array<std::string_view, 4> kFitQuantities{"slope", "intercept", "zero", "nonlinearity"};

std::string_view keyOf(std::string_view assignment) {
    return assignment.substr(0, assignment.find('='));
}

/// A setting given with --set wins over the file's. Only the record length stays the step's, since its limits rely
/// on that.
bool yieldsToTyped(const TypedKeys& typed, std::string_view assignment) {
    const std::string_view key = keyOf(assignment);
    return typed.contains(key) && !key.starts_with("crate.");
}

/// A procedure may not choose the hardware, or widen a limit that protects it.
void requireAllowed(const DataTable& table, std::string_view where, std::string_view assignment) {
    constexpr std::array<std::string_view, 13> kAllowed{
        "supply.volts",          "supply.offset_volts", "supply.settle_seconds", "pulser.volts",
        "pulser.width_ns",       "pulser.period_ns",    "crate.samples",         "crate.laser_samples",
        "crate.laser_waveforms", "pulses.threshold",    "pulses.template",       "calib.pe_per_mev",
        "calo.threshold"};
    const std::string_view key = keyOf(assignment);
    if (std::ranges::count(kAllowed, key) == 0 && !key.starts_with("procedure.") && !key.starts_with("peaks.")) {
        table.fail(where, fmt::format("a procedure cannot set {}, only {}, peaks.* and procedure.*", key,
                                      fmt::join(kAllowed, ", ")));
    }
}

const Measure* measureOf(const DataTable& table) {
    if (!table.has("measure")) {
        return nullptr;
    }
    return &*table.choose("measure", "measure", table.text("measure"), allMeasures(), &Measure::name);
}

std::string quantityIn(const DataTable& table, std::string_view key, const Step& step) {
    std::vector<std::string_view> known(kFitQuantities.begin(),
                                        step.fit ? kFitQuantities.end() : kFitQuantities.begin());
    std::ranges::transform(step.quantities, std::back_inserter(known), &Measure::Quantity::name);
    return std::string(*table.choose(key, "quantity of this step named", table.text(key), known));
}

void readSweeps(const DataTable& table, const TypedKeys& typed, Step& step) {
    for (const std::vector<std::string>& values : table.sweeps("sweep")) {
        requireAllowed(table, "sweep", values.front());
        if (yieldsToTyped(typed, values.front())) {
            table.fail("sweep", fmt::format("this step sweeps {}, so that cannot be given with --set too",
                                            keyOf(values.front())));
        }
        if (step.points.size() * values.size() > kMaxPoints) {
            table.fail("sweep", fmt::format("a step may have {} points at most", kMaxPoints));
        }
        for (const std::vector<std::string>& point : std::exchange(step.points, {})) {
            for (const std::string& value : values) {
                step.points.emplace_back(point).push_back(value);
            }
        }
    }
    if (table.has("fit")) {
        const DataTable fit = table.table("fit");
        fit.allow({"x", "y"});
        const std::vector<std::string>& swept = step.points.front();
        if (step.points.size() < 2) {
            table.fail("fit", "a fit needs a sweep");
        }
        const std::string x = db::lowerCase(fit.text("x"));
        const bool xIsSwept = std::ranges::count(swept, x, keyOf) != 0;
        step.fit = {xIsSwept ? x : quantityIn(fit, "x", step), quantityIn(fit, "y", step),
                    xIsSwept ? x : std::string(keyOf(swept.back()))};
    }
}

void readJudgement(const DataTable& table, Step& step) {
    for (const DataTable& given : table.tables("limits")) {
        given.allow({"quantity", "min", "max", "cause"});
        Limit& limit = step.limits.emplace_back(Limit{quantityIn(given, "quantity", step), given.number("min"),
                                                      given.number("max"), given.text("cause")});
        limit.cause = limit.cause.empty() ? limit.quantity : limit.cause;
        if ((!limit.least && !limit.most) || limit.least.value_or(-HUGE_VAL) > limit.most.value_or(HUGE_VAL)) {
            given.fail("min", "a limit needs a min, a max, or both in that order");
        }
    }
    const DataTable stores = table.table("store");
    for (const std::string& kind : stores.keys()) {
        if (stores.choose(kind, "kind of calibration", kind, db::kCalibrationKinds, &db::CalibrationKind::name)
                ->name == "template") {
            stores.fail(kind, fmt::format("{} is no kind of calibration that a step can store", kind));
        }
        step.stores.emplace_back(kind, quantityIn(stores, kind, step));
    }
}

void readMeasurement(const DataTable& table, const Settings& settings, Step& step) {
    const bool isHistogram = step.measure != nullptr && step.measure->name == "histogram";
    if (isHistogram != table.has("histogram")) {
        table.fail(isHistogram ? "measure" : "histogram",
                   R"(measure = "histogram" goes together with a table such as histogram = { x = "height" })");
    }
    if (!isHistogram) {
        step.quantities = step.measure != nullptr ? step.measure->quantities : std::vector<Measure::Quantity>();
        return;
    }
    table.table("histogram").allow({"x", "bins", "cut", "fit", "fit_range"});
    std::ranges::move(table.assignments("histogram", kStepHistogram), std::back_inserter(step.assignments));
    try {
        for (const std::string_view name : histogramQuantitiesOf(step.settingsAt(settings, {}))) {
            step.quantities.push_back({name});
        }
    } catch (const InputError& error) {
        table.fail("histogram", error.what());
    }
}

Step readStep(const DataTable& table, const std::vector<std::string>& shared, const Settings& settings) {
    Step step{table.text("name"), table.text("description"), table.text("prompt"), measureOf(table), shared};
    for (const std::string& assignment : table.assignments("set")) {
        requireAllowed(table, "set", step.assignments.emplace_back(assignment));
    }
    step.bias = table.has("bias") ? std::optional(table.flag("bias")) : std::nullopt;
    step.retries = table.count("retries", 0, 100).value_or(0);
    step.blocking = table.flag("blocking");
    step.stopOnFail = table.flag("stop_on_fail");
    readMeasurement(table, settings, step);
    readSweeps(table, settings.typed, step);
    readJudgement(table, step);
    if (step.bias == true ? step.needsCable() : step.sweeps("supply.")) {
        table.fail("bias",
                   "bias must be true for a sweep of the supply, and cannot be true in a step with the pulser");
    }
    for (const std::vector<std::string>& point : step.points) {
        try {
            const Settings at = step.settingsAt(settings, point);
            std::ignore = selfTriggeredShape(at);
            // Without supply.volts, the bias is known only once the supply has been asked. The runner checks it
            // then.
            if (step.bias == true && at.supply.hasVolts()) {
                requireAllowedBias(at.supply, at.supply.biasVolts());
            }
            if (step.needsCable()) {
                std::ignore = pulseTrainFor(at);
            }
        } catch (const InputError& error) {
            table.fail("", error.what());
        }
    }
    return step;
}

fs::path shipped(const std::string& name) {
    const std::vector<fs::path> files = tomlFilesIn(resourceFolder("procedures"));
    return *findNamed("file or procedure", name, files, [](const fs::path& file) { return file.stem().string(); });
}

fs::path locate(const std::string& name, const fs::path& beside) {
    std::error_code absent;
    return fs::is_regular_file(beside / name, absent) ? beside / name : shipped(name);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than kMaxFiles
void read(const fs::path& file, std::vector<std::string> shared, const Settings& settings, std::size_t& files,
          Procedure& procedure) {
    const DataTable root = DataTable::open(file, kProcedureVersion);
    root.allow({"description", "include", "set", "step", "teardown"});
    if (++files > kMaxFiles) {
        root.fail("include",
                  fmt::format("a procedure may have {} files at most: does one include itself?", kMaxFiles));
    }
    procedure.description = files == 1 ? root.text("description") : procedure.description;
    procedure.text += db::decodeText(db::readText(file, SIZE_MAX));
    // What an including file sets wins.
    for (const std::string& assignment : root.assignments("set")) {
        requireAllowed(root, "set", *shared.insert(shared.begin(), assignment));
    }
    for (const std::string& name : root.texts("include")) {
        fs::path included;
        try {
            included = locate(name, file.parent_path());
        } catch (const InputError& error) {
            root.fail("include", error.what());
        }
        read(included, shared, settings, files, procedure);
    }
    for (const DataTable& table : root.tables("step")) {
        table.allow({"name", "description", "prompt", "measure", "histogram", "set", "sweep", "bias", "fit",
                     "limits", "store", "retries", "blocking", "stop_on_fail"});
        const Step& step = procedure.steps.emplace_back(readStep(table, shared, settings));
        if (step.name.empty() || std::ranges::count(procedure.steps, step.name, &Step::name) > 1 ||
            procedure.steps.size() > kMaxSteps) {
            table.fail("name", fmt::format("each step needs a name of its own, and there may be {} steps at most",
                                           kMaxSteps));
        }
    }
    for (const DataTable& table : root.tables("teardown")) {
        table.allow({"prompt", "set", "bias"});
        if (procedure.teardown.emplace_back(readStep(table, shared, settings)).bias == true) {
            table.fail("bias", "a teardown can only turn the bias off");
        }
    }
}

}  // namespace

bool Step::sweeps(std::string_view keyPrefix) const {
    return std::ranges::any_of(points.front(),
                               [&](const std::string& assignment) { return assignment.starts_with(keyPrefix); });
}

Settings Step::settingsAt(Settings settings, std::span<const std::string> point) const {
    for (const auto& some : {std::span(assignments), point}) {
        for (const std::string& assignment : some) {
            if (!yieldsToTyped(settings.typed, assignment)) {
                applyAssignment(settings, assignment);
            }
        }
    }
    return settings;
}

std::string_view Step::unitOf(std::string_view quantity) const {
    const std::string_view own =
        fit && quantity == "zero" ? fit->x : (fit && quantity == "intercept" ? fit->y : quantity);
    const auto found = std::ranges::find(quantities, own, &Measure::Quantity::name);
    return found != quantities.end() ? found->unit : (quantity == "nonlinearity" ? "%" : "");
}

Procedure loadProcedure(const std::string& nameOrFile, const Settings& settings) {
    const fs::path file = locate(nameOrFile, "");
    Procedure procedure{file.stem().string()};
    std::size_t files = 0;
    read(file, {}, settings, files, procedure);
    if (std::ranges::none_of(procedure.steps, [](const Step& step) { return step.measure != nullptr; })) {
        throw InputError(file.string() + ": has no [[step]] that measures anything");
    }
    return procedure;
}

}  // namespace beambench::bench
