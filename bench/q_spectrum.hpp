#pragma once

#include <filesystem>
#include <span>

#include "engine/precession/q_method.hpp"

namespace beambench::bench {

/// The Q-sums of all undamaged fills in some runs, each given by its first file. Throws InputError for runs that
/// are binned differently, or that hold the same fills, which would make the errors too small.
[[nodiscard]] precession::QSpectrum readQSpectrum(std::span<const std::filesystem::path> runs, double binNs);

}  // namespace beambench::bench
