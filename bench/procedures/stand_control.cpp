#include "bench/procedures/stand_control.hpp"

#include <fmt/format.h>

#include <utility>

namespace beambench::bench {

void StandControl::prepare(const Step& step, std::span<const std::string> point) {
    const Settings at = step.settingsAt(stand_.settings(), point);
    askForChanges(step, at);
    stage_.moveFor(step, at);
    for (const std::string& name : step.sectionsChanged("device")) {
        setOwnDevice(name, at.sections.named<OwnDeviceSettings>().at(name));
    }
    for (const std::string& name : step.sectionsChanged("bias")) {
        stand_.supplies().at(name).rampTo(withOnlySupply(at, name).supply, stand_.abortCheck());
    }
    if (step.bias == true) {
        askForBias(stand_.instruments().workingBias(at.supply));
        stand_.biasOn(at.supply);
    } else if (step.bias == false) {
        askForBias(0);
        stand_.biasOff();
    }
    if (at.procedure.offsetDac >= 0 && step.scan == nullptr) {
        stand_.takeCratesBack();
        setEveryOffset(static_cast<std::uint16_t>(at.procedure.offsetDac));
    }
}

void StandControl::askForChanges(const Step& step, const Settings& at) {
    for (const std::string& name : step.sectionsChanged("by_hand")) {
        const double value = at.sections.named<ByHandSettings>().at(name).value;
        prompts_.requireByHand("by_hand." + name, value, fmt::format("Set {} to {:g}", name, value));
    }
    if (const double mev = at.beam.testBeamMev; step.changes("beam.test_beam_mev")) {
        prompts_.requireByHand("beam", mev, fmt::format("Set the beam's energy to {:g} MeV", mev));
        stand_.lab().beamHasEnergy(mev);
    }
}

void StandControl::setOwnDevice(const std::string& name, const OwnDeviceSettings& wanted) {
    instruments::PythonDevice& device = *stand_.instruments().ownDevices().at(name);
    const auto orAlarm = [&](const std::function<bool()>& work) {
        try {
            return work();
        } catch (const DeviceError& error) {
            const std::string message =
                fmt::format("the device {} was not set to {}: {}", name, wanted.value, error.what());
            alarms_.set("set_device_" + name, message, "Check the device, and the Python program that serves it");
            throw DeviceError(message);
        }
    };
    // The device cannot be read while it is being set.
    const SlowControl::Suspension meanwhile(slow_);
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(wanted.setSeconds);
    orAlarm([&] {
        device.beginSetting(wanted.value);
        return true;
    });
    const auto isSet = [&] {
        const bool isDone = device.isSet();
        if (!isDone && std::chrono::steady_clock::now() > end) {
            throw DeviceError(fmt::format("set() has not returned within device.{}.set_seconds", name));
        }
        return isDone;
    };
    while (!orAlarm(isSet)) {
        stand_.watch();
    }
    alarms_.set("set_device_" + name, "");
}

// Without a supply under the bench's control, the operator is asked for each change.
void StandControl::askForBias(double volts) {
    if (stand_.hasSupply() || voltsSetByHand_ == volts) {
        return;
    }
    const std::string request =
        volts == 0 ? "Ramp the bias down, and switch it off" : fmt::format("Ramp the bias to {} V", volts);
    if (declinedVolts_ == volts || !prompts_.confirm(request)) {
        declinedVolts_ = volts;
        throw NotAvailable("the operator did not set the bias");
    }
    voltsSetByHand_ = volts;
}

void StandControl::setEveryOffset(std::uint16_t code) {
    for (const CrateUnderTest& tested : stand_.crates()) {
        OffsetCodes codes = tested.digitizer().offsets();
        for (auto& [channel, own] : codes) {
            own = code;
        }
        tested.digitizer().setOffsets(codes);
    }
}

bool StandControl::moveCableTo(std::uint32_t place, const std::string& sensor) {
    if (!crateWithCable_) {
        stand_.biasOff();
    }
    const db::Places places = stand_.places();
    const bool connected = prompts_.confirm(
        fmt::format("Connect the pulser to the cable of sensor {} ({}), in the sensor's place{}", sensor,
                    places.nameOf(place), stand_.hasSupply() ? "" : ", with the bias off"));
    if (connected) {
        voltsSetByHand_ = 0;
    }
    const std::size_t crate = stand_.indexOfCrateAt(place);
    if (crateWithCable_ != crate) {
        takeCableOff();
    }
    crateWithCable_ = crate;
    stand_.lab().pulserIsOn(crate, places.channelAt(place));
    return connected;
}

void StandControl::reconnectSensors() {
    if (crateWithCable_) {
        takeCableOff();
        prompts_.confirm("Take the pulser off, and connect every sensor again");
    }
}

void StandControl::takeCableOff() {
    if (const std::optional<std::size_t> crate = std::exchange(crateWithCable_, std::nullopt)) {
        stand_.lab().pulserIsOn(*crate, std::nullopt);
    }
}

}  // namespace beambench::bench
