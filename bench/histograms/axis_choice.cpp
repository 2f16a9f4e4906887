#include "bench/histograms/axis_choice.hpp"

#include <algorithm>
#include <numeric>

namespace beambench::bench {
namespace {

double powerOfTwoFrom(double least) {
    return std::exp2(std::ceil(std::log2(least)));
}

double binsNeeded(fitting::Range range, double width) {
    return std::floor(range.high / width) - std::floor(range.low / width) + 1;
}

/// The range in the middle of that many bins. Values that are not negative get no bins below 0.
EvenAxis centredOn(fitting::Range range, int bins, double width) {
    double first = std::floor(range.low / width) - std::floor((bins - binsNeeded(range, width)) / 2);
    first = range.low >= 0 ? std::max(first, 0.0) : first;
    return {first * width, (first + bins) * width, bins};
}

}  // namespace

fitting::Range bulkOf(std::span<WeightedValue> values) {
    std::ranges::sort(values, {}, &WeightedValue::value);
    const std::uint64_t total = std::transform_reduce(values.begin(), values.end(), std::uint64_t{0}, std::plus(),
                                                      [](const WeightedValue& own) { return own.count; });
    const auto valueAt = [&](std::uint64_t rank) {
        std::uint64_t seen = 0;
        return std::ranges::find_if(values, [&](const WeightedValue& own) { return (seen += own.count) > rank; })
            ->value;
    };
    // The outer half percent on each side counts only as far as it lies within reach of the rest.
    const std::uint64_t outer = total / 200;
    const double low = valueAt(outer);
    const double high = valueAt(total - 1 - outer);
    const double reach = high > low ? high - low : HUGE_VAL;
    return {std::ranges::lower_bound(values, low - reach, {}, &WeightedValue::value)->value,
            std::prev(std::ranges::upper_bound(values, high + reach, {}, &WeightedValue::value))->value};
}

std::uint64_t secondFullestBin(std::span<const WeightedValue> values, double width) {
    std::uint64_t fullest = 0;
    std::uint64_t second = 0;
    for (auto own = values.begin(); own != values.end();) {
        std::uint64_t count = 0;
        for (const double bin = std::floor(own->value / width);
             own != values.end() && std::floor(own->value / width) == bin; ++own) {
            count += own->count;
        }
        second = std::max(second, std::min(count, fullest));
        fullest = std::max(fullest, count);
    }
    return second;
}

EvenAxis fineAxisFor(fitting::Range range, int bins, double leastWidth) {
    // Bins that are narrower than this could not be told apart in a double.
    const double precision = 0x1p-30 * std::max({std::abs(range.low), std::abs(range.high), 0x1p-200});
    double width = powerOfTwoFrom(std::max({(range.high - range.low) / bins, leastWidth, precision}));
    for (; binsNeeded(range, width) > bins; width *= 2) {
    }
    return centredOn(range, bins, width);
}

EvenAxis axisWithBins(fitting::Range range, int bins, double fineWidth) {
    constexpr double kMostInGroup = 64;
    fineWidth = powerOfTwoFrom(std::max(fineWidth, (range.high - range.low) / bins / kMostInGroup));
    const double needed = binsNeeded(range, fineWidth);
    const double group = std::ceil(needed / bins);
    const EvenAxis fine = centredOn(range, static_cast<int>(group) * bins, fineWidth);
    return {fine.low, fine.high, bins};
}

EvenAxis axisNearBins(fitting::Range range, double bins, double leastWidth) {
    const double width = powerOfTwoFrom(std::max((range.high - range.low) / bins, leastWidth));
    return centredOn(range, static_cast<int>(binsNeeded(range, width)) + 2, width);
}

}  // namespace beambench::bench
