#pragma once

#include "beambench/amplitude.hpp"

namespace beambench::bench {

struct CsvSpeed {
    double rowsPerS = 0;
    double limitRowsPerS = 0;  ///< of only turning the rows' digits, which are in memory, into numbers
};

/// Times how fast one thread reads a CSV file of generated events.
[[nodiscard]] CsvSpeed measureCsvReading(const amplitude::Source& source, double seconds);

}  // namespace beambench::bench
