#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace beambench::bench {

/// The mean and the spread of a series of values. Each is NaN while there are too few values.
class Moments {
public:
    void add(double value) {
        const double step = value - mean_;
        mean_ += step / static_cast<double>(++count_);
        spread_ += step * (value - mean_);
    }

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] double mean() const { return count_ > 0 ? mean_ : NAN; }
    /// The standard deviation.
    [[nodiscard]] double width() const {
        return count_ > 1 ? std::sqrt(spread_ / static_cast<double>(count_ - 1)) : NAN;
    }
    /// The root mean square about 0, not about the mean.
    [[nodiscard]] double rms() const {
        return std::sqrt((spread_ / static_cast<double>(count_)) + (mean_ * mean_));
    }
    [[nodiscard]] double meanError() const { return width() / std::sqrt(static_cast<double>(count_)); }

private:
    std::size_t count_ = 0;
    double mean_ = 0;
    double spread_ = 0;
};

}  // namespace beambench::bench
