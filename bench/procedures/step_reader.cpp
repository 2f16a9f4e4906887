#include "bench/procedures/step_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "bench/instruments/bias.hpp"
#include "bench/scans/step_histogram.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kMaxPoints = 1000;
constexpr std::uint64_t kUsualScanRetries = 2;
constexpr std::array<std::string_view, 4> kFitQuantities{"slope", "intercept", "zero", "nonlinearity"};

/// A key with * in place of a section's name, such as stage.*.offset_mm.
std::string generalKeyOf(std::string_view key) {
    const std::size_t first = key.find('.');
    const std::size_t last = key.rfind('.');
    return first == last ? std::string(key) : fmt::format("{}.*{}", key.substr(0, first), key.substr(last));
}

/// A procedure may not choose the hardware, or widen a limit that protects it.
void requireHarmless(const DataTable& table, std::string_view where, std::string_view assignment) {
    constexpr std::array<std::string_view, 12> kGuardedSections{"device",  "digitizer", "crate",  "experiment",
                                                                "network", "supply",    "bias",   "stage",
                                                                "pulser",  "slow",      "alarms", "pipeline"};
    constexpr std::array<std::string_view, 16> kHarmless{"device.*.value",
                                                         "supply.volts",
                                                         "supply.offset_volts",
                                                         "supply.settle_seconds",
                                                         "bias.*.volts",
                                                         "stage.*.position_mm",
                                                         "stage.*.offset_mm",
                                                         "pulser.volts",
                                                         "pulser.width_ns",
                                                         "pulser.period_ns",
                                                         "crate.samples",
                                                         "crate.laser_samples",
                                                         "crate.laser_waveforms",
                                                         "crate.pedestal_trigger_samples",
                                                         "crate.front_panel_samples",
                                                         "crate.front_panel_presamples"};
    const std::string_view key = keyOf(assignment);
    const bool isGuarded = std::ranges::count(kGuardedSections, key.substr(0, key.find('.'))) != 0 ||
                           key.ends_with(".address") || key.ends_with(".host") || key.ends_with("_port");
    if (isGuarded && std::ranges::count(kHarmless, generalKeyOf(key)) == 0) {
        table.fail(where,
                   fmt::format("a procedure cannot set {}, since it may not choose the devices, or change the "
                               "limits and alarms that protect them",
                               key));
    }
}

std::vector<std::string> harmlessAssignments(const DataTable& table, std::string_view key) {
    std::vector<std::string> all = table.assignments(key);
    for (const std::string& assignment : all) {
        requireHarmless(table, key, assignment);
    }
    return all;
}

/// Whether the user's settings give this one its own value.
bool isChosenByUser(const Settings& settings, std::string_view key) {
    const auto valueOf = [&](const Settings& own) {
        const db::SettingList all = listSettings(own);
        const auto found = std::ranges::find(all, key, &db::SettingList::value_type::first);
        return found != all.end() ? std::optional(found->second) : std::nullopt;
    };
    return settings.typed.contains(key) || valueOf(settings) != valueOf({});
}

class StepReader {
public:
    StepReader(const DataTable& table, const Settings& settings)
        : table_(table),
          settings_(settings),
          step_{table.text("name"), table.text("description"), table.text("prompt")} {}

    Step read(const SharedSettings& shared, const GivenSweeps& given) {
        chooseMeasure();
        readSettings(shared);
        step_.bias = table_.has("bias") ? std::optional(table_.flag("bias")) : std::nullopt;
        step_.retries = table_.count("retries", 0, 100).value_or(step_.scan != nullptr ? kUsualScanRetries : 0);
        step_.blocking = table_.flag("blocking");
        step_.stopOnFail = table_.flag("stop_on_fail");
        readQuantities();
        readSweeps(given);
        readGraphs();
        readJudgement();
        if (step_.bias == true ? step_.needsCable() : step_.sweeps("supply.")) {
            table_.fail(
                "bias",
                "bias must be true for a sweep of the supply, and cannot be true in a step with the pulser");
        }
        if ((step_.needsCable() || step_.bias == false) && !step_.sectionsChanged("bias").empty()) {
            table_.fail("bias",
                        "no supply can be given a voltage in a step with the pulser, or with bias = false");
        }
        for (const SweepPoint& point : step_.points) {
            try {
                checkPoint(step_.settingsAt(settings_, point));
            } catch (const InputError& error) {
                table_.fail("", error.what());
            }
        }
        return step_;
    }

private:
    void chooseMeasure() {
        if (!table_.has("measure") && !table_.has("run")) {
            return;
        }
        const std::string typed = table_.has("measure") ? table_.text("measure") : "counts";
        const auto isTyped = [&](const auto& own) { return sameName(own.name, typed); };
        if (table_.has("run") ||
            (std::ranges::any_of(scanMeasures(), isTyped) && std::ranges::none_of(allMeasures(), isTyped))) {
            step_.scan =
                &*table_.choose("measure", "measure of a scan", typed, scanMeasures(), &ScanMeasure::name);
            if (step_.scan->needsRun != table_.has("run")) {
                table_.fail("measure",
                            fmt::format(R"(measure = "{}" {} a table such as run = {{ events = 1000 }})", typed,
                                        step_.scan->needsRun ? "needs" : "takes no runs, so it cannot have"));
            }
        } else {
            step_.measure = &*table_.choose("measure", "measure", typed, allMeasures(), &Measure::name);
        }
    }

