#pragma once

#include <boost/histogram/axis/option.hpp>

#include <cmath>

namespace beambench::bench {

/// An axis of even bins for Boost.Histogram. Its own regular axis rounds, so that with 100 bins from 0 to 100 the
/// value 29 would fall into bin 28. Here a value on an edge always belongs to the bin above it.
struct EvenAxis {
    double low = 0;
    double high = 0;
    int bins = 1;

    [[nodiscard]] double width() const { return (high - low) / bins; }
    [[nodiscard]] double edge(int bin) const { return bin == bins ? high : low + ((high - low) * bin / bins); }
    [[nodiscard]] double centre(int bin) const { return low + ((bin + 0.5) * width()); }
    [[nodiscard]] bool holds(double value) const { return value >= low && value < high; }

    // Boost.Histogram calls these.
    [[nodiscard]] int index(double value) const {
        if (!holds(value)) {
            return value < low ? -1 : bins;
        }
        constexpr double kFarFromEdge = 0.499;
        const double place = bins > 1 ? (value - low) * bins / (high - low) : 0.5;
        const auto bin = static_cast<int>(place);
        if (std::abs(place - bin - 0.5) < kFarFromEdge) {
            return bin;
        }
        return bin + (value >= edge(bin + 1) ? 1 : 0) - (value < edge(bin) ? 1 : 0);
    }
    [[nodiscard]] int size() const { return bins; }
    static constexpr unsigned options() { return boost::histogram::axis::option::none.value; }
};

}  // namespace beambench::bench
