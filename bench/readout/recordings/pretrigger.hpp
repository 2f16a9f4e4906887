#pragma once

#include "db/waveforms/fill_reader.hpp"

namespace beambench::bench {

/// A digitizer may keep fewer samples before its trigger than the `window` that gives the pedestal. If the first
/// fills of `file` show that, this returns how many samples come before the pulses. Rewind the file afterwards.
[[nodiscard]] std::optional<std::uint32_t> shortPretriggerOf(db::FillReader& file, std::uint32_t window);

}  // namespace beambench::bench
