#pragma once

#include "beambench/calo.hpp"

namespace beambench::calo {

/// A template as a smooth function of the time from its peak, in samples, with a peak of 1.
class Curve {
public:
    /// Throws InputError.
    explicit Curve(PulseTemplate shape);

    /// The value at that many samples after the peak. It is 0 outside the template.
    [[nodiscard]] double at(double samples) const { return given((samples / shape_.step) + peak_) / height_; }

    [[nodiscard]] double before() const { return peak_ * shape_.step; }
    [[nodiscard]] double after() const { return (last() - peak_) * shape_.step; }
    /// The full width at half height, in samples.
    [[nodiscard]] double width() const { return toHalfHeight(-1) + toHalfHeight(1); }

private:
    [[nodiscard]] double last() const { return static_cast<double>(shape_.values.size() - 1); }
    [[nodiscard]] double given(double index) const;
    [[nodiscard]] double toHalfHeight(double direction) const;

    PulseTemplate shape_;
    double peak_ = 0;  ///< where the peak is, as a fractional index into the values
    double height_ = 1;
};

}  // namespace beambench::calo
