#pragma once

// The aie backend of the matrix elements, on the board, server or emulator that the settings name.

#include "beambench/amplitude.hpp"
#include "bench/workloads/amplitude/settings.hpp"
#include "boards/vck190/emulator/array.hpp"

namespace beambench::bench {

/// All three functions throw InputError, and the last two also DeviceError.
[[nodiscard]] vck190::ArraySetup arraySetupOf(const AieSettings& aie);
[[nodiscard]] std::unique_ptr<vck190::Device> openVck190(const AieSettings& aie);
/// The array computes in f32. The CPU does numerically unstable events again in f64.
[[nodiscard]] std::unique_ptr<amplitude::Engine> makeAieEngine(const amplitude::Config& config,
                                                               std::unique_ptr<vck190::Device> device);

}  // namespace beambench::bench
