#pragma once

// What a user can choose from, as tables.

#include "bench/api/table.hpp"

namespace beambench::bench {

/// The procedures that come with the bench. `sweeps` has a line for each swept setting of a scan, as for --sweep.
[[nodiscard]] Table offeredProcedures();

/// The digitizers on USB, and then each kind's emulator, which has no address.
[[nodiscard]] Table offeredSources();

}  // namespace beambench::bench
