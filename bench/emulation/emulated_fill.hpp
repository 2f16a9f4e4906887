#pragma once

#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "boards/detector/detector.hpp"

namespace beambench::bench {

/// Digitizes an emulated shot straight into memory for an engine, without a crate.
class EmulatedFill {
public:
    explicit EmulatedFill(const calo::Config& config)
        : length_(config.samples), samples_(config.channels.size() * length_), channels_(config.channels.size()) {}

    /// The fill is valid until the next call.
    calo::Fill digitize(const emulator::Detector& detector, const emulator::Shot& shot) {
        for (std::size_t c = 0; c < channels_.size(); ++c) {
            const std::span row = std::span(samples_).subspan(c * length_, length_);
            detector.digitize(shot, c, 0, row);
            channels_[c] = row;
        }
        return {channels_, std::as_bytes(std::span(samples_))};
    }

private:
    std::size_t length_;
    std::vector<std::int16_t> samples_;
    std::vector<std::span<const std::int16_t>> channels_;
};

}  // namespace beambench::bench
