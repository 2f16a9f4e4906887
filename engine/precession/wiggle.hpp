#pragma once

// The counts of a precessing, decaying muon beam:
//     N exp(-t / tau) (1 + A cos(omega t + phi)) (1 + CBO) + C
//     CBO = exp(-lambda t) (a cos(omega_cbo t) + b sin(omega_cbo t))

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

#include "engine/fitting/likelihood.hpp"

namespace beambench::precession {

/// R is the offset from this, in ppm.
inline constexpr double kNominalRadPerUs = 2 * std::numbers::pi * 0.2291;

using fitting::FitError;
using fitting::Measured;
using fitting::Solution;

struct Bin {
    double us = 0;          ///< the time at the bin's centre
    double counts = 0;      ///< a count, or a sum of energies
    double variance = 0;    ///< 0 for Poisson counts, whose variance is what the model expects
    double dispersion = 1;  ///< a factor on that variance, for counts that were corrected

    [[nodiscard]] double varianceAt(double expected) const {
        return variance > 0 ? variance : dispersion * expected;
    }
};

enum Parameter : std::uint8_t {
    LogCounts,
    DecayRate,
    Asymmetry,
    Omega,
    Phase,
    CboCos,
    CboSin,
    CboOmega,
    CboDecayRate,
    Constant
};
inline constexpr std::size_t kAllParameters = 10;
using Parameters = std::vector<double>;  ///< kAllParameters of them

/// The expected counts. Their derivative by each parameter goes into `gradient`, unless that is empty.
[[nodiscard]] double wiggle(std::span<const double> p, double us, std::span<double> gradient = {});

/// The maximum-likelihood values of the `chosen` parameters. Returns nothing if the fit does not converge.
[[nodiscard]] std::optional<Solution> solve(std::span<const Bin> bins, const Parameters& start,
                                            const std::vector<std::size_t>& chosen);

}  // namespace beambench::precession
