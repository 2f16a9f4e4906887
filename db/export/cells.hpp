#pragma once

// Turns stored numbers into the cells of an exported table.

#include <fmt/format.h>

#include <cmath>

#include "db/export/tables.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {

template <class Integer>
Cell whole(Integer value) {
    return static_cast<std::int64_t>(value);
}

/// Plain ADC counts stay whole numbers. Scaled values are rounded to 12 digits, which hides the rounding of
/// doubles.
inline Cell inSourceUnit(const SampleScale& scale, std::int64_t counts, double value) {
    return scale.isPlain() ? Cell(counts) : wire::parseNumber<double>(fmt::format("{:.12g}", value)).value_or(NAN);
}

inline Cell sampleCell(const SampleScale& scale, std::int32_t counts) {
    return inSourceUnit(scale, counts, scale.ofStored(counts));
}

}  // namespace beambench::db
