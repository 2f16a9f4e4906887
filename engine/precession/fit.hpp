#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/precession/wiggle.hpp"

namespace beambench::precession {

enum class Model : std::uint8_t { Auto, FiveParameters, Cbo };

struct FitOptions {
    double startUs = 30.2;
    double endUs = 650;
    Model model = Model::Auto;
};

struct CboTerms {
    Measured amplitude;  ///< at t = 0
    Measured radPerUs;
    Measured decayPerUs;  ///< a rate rather than a lifetime, since the data often allow no decay at all
    Measured phase;
};

struct Residual {
    double us = 0;
    double counts = 0;
    double expected = 0;
    double signal = 0;  ///< the expected value without the fit's constant
    double variance = 0;
};

struct Fit {
    Measured rPpm;
    Measured counts;  ///< the counts in one bin at t = 0
    Measured lifetimeUs;
    Measured asymmetry;
    Measured phase;
    std::optional<CboTerms> cbo;
    std::optional<Measured> constant;
    /// Pearson's chi2, with bins joined until their signal is worth five counts.
    double chi2 = 0;
    std::size_t ndf = 0;
    double pValue = 0;
    std::vector<Residual> residuals;  ///< one for each bin that was fitted
};

/// Fits bins of one width, in time order: Poisson counts, or sums with variances, which also get a free constant.
/// It finds its own start values, for R within 100,000 ppm and CBO from 1.8 to 3.2 rad/us. Throws FitError.
[[nodiscard]] Fit fitHistogram(std::span<const Bin> histogram, const FitOptions& options);

struct StartScanPoint {
    double startUs = 0;
    Measured rPpm;
    /// How far R may be expected to move from the first point's, since the two fits share their data.
    double allowedDriftPpm = 0;
    double chi2 = 0;
    std::size_t ndf = 0;
};

/// Repeats the fit with later and later start times, up to 100 us later, for as long as it succeeds.
[[nodiscard]] std::vector<StartScanPoint> scanStart(std::span<const Bin> histogram, const FitOptions& options,
                                                    const Fit& first);

struct SpectrumPoint {
    double mhz = 0;
    double power = 0;  ///< the chi2 that a wave of this frequency would remove: 2 on average, for noise
};

/// The Fourier spectrum of the residuals, up to the Nyquist frequency or 5 MHz, in at most 4096 points.
[[nodiscard]] std::vector<SpectrumPoint> residualSpectrum(const Fit& fit);

/// The hidden offset to R that a phrase stands for: flat within 24 ppm either way, with Gaussian tails of 1 ppm.
[[nodiscard]] double blindingOffsetPpm(std::string_view phrase);

}  // namespace beambench::precession
