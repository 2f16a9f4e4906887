#pragma once

// The models behind fitSpectrum(). Places are in bins from the spectrum's lower edge.

#include "engine/fitting/bumps.hpp"
#include "engine/fitting/spectrum_fit.hpp"

namespace beambench::fitting {

/// The bins from `first` up to `end`.
struct Bins {
    std::size_t first = 0;
    std::size_t end = 0;

    [[nodiscard]] std::size_t size() const { return end - first; }
    [[nodiscard]] double low() const { return static_cast<double>(first); }
    [[nodiscard]] double high() const { return static_cast<double>(end); }
    bool operator==(const Bins&) const = default;
};

// Each throws FitError.

[[nodiscard]] SpectrumFit fitGauss(const Spectrum& spectrum, Bins bins, const Bump& seed, bool onLine);
[[nodiscard]] SpectrumFit fitExponential(const Spectrum& spectrum, Bins bins, bool onFlat);
[[nodiscard]] SpectrumFit fitLandau(const Spectrum& spectrum, Bins bins, const Bump& seed);
/// `row` has at least two peaks of the spectrum, from left to right.
[[nodiscard]] SpectrumFit fitPhotoelectrons(const Spectrum& spectrum, Bins bins, std::span<const Bump> row);

}  // namespace beambench::fitting
