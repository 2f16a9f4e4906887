#include "engine/calo/pulses/curve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::calo {
namespace {

void validate(const PulseTemplate& shape) {
    constexpr double kFinestStep = 1.0 / 1024;
    const double samples = shape.step * (static_cast<double>(shape.values.size()) - 1);
    if (shape.values.size() < 3 ||
        !(shape.step >= kFinestStep && samples >= 2 && samples <= kMaxTemplateSamples)) {
        throw InputError(fmt::format(
            "a pulse template must span 2 to {} samples with 3 or more values, 1/1024 of a sample or more apart; "
            "this has {} values, {} apart",
            kMaxTemplateSamples, shape.values.size(), shape.step));
    }
    if (!std::ranges::all_of(shape.values, [](double value) { return std::abs(value) < 1e100; }) ||
        !std::ranges::any_of(shape.values, [](double value) { return std::abs(value) > 1e-100; })) {
        throw InputError("a pulse template's values must be finite, and not all 0");
    }
    if (!(shape.tolerance >= 0 && shape.tolerance <= kMaxTemplateTolerance)) {
        throw InputError(fmt::format("a pulse template's tolerance must be from 0 to {}, not {}",
                                     kMaxTemplateTolerance, shape.tolerance));
    }
}

}  // namespace

Curve::Curve(PulseTemplate shape) : shape_(std::move(shape)) {
    validate(shape_);
    const auto highest = std::ranges::max_element(shape_.values, {}, [](double value) { return std::abs(value); });
    const auto index = static_cast<double>(highest - shape_.values.begin());
    double low = std::max(index - 1, 0.0);
    double high = std::min(index + 1, last());
    while (high - low > 1e-6) {
        const double third = (high - low) / 3;
        if (std::abs(given(low + third)) < std::abs(given(high - third))) {
            low += third;
        } else {
            high -= third;
        }
    }
    peak_ = std::abs(given(low)) > std::abs(*highest) ? low : index;
    height_ = given(peak_);
}

/// Interpolates the template's values with a Catmull-Rom spline.
double Curve::given(double index) const {
    if (!(index >= 0 && index <= last())) {
        return 0;
    }
    const double whole = std::floor(index);
    const auto value = [&](double offset) {
        return shape_.values[static_cast<std::size_t>(std::clamp(whole + offset, 0.0, last()))];
    };
    const double f = index - whole;
    const double rise = value(1) - value(0);
    const double slope = (value(1) - value(-1)) / 2;
    const double nextSlope = (value(2) - value(0)) / 2;
    return value(0) + (f * (slope + f * (3 * rise - 2 * slope - nextSlope + f * (slope + nextSlope - 2 * rise))));
}

double Curve::toHalfHeight(double direction) const {
    constexpr double kStep = 1.0 / 64;
    double distance = kStep;
    while (at(direction * distance) > 0.5) {
        distance += kStep;
    }
    return distance - (kStep / 2);
}

}  // namespace beambench::calo
