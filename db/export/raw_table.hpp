#pragma once

// The table `raw`: every sample of the fills that kept their raw data.

#include "db/export/tables.hpp"

namespace beambench::db {

/// The waveforms in the bank CV; no traces if the event lacks that bank. Throws InputError if they contradict the
/// run's header.
[[nodiscard]] StoredIsland rawWaveforms(const Place& at);

void writeRaw(const Place& at, const TakeRow& row);

}  // namespace beambench::db
