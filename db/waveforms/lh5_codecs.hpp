#pragma once

// The two ways in which LEGEND's LH5 files compress a waveform.

#include <cstdint>
#include <span>

namespace beambench::db {

// Each fills all of `samples`, and returns false unless the bytes hold exactly that many.

/// The codec uleb128_zigzag_diff: each step from one sample to the next, as a number of varying length.
[[nodiscard]] bool decodeZigzagSteps(std::span<const std::uint8_t> bytes, std::span<double> samples);
/// The codec radware_sigcompress: stretches of samples or of their steps, with as few bits as each stretch needs.
/// `shift` was added to the samples before they were packed.
[[nodiscard]] bool decodeRadware(std::span<const std::uint8_t> bytes, double shift, std::span<double> samples);

}  // namespace beambench::db
