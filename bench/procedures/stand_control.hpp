#pragma once

#include "bench/procedures/stand_stage.hpp"

namespace beambench::bench {

/// Sets a test stand up for the steps: the beam, the stage, the user's own devices, the bias, the offsets and the
/// pulser's cable. It asks the operator for what no instrument can do, and remembers what the operator has done.
class StandControl {
public:
    StandControl(TestStand& stand, Prompts& prompts, AlarmLog& alarms, SlowControl& slow)
        : stand_(stand), prompts_(prompts), alarms_(alarms), slow_(slow), stage_(stand, prompts, alarms, slow) {}

    [[nodiscard]] TestStand& stand() const { return stand_; }
    [[nodiscard]] Prompts& prompts() const { return prompts_; }
    [[nodiscard]] StandStage& stage() { return stage_; }

    /// Sets all up for one point of a step. Throws NotAvailable if the operator skips a request.
    void prepare(const Step& step, std::span<const std::string> point = {});
    /// A bias that the operator has declined to set is not asked for again until this is called.
    void forgetDeclinedBias() { declinedVolts_.reset(); }
    /// The bias that the operator has last set by hand, or 0.
    [[nodiscard]] double voltsSetByHand() const { return voltsSetByHand_.value_or(0); }

    /// Has the pulser connected in a sensor's stead, with the bias off. Returns false if the operator skips that.
    bool moveCableTo(std::uint32_t place, const std::string& sensor);
    /// If the cable has been moved, has it taken off and every sensor connected again.
    void reconnectSensors();
    /// Only tells the lab that the cable is off. The operator is not asked.
    void takeCableOff();

private:
    void askForChanges(const Step& step, const Settings& at);
    void setOwnDevice(const std::string& name, const OwnDeviceSettings& wanted);
    void askForBias(double volts);
    void setEveryOffset(std::uint16_t code);

    TestStand& stand_;
    Prompts& prompts_;
    AlarmLog& alarms_;
    SlowControl& slow_;
    StandStage stage_;
    std::optional<std::size_t> crateWithCable_;  ///< counted from 0
    std::optional<double> voltsSetByHand_;
    std::optional<double> declinedVolts_;
};

}  // namespace beambench::bench
