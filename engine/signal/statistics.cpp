#include "engine/signal/statistics.hpp"

#include <gsl/gsl_fft_real.h>
#include <gsl/gsl_fit.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace beambench::signal {

std::vector<double> noiseSpectrum(std::span<const std::int16_t> samples) {
    constexpr std::size_t kSize = kSpectrumSamples;
    constexpr double kWindowPower = 3.0 * kSize / 8;
    const std::size_t segments = samples.size() / kSize;
    std::array<double, kSize> hann{};
    for (std::size_t i = 0; i < kSize; ++i) {
        hann.at(i) = std::pow(std::sin(std::numbers::pi * static_cast<double>(i) / kSize), 2);
    }
    std::vector<double> power(segments > 0 ? (kSize / 2) - 1 : 0);
    for (std::size_t s = 0; s < segments; ++s) {
        const auto segment = samples.subspan(s * kSize, kSize);
        const double mean = std::accumulate(segment.begin(), segment.end(), 0.0) / kSize;
        std::array<double, kSize> data{};
        std::ranges::transform(segment, hann, data.begin(),
                               [&](double value, double weight) { return (value - mean) * weight; });
        gsl_fft_real_radix2_transform(data.data(), 1, kSize);
        for (std::size_t k = 1; k <= power.size(); ++k) {
            power[k - 1] += (data.at(k) * data.at(k) + data.at(kSize - k) * data.at(kSize - k)) / kWindowPower /
                            static_cast<double>(segments);
        }
    }
    return power;
}

double median(std::vector<double> values) {
    const auto middle = values.begin() + (std::ssize(values) / 2);
    std::ranges::nth_element(values, middle);
    return values.empty() ? NAN : *middle;
}

std::optional<Line> fitLine(std::span<const double> x, std::span<const double> y) {
    if (x.empty() || std::ranges::min(x) == std::ranges::max(x)) {
        return std::nullopt;
    }
    Line line;
    double unused = 0;
    gsl_fit_linear(x.data(), 1, y.data(), 1, x.size(), &line.intercept, &line.slope, &unused, &unused, &unused,
                   &unused);
    return line;
}

}  // namespace beambench::signal
