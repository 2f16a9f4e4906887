#include "bench/procedures/stand_stage.hpp"

#include <fmt/format.h>

#include <utility>

namespace beambench::bench {

double targetOf(const std::string& axis, const Settings& at, const TestStand& stand) {
    const AxisSettings own = at.sections.named<AxisSettings>().at(axis);
    const bool isGiven = own.positionMm > -AxisSettings::kFarthestMm;
    if (own.isMovedByHand()) {
        const double usualMm = stand.lab().needsOperator() ? 0 : emulator::kStageMiddleMm;
        return (isGiven ? own.positionMm : usualMm) + own.offsetMm;
    }
    const Stage::Axis& driven = stand.instruments().stage()->named(axis);
    if (!isGiven && !describeInstrument(*driven.link).emulated) {
        throw InputError(
            fmt::format("set stage.{0}.position_mm to the position of the axis {0} at which the beam hits the "
                        "middle of a crystal",
                        axis));
    }
    const double mm = (isGiven ? own.positionMm : emulator::kStageMiddleMm) + own.offsetMm;
    driven.requireWithinLimits(mm);
    return mm;
}

void StandStage::moveFor(const Step& step, const Settings& at) {
    Stage::Targets targets;
    for (const std::string& axis : step.sectionsChanged("stage")) {
        const AxisSettings own = at.sections.named<AxisSettings>().at(axis);
        const double mm = targetOf(axis, at, stand_);
        if (own.isMovedByHand()) {
            prompts_.requireByHand(
                "stage." + axis, mm,
                fmt::format("Move the detector's axis {} to {:g} mm, where {:g} mm is the middle of a crystal",
                            axis, mm, mm - own.offsetMm));
            stand_.lab().axisIsAt(axis, byHand_[axis] = mm);
        } else {
            targets[axis] = mm;
            origins_[axis] = mm - own.offsetMm;
        }
    }
    drive(targets);
}

void StandStage::moveBack() {
    drive(std::exchange(origins_, {}));
}

// A real stage that has run into something is moved again only if a person says so.
void StandStage::drive(const Stage::Targets& targets) {
    if (targets.empty()) {
        return;
    }
    const Stage& stage = *stand_.instruments().stage();
    const bool isEmulated = std::ranges::all_of(
        targets, [&](const auto& own) { return describeInstrument(*stage.named(own.first).link).emulated; });
    try {
        // A reading by the slow control could take a controller's error away from the move.
        const SlowControl::Suspension whileMoving(slow_);
        stage.moveTo(targets, [this] { stand_.watch(); });
    } catch (const StageStopped& stopped) {
        throw ProcedureAborted(stopped.what());
    } catch (const DeviceError& error) {
        alarms_.set("stage_move", error.what(), "Clear the stage's way, and then let the procedure go on");
        const std::string request = fmt::format("A move failed: {}. Clear the stage's way", error.what());
        if (isEmulated ? prompts_.confirm(request) : prompts_.insistOn(request)) {
            throw;
        }
        throw std::runtime_error(error.what());
    }
    alarms_.set("stage_move", "");
    for (const auto& [axis, mm] : targets) {
        stand_.lab().axisIsAt(axis, mm);
    }
}

}  // namespace beambench::bench
