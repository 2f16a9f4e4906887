#pragma once

#include <memory>

#include "bench/instruments/emulated.hpp"
#include "drivers/instruments/pulser.hpp"

namespace beambench::bench {

/// What surrounds the detector: the beam, the cables, and the instruments that the settings do not name.
///
/// This class is a real lab. There an operator moves the cables, and what an instrument does reaches the detector
/// by itself, so the bench has nothing to do. An emulated lab does all of that in their place.
class Lab {
public:
    enum class Work : std::uint8_t {
        Run,            ///< with beam, and with the nominal bias while the lab's own supply is off
        Commissioning,  ///< without beam, and without bias while the supply is off
    };

    Lab() = default;
    Lab(const Lab&) = delete;
    Lab& operator=(const Lab&) = delete;
    virtual ~Lab() = default;

    /// Whether a person must do what a procedure asks for.
    [[nodiscard]] virtual bool needsOperator() const { return true; }
    /// The sensors' working bias, if the lab knows it. In a real lab only the user does.
    [[nodiscard]] virtual std::optional<double> sensorVolts() const { return std::nullopt; }
    /// The bias that the sensors have while the lab's own supply is off, if they have any.
    [[nodiscard]] virtual std::optional<double> voltsWhileOwnSupplyIsOff(
        const Settings::Emulator& /*emulated*/) const {
        return std::nullopt;
    }
    /// The address of the lab's own instrument of that kind, which is started now. Empty if it has none.
    virtual std::string startInstrument(InstrumentKind /*kind*/, const Settings::Emulator& /*emulated*/,
                                        const std::filesystem::path& /*database*/) {
        return "";
    }

    /// The settings, as assignments, that reach the axis of that name of the lab's own stage, which is started
    /// now. Empty if it has no such axis.
    virtual std::vector<std::string> startAxis(const std::string& /*name*/,
                                               const Settings::Emulator& /*emulated*/) {
        return {};
    }

    // These tell the lab what the bench has just done, or has asked the operator to do. They throw DeviceError.

    virtual void biasIsAt(double /*volts*/) {}
    virtual void axisIsAt(const std::string& /*name*/, double /*mm*/) {}
    virtual void beamHasEnergy(double /*mev*/) {}
    /// Whether the next events are to be taken with beam. This changes nothing in a lab whose work is a run.
    virtual void needBeam(bool /*needed*/) {}
    /// The pulses that the pulser now sends, or nothing if it is off.
    virtual void pulserSends(const std::optional<instruments::PulseTrain>& /*train*/) {}
    /// The pulser is now connected to a channel's cable, or to none of that crate. Crates are counted from 0.
    virtual void pulserIsOn(std::size_t /*crate*/, std::optional<std::uint32_t> /*channel*/) {}
};

/// An emulated lab around the detectors that have these plugs or, if there are none, a real one.
[[nodiscard]] std::unique_ptr<Lab> labAround(std::vector<LabPlug> plugs, Lab::Work work);
/// An emulated lab that has instruments, and no detector.
[[nodiscard]] std::unique_ptr<Lab> emptyEmulatedLab();

}  // namespace beambench::bench
