#include "boards/detector/pulse_shape.hpp"

#include <cmath>
#include <cstddef>
#include <vector>

namespace beambench::emulator {
namespace {

constexpr double kStepsPerNs = 64;

/// A log-normal peak and a Gaussian undershoot, set to the width and depth of g-2's beam templates.
double formula(double ns) {
    constexpr double kRiseNs = 10;
    constexpr double kWidth = 0.2108;
    const double logTime = std::log1p(ns / kRiseNs) / kWidth;
    const double dip = (ns - 17) / 5;
    return std::exp(-logTime * logTime / 2) - (0.049 * std::exp(-dip * dip / 2));
}

std::vector<double> tabulate() {
    std::vector<double> table(static_cast<std::size_t>((kPulseEndNs - kPulseStartNs) * kStepsPerNs) + 2);
    for (std::size_t i = 0; i < table.size(); ++i) {
        table[i] = formula(kPulseStartNs + (static_cast<double>(i) / kStepsPerNs)) / formula(0);
    }
    return table;
}

}  // namespace

double pulseShape(double ns) {
    static const std::vector<double> table = tabulate();
    if (ns <= kPulseStartNs || ns >= kPulseEndNs) {
        return 0;
    }
    const double position = (ns - kPulseStartNs) * kStepsPerNs;
    const auto below = static_cast<std::size_t>(position);
    return table[below] + ((position - static_cast<double>(below)) * (table[below + 1] - table[below]));
}

}  // namespace beambench::emulator
