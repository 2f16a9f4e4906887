#pragma once

// The errors of a histogram that someone else has filled, and perhaps scaled or weighted.

#include "engine/precession/fit.hpp"

namespace beambench::precession {

/// Prepares bins that each come with a variance, which is 0 only in empty ones. If they could be sums of positive
/// weights, the variances become dispersions, since fit weights from the data themselves would bias the fit where
/// bins are sparse.
void adoptVariances(std::span<Bin> bins);

/// Prepares bins that come without errors. If they are not whole numbers, or do not scatter as Poisson counts do,
/// they have been scaled. They then get the dispersion that their scatter shows, which is also returned. Throws
/// FitError.
std::optional<double> adoptScatter(std::span<Bin> bins, const FitOptions& options);

}  // namespace beambench::precession
