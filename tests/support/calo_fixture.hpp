#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "support/on_backend.hpp"

namespace beambench::test {

/// A fill's samples, channel by channel.
class Waveforms {
public:
    Waveforms(std::size_t channels, std::size_t samples, std::int16_t level = 0)
        : rows_(channels, std::vector<std::int16_t>(samples, level)) {}

    std::vector<std::int16_t>& operator[](std::size_t channel) { return rows_.at(channel); }

    [[nodiscard]] calo::Fill fill() {
        spans_.assign(rows_.begin(), rows_.end());
        return {.channels = spans_};
    }

private:
    std::vector<std::vector<std::int16_t>> rows_;
    std::vector<std::span<const std::int16_t>> spans_;
};

/// Rows of nine crystals.
inline calo::Config configFor(int channels, std::uint32_t samples) {
    calo::Config config{.samples = samples};
    for (int c = 0; c < channels; ++c) {
        config.channels.push_back({.x = c % 9, .y = c / 9});
    }
    return config;
}

/// Not the emulator's shape: a peak of 1 at 0, 3.9 samples wide, with a long tail.
inline double testShape(double samples) {
    return std::exp((1 - (samples / 1.1) - std::exp(-samples / 1.1)) / 2);
}

inline calo::PulseTemplate testTemplate() {
    calo::PulseTemplate shape{.step = 0.1};
    for (int i = -60; i <= 200; ++i) {
        shape.values.push_back(testShape(i * shape.step));
    }
    return shape;
}

/// That shape as g-2 stores it: row 16 peaks at index 9, and row 32 is row 0 a sample earlier.
inline std::string g2TemplateFile() {
    std::vector<float> words{std::bit_cast<float>(32U), std::bit_cast<float>(32U)};
    for (int row = 0; row <= 32; ++row) {
        for (int i = 0; i < 32; ++i) {
            words.push_back(static_cast<float>(0.278 * testShape(i - 9 + ((row - 16) / 32.0))));
        }
    }
    words.push_back(std::bit_cast<float>(1024U));
    words.resize(words.size() + 1025);
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(float)};
}

}  // namespace beambench::test
