#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace beambench::signal {

inline constexpr std::size_t kSpectrumSamples = 1024;

/// Welch's estimate of the noise power, from the first frequency above 0 to the last below Nyquist's. White noise
/// gives its variance in each bin. Empty for fewer than kSpectrumSamples.
[[nodiscard]] std::vector<double> noiseSpectrum(std::span<const std::int16_t> samples);

/// For an even count, this is the upper of the two middle values. For no values, it is NaN.
[[nodiscard]] double median(std::vector<double> values);

struct Line {
    double intercept = 0;
    double slope = 0;
};

/// A least-squares line. Returns nothing unless there are at least two different x.
[[nodiscard]] std::optional<Line> fitLine(std::span<const double> x, std::span<const double> y);

}  // namespace beambench::signal
