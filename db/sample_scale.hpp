#pragma once

#include <cstdint>
#include <string>

namespace beambench::db {

/// The engine works on int16, so this is subtracted from unsigned samples, and added again when they are stored.
inline constexpr std::int32_t kUnsignedOffset = 32768;

/// How a run's counts relate to the source's values: value = zero + step * count. For an ADC's own codes, the step
/// is 1 and the zero 0.
struct SampleScale {
    bool isUnsigned = false;
    std::uint32_t bits = 12;  ///< the ADC's resolution, as far as it is known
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
