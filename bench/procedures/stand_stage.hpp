#pragma once

#include "bench/instruments/slow_control.hpp"
#include "bench/procedures/operator.hpp"
#include "bench/procedures/test_stand.hpp"

namespace beambench::bench {

/// Where a step wants one of its axes at a point, in mm. Throws InputError if that is not known, or not allowed.
[[nodiscard]] double targetOf(const std::string& axis, const Settings& at, const TestStand& stand);

/// Moves a test stand's axes for the steps, or has the operator move them.
class StandStage {
public:
    StandStage(TestStand& stand, Prompts& prompts, AlarmLog& alarms, SlowControl& slow)
        : stand_(stand), prompts_(prompts), alarms_(alarms), slow_(slow) {}

    /// Moves the axes that the step sets or sweeps to where `at` says. Throws NotAvailable if the operator does
    /// not move one, and DeviceError if the move failed and may be tried again.
    void moveFor(const Step& step, const Settings& at);
    /// Takes the axes with motors back to their position_mm.
    void moveBack();
    /// Where the axes without motors were last put.
    [[nodiscard]] const Stage::Targets& positionsByHand() const { return byHand_; }

private:
    void drive(const Stage::Targets& targets);

    TestStand& stand_;
    Prompts& prompts_;
    AlarmLog& alarms_;
    SlowControl& slow_;
    Stage::Targets byHand_;
    Stage::Targets origins_;
};

}  // namespace beambench::bench
