#pragma once

#include <span>
#include <vector>

namespace beambench::fitting {

/// A place where a histogram stands clearly above both of its sides. Places are in bins from the histogram's
/// lower edge. The numbers are rough, and serve to start a fit.
struct Bump {
    double centre = 0;
    double sigma = 0;
    double area = 0;  ///< the counts above its sides
};

/// The bumps of any width, from left to right. Noise makes one in about a thousand histograms.
[[nodiscard]] std::vector<Bump> findBumps(std::span<const double> counts);

}  // namespace beambench::fitting
