#pragma once

// What the settings say to a bench-top digitizer, and to its emulator. All of it throws InputError.

#include "bench/readout/digitizer.hpp"
#include "boards/benchtop/inputs.hpp"
#include "drivers/benchtop/device.hpp"

namespace beambench::bench {

[[nodiscard]] benchtop::Wishes wishesOf(const Settings::DigitizerChoice& choice);

/// Whether the user has said, by the polarity or by the trigger, that pulses go down.
[[nodiscard]] bool expectsFallingPulses(const Settings& settings);

/// The inputs stand in rows of two, as the emulator's crystals do. With no inputs, the map is that of four.
[[nodiscard]] wire::ChannelMap mapOfInputs(std::vector<unsigned> inputs);

/// The shape of a device with the inputs that the settings list. Its sensors are named after its kind.
[[nodiscard]] RecordShape benchtopShapeOf(const Settings& settings, std::uint32_t samples, double sampleNs);

/// What is plugged into the emulator that the settings ask for.
[[nodiscard]] std::shared_ptr<emulator::Inputs> emulatedInputsFor(const Settings& settings);

/// Whether the settings leave digitizer.address empty, so that an emulator is to be started. They may then name no
/// crate either, or emulated data would pass for those of a real lab.
[[nodiscard]] bool wantsEmulator(const Settings& settings);

/// The way in which the bench's emulated instruments act on those inputs. With null, there is none.
[[nodiscard]] std::vector<LabPlug> plugsInto(const std::shared_ptr<emulator::Inputs>& inputs);

/// For DigitizerKind::inspect, of a kind that can say no more than this.
[[nodiscard]] std::unique_ptr<DigitizerInspector> inspectorThatSays(bool isEmulated);

}  // namespace beambench::bench
