#pragma once

// Chooses an axis from the values that it is to hold. Widths are powers of two, and edges are multiples of the
// width, so that bins can always be joined into wider ones.

#include <span>
#include <vector>

#include "bench/histograms/even_axis.hpp"
#include "engine/fitting/spectrum_fit.hpp"

namespace beambench::bench {

/// A value, and how many entries have it.
struct WeightedValue {
    double value = 0;
    std::uint64_t count = 1;
};

/// The range of the values, without the rare ones that lie far from all others. It sorts them. They must not be
/// empty.
[[nodiscard]] fitting::Range bulkOf(std::span<WeightedValue> values);

/// The finest axis of that many bins that holds the range, both ends included, in bins of at least `leastWidth`.
[[nodiscard]] EvenAxis fineAxisFor(fitting::Range range, int bins, double leastWidth);

/// Exactly that many bins over the range, each a whole number of `fineWidth`.
[[nodiscard]] EvenAxis axisWithBins(fitting::Range range, int bins, double fineWidth);

/// At most about that many bins over the range, of at least `leastWidth`, with an empty one at either end.
[[nodiscard]] EvenAxis axisNearBins(fitting::Range range, double bins, double leastWidth);

/// The count of the second fullest bin, if the sorted values were in bins of that width. A single value that many
/// entries share fills only one bin, however narrow that is.
[[nodiscard]] std::uint64_t secondFullestBin(std::span<const WeightedValue> values, double width);

}  // namespace beambench::bench
