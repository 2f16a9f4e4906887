#include "bench/instruments/stage_reports.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/calibration/calibration.hpp"
#include "bench/instruments/instruments.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/sqlite/logbook.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

Stage stageOf(const Settings& settings) {
    Stage stage(settings);
    if (stage.axes().empty()) {
        throw InputError(
            "there is no stage: describe each of its axes in the settings, in a section such as [stage.x]");
    }
    return stage;
}

/// The report fails if `error` is not empty, or if an axis cannot be read.
Report describeStage(const Stage& stage, std::string error) {
    Report::Rows rows;
    for (const Stage::Axis& axis : stage.axes()) {
        try {
            const instruments::AxisStatus status = axis.status();
            const InstrumentDescription description = describeInstrument(*axis.link);
            Report& row = rows.emplace_back().add("axis", axis.name);
            row.add("mm", status.homed ? std::optional(status.mm) : std::nullopt).add("homed", status.homed);
            row.add("moving", status.moving).add("min_mm", axis.settings.minMm).add("max_mm", axis.settings.maxMm);
            row.add("emulated", description.emulated)
                .add("identity", description.identity)
                .add("fault", status.fault);
        } catch (const DeviceError& failure) {
            error = error.empty() ? failure.what() : error;
        }
    }
    Report report;
    if (!error.empty()) {
        report.add("error", error).fail(error);
    }
    return report.addRows("axes", rows);
}

void endIfWanted(const std::function<bool()>& isCancelled) {
    if (interrupted() || (isCancelled && isCancelled())) {
        throw DeviceError("the move was interrupted");
    }
}

/// `goal` is what the logbook says once `work` has succeeded.
Report driveStage(const Stage& stage, const std::string& goal, const std::filesystem::path& database,
                  const std::function<void()>& work) {
    std::string error;
    try {
        work();
    } catch (const DeviceError& failure) {
        error = failure.what();
    }
    try {
        db::Database opened(database, std::chrono::seconds(2));
        db::Logbook(opened).add({.kind = "stage",
                                 .author = loginName(),
                                 .run = db::Catalogue(opened).runInProgress(),
                                 .text = error.empty() ? "the stage was " + goal
                                                       : fmt::format("the stage was not {}: {}", goal, error)});
    } catch (const std::exception& failure) {
        logWarning(fmt::format("the move is not in the logbook: {}", failure.what()));
    }
    return describeStage(stage, error);
}

}  // namespace

Report reportStage(const Settings& settings) {
    return describeStage(stageOf(settings), "");
}

Report moveStage(const StageMove& move, const Settings& settings, const std::filesystem::path& database,
                 const std::function<bool()>& isCancelled) {
    const Stage stage = stageOf(settings);
    Stage::Targets targets;
    std::vector<std::string> places;
    for (const std::string& typed : move.targets) {
        const std::size_t sign = typed.find('=');
        const std::size_t start = sign + (typed.find("=+") == sign ? 2 : 1);
        double mm = sign == std::string::npos ? NAN : wire::parseNumber<double>(typed.substr(start)).value_or(NAN);
        if (!std::isfinite(mm)) {
            throw InputError(fmt::format("'{}' is not an axis with a position in mm, such as x=12.5", typed));
        }
        const Stage::Axis& axis = stage.named(typed.substr(0, sign));
        if (move.isRelative) {
            mm += axis.mm();
        }
        if (!targets.emplace(axis.name, mm).second) {
            throw InputError(fmt::format("the axis {} is named twice", axis.name));
        }
        places.push_back(fmt::format("{} = {:g} mm", axis.name, mm));
    }
    return driveStage(stage, fmt::format("moved to {}", fmt::join(places, ", ")), database,
                      [&] { stage.moveTo(targets, [&] { endIfWanted(isCancelled); }); });
}

Report homeStage(std::vector<std::string> names, const Settings& settings, const std::filesystem::path& database,
                 const std::function<bool()>& isCancelled) {
    const Stage stage = stageOf(settings);
    if (names.empty()) {
        std::ranges::transform(stage.axes(), std::back_inserter(names), &Stage::Axis::name);
    }
    return driveStage(stage, fmt::format("homed in {}", fmt::join(names, ", ")), database,
                      [&] { stage.home(names, [&] { endIfWanted(isCancelled); }); });
}

Report stopStage(const Settings& settings) {
    const Uninterruptible whole;
    const Stage stage = stageOf(settings);
    return describeStage(stage, stage.stop());
}

}  // namespace beambench::bench
