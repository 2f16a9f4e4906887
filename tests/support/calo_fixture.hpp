#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "engine/cuda/device.hpp"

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

/// A suite that runs once for each backend.
class OnBackend : public testing::TestWithParam<Backend> {
public:
    static std::string name(const testing::TestParamInfo<Backend>& info) {
        return std::string(backendName(info.param));
    }

protected:
    void SetUp() override {
        if (GetParam() == Backend::Cuda && !cuda::probe().usable) {
            GTEST_SKIP() << cuda::probe().text;
        }
    }
};

}  // namespace beambench::test
