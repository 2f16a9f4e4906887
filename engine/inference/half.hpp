#pragma once

// FP16 numbers on a host that may have no type for them.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace beambench::inference {

inline constexpr float kLeastNormalHalf = 0x1p-14F;
inline constexpr float kLargestHalf = 65504;

/// Rounds as FP16 does, but a number beyond FP16's range stays finite.
[[nodiscard]] inline float narrow(float value) {
    if (std::abs(value) < kLeastNormalHalf) {
        // Near 0.5, the step of FP32 equals the smallest step of FP16.
        return std::copysign((std::abs(value) + 0.5F) - 0.5F, value);
    }
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isnan(value) ? value : std::bit_cast<float>((bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFU);
}

[[nodiscard]] inline std::uint16_t toHalf(float value) {
    const float size = std::abs(narrow(value));
    std::uint32_t bits = std::isnan(size) ? 0x7E00 : 0x7C00;
    if (size < kLeastNormalHalf) {
        bits = static_cast<std::uint32_t>(size * 0x1p24F);
    } else if (size <= kLargestHalf) {
        bits = (std::bit_cast<std::uint32_t>(size) >> 13) - (112U << 10);
    }
    return static_cast<std::uint16_t>(bits | (std::signbit(value) ? 0x8000U : 0U));
}

[[nodiscard]] inline float fromHalf(std::uint16_t bits) {
    const std::uint32_t rest = bits & 0x7FFFU;
    const std::uint32_t bias = rest >= 0x7C00 ? 224 : 112;
    const float size =
        rest < 0x400 ? static_cast<float>(rest) * 0x1p-24F : std::bit_cast<float>((rest << 13) + (bias << 23));
    return (bits & 0x8000U) != 0 ? -size : size;
}

}  // namespace beambench::inference
