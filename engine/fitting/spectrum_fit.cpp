// Finds where in a spectrum a shape is to be fitted, and from which values the fit starts.

#include "engine/fitting/spectrum_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "beambench/names.hpp"
#include "engine/fitting/shapes.hpp"

namespace beambench::fitting {
namespace {

/// The bins of `outer` whose centres lie between two places.
Bins binsBetween(double low, double high, Bins outer) {
    const double first = std::clamp(std::ceil(low - 0.5), outer.low(), outer.high());
    const double end = std::clamp(std::floor(high + 0.5), first, outer.high());
    return {static_cast<std::size_t>(first), static_cast<std::size_t>(end)};
}

/// From the first bin with a count to the last.
Bins filledBins(const Spectrum& spectrum) {
    Bins bins{0, spectrum.counts.size()};
    for (; bins.size() > 0 && spectrum.counts[bins.first] == 0; ++bins.first) {
    }
    for (; bins.size() > 0 && spectrum.counts[bins.end - 1] == 0; --bins.end) {
    }
    return bins;
}

std::vector<Bump> bumpsIn(const Spectrum& spectrum, Bins bins) {
    std::vector<Bump> bumps = findBumps(spectrum.counts);
    std::erase_if(bumps, [&](const Bump& bump) { return bump.centre < bins.low() || bump.centre > bins.high(); });
    return bumps;
}

/// How much a bump catches the eye: by its area, and more so if it is narrow.
double prominenceOf(const Bump& bump) {
    return bump.area / std::sqrt(bump.sigma);
}

/// The most prominent bump. If none stands out, as with few counts, the median and the quartiles of the bins stand
/// in.
Bump mainBumpOf(const Spectrum& spectrum, Bins bins) {
    constexpr double kSigmasBetweenQuartiles = 1.35;
    if (const std::vector<Bump> bumps = bumpsIn(spectrum, bins); !bumps.empty()) {
        return std::ranges::max(bumps, {}, prominenceOf);
    }
    const std::span<const double> counts = std::span(spectrum.counts).subspan(bins.first, bins.size());
    std::vector<double> sums(counts.size());
    std::partial_sum(counts.begin(), counts.end(), sums.begin());
    const auto placeOf = [&](double share) {
        return bins.low() + 0.5 +
               static_cast<double>(std::ranges::lower_bound(sums, share * sums.back()) - sums.begin());
    };
    return {placeOf(0.5), std::max((placeOf(0.75) - placeOf(0.25)) / kSigmasBetweenQuartiles, 0.5),
            sums.back() / 2};
}

/// The bins up to halfway to the bumps on either side.
Bins territoryOf(const Bump& own, std::span<const Bump> all, Bins outer) {
    double low = outer.low();
    double high = outer.high();
    for (const Bump& other : all) {
        const double border = std::lerp(own.centre, other.centre, own.sigma / (own.sigma + other.sigma));
        const double far = other.centre - std::copysign(4 * other.sigma, other.centre - own.centre);
        low = other.centre < own.centre ? std::max(low, std::min(border, far)) : low;
        high = other.centre > own.centre ? std::min(high, std::max(border, far)) : high;
    }
    return binsBetween(low, high, outer);
}

/// Fits a Gaussian within `reach` of its own sigmas. It starts around the seed, and follows the fit for a few
/// rounds.
SpectrumFit fitAround(const Spectrum& spectrum, Bump seed, Bins outer, double reach, bool onLine) {
    constexpr int kRounds = 4;
    const auto around = [&](const Bump& bump) {
        const double half = std::max(reach * bump.sigma, onLine ? 5.0 : 2.5);
        return binsBetween(bump.centre - half, bump.centre + half, outer);
    };
    Bins bins = around(seed);
    for (int round = 1;; ++round) {
        SpectrumFit fit = fitGauss(spectrum, bins, seed, onLine);
        seed = {(fit["mean"].value - spectrum.low) / spectrum.binWidth, fit["sigma"].value / spectrum.binWidth,
                fit["area"].value};
        if (std::exchange(bins, around(seed)) == around(seed) || round == kRounds) {
            return fit;
        }
    }
}

/// A wide range gives the smallest errors. A narrower one is taken if the peak's sides are not Gaussian.
SpectrumFit fitLine(const Spectrum& spectrum, const Bump& seed, Bins outer, bool onLine) {
    constexpr double kPoorFit = 1e-3;
    std::optional<SpectrumFit> wide;
    std::string failure;
    for (const double reach : {onLine ? 6.0 : 3.0, onLine ? 3.5 : 2.0}) {
        try {
            SpectrumFit fit = fitAround(spectrum, seed, outer, reach, onLine);
            if (wide || fit.goodness.pValue > kPoorFit) {
                return fit;
            }
            wide = std::move(fit);
        } catch (const FitError& error) {
            failure = error.what();
        }
    }
    if (!wide) {
        throw FitError(failure);
    }
    return *wide;
}

/// A bump as a line on a background. Nothing if it is too narrow for its bins, or is only the edge at which a
/// threshold cuts into a falling spectrum.
std::optional<SpectrumFit> lineAt(const Spectrum& spectrum, const Bump& bump, std::span<const Bump> all) {
    try {
        SpectrumFit fit = fitLine(spectrum, bump, territoryOf(bump, all, {0, spectrum.counts.size()}), true);
        const double start = spectrum.low + (filledBins(spectrum).low() * spectrum.binWidth);
        const bool isEdge = fit["background"].value > fit["area"].value / 2 &&
                            fit["mean"].value - (2.5 * fit["sigma"].value) < start;
        return isEdge ? std::nullopt : std::optional(std::move(fit));
    } catch (const FitError&) {
        return std::nullopt;
    }
}

std::optional<SpectrumFit> mainLineOf(const Spectrum& spectrum) {
    std::vector<Bump> bumps = findBumps(spectrum.counts);
    std::ranges::sort(bumps, std::greater(), prominenceOf);
    for (const Bump& bump : bumps) {
        if (std::optional<SpectrumFit> line = lineAt(spectrum, bump, bumps)) {
            return line;
        }
        // A smaller line may stand in only for the edge, which is the first bump.
        if (bump.centre != std::ranges::min(bumps, {}, &Bump::centre).centre) {
            break;
        }
    }
    return std::nullopt;
}

/// A decay is fitted from just after its rise. The last bin with a count is left out, since it was chosen for
/// having one.
Bins decayOf(const Spectrum& spectrum) {
    const double highest = std::ranges::max(spectrum.counts);
    const double nearTop = highest - (4 * std::sqrt(highest));
    Bins bins = filledBins(spectrum);
    for (; spectrum.counts[bins.first] < nearTop; ++bins.first) {
    }
    return binsBetween(bins.low() + 1, bins.high() - 1, bins);
}

SpectrumFit fitRow(const Spectrum& spectrum, std::optional<Bins> given) {
    const Bins filled = filledBins(spectrum);
    const std::vector<Bump> row = bumpsIn(spectrum, given.value_or(filled));
    if (row.size() < 2) {
        throw FitError("no row of photoelectron peaks stands out: take more data, or use less light");
    }
    // A threshold may have cut into the first peak's left side, and the rare large pulses add nothing.
    const double gap = row[1].centre - row[0].centre;
    const double low = std::max(row.front().centre - (gap / 2), filled.low() + 1);
    return fitPhotoelectrons(spectrum, given.value_or(binsBetween(low, row.back().centre + (1.5 * gap), filled)),
                             row);
}

}  // namespace

Measured SpectrumFit::operator[](std::string_view name) const {
    return findNamed("fitted value", name, values, &FittedValue::name)->measured;
}

SpectrumFit fitSpectrum(const Spectrum& spectrum, Shape shape, std::optional<Range> range) {
    constexpr double kFewestCounts = 10;
    const Bins all{0, spectrum.counts.size()};
    const auto placeOf = [&](double x) { return (x - spectrum.low) / spectrum.binWidth; };
    const Bins bins = range ? binsBetween(placeOf(range->low), placeOf(range->high), all) : all;
    const std::span<const double> counts = std::span(spectrum.counts).subspan(bins.first, bins.size());
    if (const double total = std::accumulate(counts.begin(), counts.end(), 0.0); total < kFewestCounts) {
        throw FitError(fmt::format("a fit needs {} counts in its range, and there are {}", kFewestCounts, total));
    }
    if (shape == Shape::Photoelectrons) {
        return fitRow(spectrum, range ? std::optional(bins) : std::nullopt);
    }
    if (shape == Shape::Exponential || shape == Shape::ExponentialOnFlat) {
        return fitExponential(spectrum, range ? bins : decayOf(spectrum), shape == Shape::ExponentialOnFlat);
    }
    if (const auto line = shape == Shape::GaussOnLine && !range ? mainLineOf(spectrum) : std::nullopt) {
        return *line;
    }
    const Bump seed = mainBumpOf(spectrum, bins);
    const Bins own = territoryOf(seed, findBumps(spectrum.counts), all);
    if (shape == Shape::Landau) {
        const Bins filled = filledBins(spectrum);
        const Bins found = binsBetween(std::max(seed.centre - (2.5 * seed.sigma), own.low()),
                                       seed.centre + (12 * seed.sigma), filled);
        return fitLandau(spectrum, range ? bins : found, seed);
    }
    const bool onLine = shape == Shape::GaussOnLine;
    return range ? fitGauss(spectrum, bins, seed, onLine) : fitLine(spectrum, seed, own, onLine);
}

std::vector<SpectrumFit> findLines(const Spectrum& spectrum) {
    const std::vector<Bump> bumps = findBumps(spectrum.counts);
    std::vector<SpectrumFit> lines;
    for (const Bump& bump : bumps) {
        if (std::optional<SpectrumFit> line = lineAt(spectrum, bump, bumps)) {
            lines.push_back(std::move(*line));
        }
    }
    return lines;
}

}  // namespace beambench::fitting