    void readSettings(const SharedSettings& shared) {
        const bool takesRuns = step_.takesRuns();
        for (const auto& some : {shared.defaults, harmlessAssignments(table_, "defaults")}) {
            std::ranges::copy_if(some, std::back_inserter(step_.assignments),
                                 [&](const std::string& own) { return !isChosenByUser(settings_, keyOf(own)); });
        }
        std::ranges::copy(shared.set, std::back_inserter(step_.assignments));
        for (const std::string& assignment : harmlessAssignments(table_, "set")) {
            if (!takesRuns) {
                requireEffective(table_, "set", assignment);
            }
            step_.assignments.push_back(assignment);
        }
        table_.table("run").allow({"events", "seconds"});
        std::ranges::move(table_.assignments("run", "procedure.run_"), std::back_inserter(step_.assignments));
    }

    void readQuantities() {
        step_.judgesChannels = step_.measure != nullptr || (step_.scan != nullptr && step_.scan->isPerChannel);
        std::string_view name;
        if (step_.measure != nullptr) {
            name = step_.measure->name;
            step_.quantities = step_.measure->quantities;
            const std::string_view unit = selfTriggeredShape(settings_).unit;
            for (StepQuantity& quantity : step_.quantities) {
                quantity.unit = quantity.unit == "counts" && !unit.empty() ? unit : quantity.unit;
            }
        } else if (step_.scan != nullptr) {
            name = step_.scan->name;
            step_.quantities = step_.scan->quantities;
        }
        if ((name == "histogram") != table_.has("histogram")) {
            table_.fail(
                name == "histogram" ? "measure" : "histogram",
                R"(measure = "histogram" goes together with a table such as histogram = { x = "height" })");
        }
        if (name == "histogram") {
            readHistogram();
        }
        if (step_.scan != nullptr) {
            std::ranges::copy(conditionsOfPoints(), std::back_inserter(step_.quantities));
            std::ranges::copy(step_.scan->results, std::back_inserter(step_.quantities));
        }
    }

    void readHistogram() {
        if (step_.scan != nullptr) {
            table_.table("histogram").allow({"x", "bins", "cut", "each", "per_channel", "fit", "fit_range"});
        } else {
            table_.table("histogram").allow({"x", "bins", "cut", "fit", "fit_range"});
        }
        std::ranges::move(table_.assignments("histogram", kStepHistogram), std::back_inserter(step_.assignments));
        try {
            const Settings at = step_.settingsAt(settings_, {});
            step_.quantities =
                step_.scan != nullptr ? quantitiesGivenBy(stepHistogramOf(at)) : histogramQuantitiesOf(at);
            step_.judgesChannels = step_.judgesChannels || stepHistogramOf(at).perChannel == Switch::On;
        } catch (const InputError& error) {
            table_.fail("histogram", error.what());
        }
    }

    /// The first setting changes least often, so what a person must change comes first.
    void readSweeps(const GivenSweeps& given) {
        for (const std::vector<std::string>& values : table_.sweeps("by_hand", "by_hand.", ".value")) {
            addSweep("by_hand", values, given);
        }
        for (const std::vector<std::string>& values : table_.sweeps("sweep")) {
            addSweep("sweep", values, given);
        }
    }

    void addSweep(std::string_view where, const std::vector<std::string>& written, const GivenSweeps& given) {
        const std::string& first = written.front();
        requireHarmless(table_, where, first);
        if (!step_.takesRuns()) {
            requireEffective(table_, where, first);
        }
        if (yieldsToTyped(settings_, first)) {
            table_.fail(where,
                        fmt::format("this step sweeps {0}, so that cannot be given with --set too. To choose "
                                    "its values, give --sweep {0}=A,B,C",
                                    keyOf(first)));
        }
        const auto other = given.find(keyOf(first));
        const std::vector<std::string>& values = other != given.end() ? other->second : written;
        if (step_.points.size() * values.size() > kMaxPoints) {
            table_.fail(where, fmt::format("a step may have {} points at most", kMaxPoints));
        }
        for (const SweepPoint& point : std::exchange(step_.points, {})) {
            for (const std::string& value : values) {
                step_.points.emplace_back(point).push_back(value);
            }
        }
    }

