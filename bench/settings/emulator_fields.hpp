#pragma once

// The part of the schema that describes the emulator and its beam.

#include "bench/settings/settings.hpp"

namespace beambench::bench {

[[nodiscard]] std::vector<Field> beamFields(Settings& s);
[[nodiscard]] std::vector<Field> emulatorFields(Settings::Emulator& e);

}  // namespace beambench::bench
