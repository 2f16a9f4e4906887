#pragma once

#include "beambench/amplitude.hpp"

namespace beambench::bench {

struct CsvSpeed {
    double rowsPerS = 0;
    /// The rate of only converting the rows' numbers with the standard library, from a text in memory.
    double baselineRowsPerS = 0;
};

/// Times how fast one thread reads a CSV file of generated events.
[[nodiscard]] CsvSpeed measureCsvReading(const amplitude::Source& source, double seconds);

}  // namespace beambench::bench