    [[nodiscard]] std::string quantityIn(const DataTable& table, std::string_view key) const {
        // Only a user's own device knows the names of its readings.
        std::string typed = db::lowerCase(table.text(key));
        for (const auto& [device, own] : settings_.sections.named<OwnDeviceSettings>()) {
            if (step_.scan != nullptr && (typed + '_').starts_with(fmt::format("device_{}_", device))) {
                return typed;
            }
        }
        std::vector<std::string_view> known(kFitQuantities.begin(),
                                            step_.fit ? kFitQuantities.end() : kFitQuantities.begin());
        std::ranges::transform(step_.quantities, std::back_inserter(known), &StepQuantity::name);
        return std::string(*table.choose(key, "quantity of this step named", table.text(key), known));
    }

    [[nodiscard]] Graph graphIn(std::string_view key) const {
        const DataTable graph = table_.table(key);
        graph.allow({"x", "y"});
        if (step_.points.size() < 2) {
            table_.fail(key, fmt::format("a {} needs a sweep", key));
        }
        const SweepPoint& swept = step_.points.front();
        const std::string x = db::lowerCase(graph.text("x"));
        for (const std::string& setting : {x, fmt::format("by_hand.{}.value", x)}) {
            if (std::ranges::count(swept, setting, keyOf) != 0) {
                return {setting, quantityIn(graph, "y"), setting};
            }
        }
        return {quantityIn(graph, "x"), quantityIn(graph, "y"), std::string(keyOf(swept.back()))};
    }

    void readGraphs() {
        if (table_.has("plot")) {
            if (step_.scan == nullptr) {
                table_.fail("plot", "only a scan has a plot of its own");
            }
            step_.plot = graphIn("plot");
        }
        if (table_.has("fit")) {
            step_.fit = graphIn("fit");
        }
    }

    void readJudgement() {
        for (const DataTable& given : table_.tables("limits")) {
            given.allow({"quantity", "min", "max", "cause"});
            Limit& limit = step_.limits.emplace_back(Limit{quantityIn(given, "quantity"), given.number("min"),
                                                           given.number("max"), given.text("cause")});
            limit.cause = limit.cause.empty() ? limit.quantity : limit.cause;
            if ((!limit.least && !limit.most) || limit.least.value_or(-HUGE_VAL) > limit.most.value_or(HUGE_VAL)) {
                given.fail("min", "a limit needs a min, a max, or both in that order");
            }
        }
        const DataTable stores = table_.table("store");
        for (const std::string& kind : stores.keys()) {
            if (stores
                    .choose(kind, "kind of calibration", kind, db::kCalibrationKinds, &db::CalibrationKind::name)
                    ->name == "template") {
                stores.fail(kind, fmt::format("{} is no kind of calibration that a step can store", kind));
            }
            step_.stores.emplace_back(kind, quantityIn(stores, kind));
        }
        if (!step_.judgesChannels && step_.scan != nullptr && (!step_.stores.empty() || step_.blocking)) {
            table_.fail("", "store and blocking need a measurement of each channel");
        }
    }

    void checkPoint(const Settings& at) const {
        if (step_.takesRuns()) {
            if (at.procedure.runEvents == 0 && at.procedure.runSeconds == 0) {
                throw InputError(
                    "its runs would never end: give run = { events = 1000 } or run = { seconds = 60 }");
            }
            std::ignore = digitizerKindOf(at.digitizer).shapeOf(at);
        } else {
            std::ignore = selfTriggeredShape(at);
        }
        // Without supply.volts, the bias is known only once the supply has been asked. The runner checks it then.
        if (step_.bias == true && at.supply.hasVolts()) {
            requireAllowedBias(at.supply, at.supply.biasVolts());
        }
        for (const std::string& name : step_.sectionsChanged("bias")) {
            const Settings::Supply own = withOnlySupply(at, name).supply;
            requireAllowedBias(own, own.volts);
        }
        if (step_.needsCable() && !at.crate.isTracker()) {
            std::ignore = pulseTrainFor(at);
        }
    }

    const DataTable& table_;
    const Settings& settings_;
    Step step_;
};

}  // namespace

void requireEffective(const DataTable& table, std::string_view where, std::string_view assignment) {
    constexpr std::array<std::string_view, 15> kEffective{
        "device.",          "supply.",          "bias.",
        "stage.",           "by_hand.",         "pulser.",
        "procedure.",       "peaks.",           "crate.samples",
        "crate.laser_",     "pulses.threshold", "pulses.template",
        "calib.pe_per_mev", "calo.threshold=",  "beam.test_beam_mev"};
    if (std::ranges::none_of(kEffective, [&](std::string_view start) { return assignment.starts_with(start); })) {
        table.fail(where,
                   fmt::format("a step cannot set {} unless it takes runs, as with run = {{ events = 1000 }}",
                               keyOf(assignment)));
    }
}

void SharedSettings::include(const DataTable& root) {
    for (const auto& [key, own] : {std::pair{"defaults", &defaults}, {"set", &set}}) {
        const std::vector<std::string> more = harmlessAssignments(root, key);
        own->insert(own->begin(), more.begin(), more.end());
    }
}

Step readStep(const DataTable& table, const SharedSettings& shared, const Settings& settings,
              const GivenSweeps& given) {
    return StepReader(table, settings).read(shared, given);
}

}  // namespace beambench::bench
