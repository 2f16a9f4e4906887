#pragma once

// The errors of a histogram that someone else has filled, and perhaps scaled or weighted.

#include "engine/precession/fit.hpp"

namespace beambench::precession {

/// For bins that each bring a variance, which is 0 only in empty ones. If they could be sums of positive weights,
/// the variances become dispersions: weights from the data themselves would bias the fit where bins are sparse.
void adoptVariances(std::span<Bin> bins);

/// For bins that bring no errors. If they are not whole numbers, or do not scatter from bin to bin as Poisson
/// counts do, they have been scaled. Then they get the dispersion that their scatter shows, which is also
/// returned. Throws FitError.
std::optional<double> adoptScatter(std::span<Bin> bins, const FitOptions& options);

}  // namespace beambench::precession
