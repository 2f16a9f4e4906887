#pragma once

// Fits of the usual shapes to a spectrum, by Poisson likelihood. docs/spectra.md defines them.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/fitting/likelihood.hpp"

namespace beambench::fitting {

enum class Shape : std::uint8_t {
    Gauss,
    GaussOnLine,
    Exponential,
    ExponentialOnFlat,
    Landau,
    Photoelectrons,
};

/// What users call the shapes, in their order.
inline constexpr std::array<std::string_view, 6> kShapeNames{
    "gauss", "gauss+line", "exponential", "exponential+flat", "landau", "photoelectrons"};

/// Counts in bins of equal width.
struct Spectrum {
    double low = 0;
    double binWidth = 1;
    std::vector<double> counts;
};

struct Range {
    double low = 0;
    double high = 0;
};

struct FittedValue {
    std::string_view name;
    Measured measured;
    bool hasUnit = false;  ///< it is in the unit of the spectrum's axis
};

struct SpectrumFit {
    std::vector<FittedValue> values;
    Goodness goodness;
    std::size_t firstBin = 0;
    std::vector<double> expected;  ///< for each bin that was fitted

    /// Throws InputError for a name that the fit does not have.
    [[nodiscard]] Measured operator[](std::string_view name) const;
};

/// Fits the bins whose centres lie in the range. Without one it finds a range: for a line, around the most
/// prominent. Throws FitError.
[[nodiscard]] SpectrumFit fitSpectrum(const Spectrum& spectrum, Shape shape, std::optional<Range> range = {});

/// Every line that stands out of the spectrum, fitted as Shape::GaussOnLine, from left to right.
[[nodiscard]] std::vector<SpectrumFit> findLines(const Spectrum& spectrum);

}  // namespace beambench::fitting
