#pragma once

// The shapes of spectra, each as the share of its entries in an interval.

#include <span>

namespace beambench::fitting {

/// Adds a Gaussian of that area to bins of width 1, of which the first starts at `start`.
void addGaussian(double area, double mean, double sigma, double start, std::span<double> bins);

/// The same for a Landau distribution that is folded with a Gaussian. `mode` is the Landau's most probable value,
/// and its full width at half maximum is 4.02 times `width`.
void addFoldedLandau(double area, double mode, double width, double sigma, double start, std::span<double> bins);

/// The chance of seeing `cells` fired cells of a SiPM, divided by `mean`. Light fires a Poisson number of cells
/// with that mean, and each fired cell fires a further `branching` on average (the generalised Poisson
/// distribution). The division keeps it finite for dark counts, whose mean is 0.
[[nodiscard]] double firedCellsOverMean(unsigned cells, double mean, double branching);

}  // namespace beambench::fitting
