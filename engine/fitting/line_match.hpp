#pragma once

// From the lines of a spectrum and their known energies to an energy scale.

#include "engine/fitting/spectrum_fit.hpp"

namespace beambench::fitting {

/// For each energy, the place in `lines` of the line that has it. The energies must rise, and the lines too, as
/// from findLines(). It takes the scale to be straight, and to pass near 0. Throws FitError if no choice fits, or
/// if the largest lines do not decide between several.
[[nodiscard]] std::vector<std::size_t> matchLines(std::span<const SpectrumFit> lines,
                                                  std::span<const double> energies);

/// energy = offset + slope * place
struct StraightScale {
    Measured slope;
    Measured offset;
};

/// The least-squares line, with errors from those of the places. With a single place, it goes through 0.
[[nodiscard]] StraightScale fitScale(std::span<const Measured> places, std::span<const double> energies);

}  // namespace beambench::fitting
