#pragma once

// The aie backend of the matrix elements, on whichever end the settings name.

#include "beambench/amplitude.hpp"
#include "bench/workloads/amplitude/settings.hpp"
#include "boards/vck190/emulator/array.hpp"

namespace beambench::bench {

/// All three throw InputError, and the last two DeviceError.
[[nodiscard]] vck190::ArraySetup arraySetupOf(const AieSettings& aie);
[[nodiscard]] std::unique_ptr<vck190::Device> openVck190(const AieSettings& aie);
/// As in f32 elsewhere, unstable events are done again in f64: here by the CPU.
[[nodiscard]] std::unique_ptr<amplitude::Engine> makeAieEngine(const amplitude::Config& config,
                                                               std::unique_ptr<vck190::Device> device);

}  // namespace beambench::bench
