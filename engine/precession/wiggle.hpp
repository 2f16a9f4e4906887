#pragma once

// The counts of a precessing, decaying muon beam:
//     N exp(-t / tau) (1 + A cos(omega t + phi)) (1 + CBO) + C
//     CBO = exp(-lambda t) (a cos(omega_cbo t) + b sin(omega_cbo t))

#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

namespace beambench::precession {

/// R is the offset from this, in ppm.
inline constexpr double kNominalRadPerUs = 2 * std::numbers::pi * 0.2291;

/// The data do not give a frequency. The message says why.
class FitError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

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
using Parameters = std::array<double, kAllParameters>;

/// The expected counts, and their derivatives if `gradient` is given.
[[nodiscard]] double wiggle(const Parameters& p, double us, Parameters* gradient = nullptr);

struct Solution {
    Parameters values{};
    std::array<Parameters, kAllParameters> covariance{};
    std::vector<Parameter> free;
    double logLikelihood = 0;  ///< up to a constant that depends only on the data
};

/// The maximum-likelihood values of the `chosen` parameters. Returns nothing if the fit does not converge.
[[nodiscard]] std::optional<Solution> solve(std::span<const Bin> bins, const Parameters& start,
                                            const std::vector<Parameter>& chosen);

}  // namespace beambench::precession
