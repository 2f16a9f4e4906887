#pragma once

#include <cstdint>
#include <string>

namespace beambench::db {

/// The engine works on int16, so unsigned samples reach it less this, and get it back when they are stored.
inline constexpr std::int32_t kUnsignedOffset = 32768;

/// What the counts of a run stand for in its source. They differ only for floats and for wider integers.
struct SampleScale {
    bool isUnsigned = false;
    std::uint32_t bits = 12;  ///< of the ADC, as far as is known
    double step = 1;
    double zero = 0;
    std::string unit;  ///< empty if the source does not say

    [[nodiscard]] bool isPlain() const { return step == 1 && zero == 0; }
    [[nodiscard]] std::string unitName() const {
        const char* unknown = isPlain() ? "ADC counts" : "the file's unit";
        return unit.empty() ? unknown : unit;
    }
    [[nodiscard]] double ofStored(double counts) const { return zero + (step * counts); }
    [[nodiscard]] double ofEngine(double counts) const {
        return ofStored(counts + (isUnsigned ? kUnsignedOffset : 0));
    }
};

}  // namespace beambench::db
