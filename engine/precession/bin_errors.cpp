#include "engine/precession/bin_errors.hpp"

#include <algorithm>
#include <cmath>

namespace beambench::precession {
namespace {

/// The bins' variance divided by their expected counts. It is measured on each bin's residual minus the mean of
/// its neighbours' residuals, so that slow deviations from the model drop out.
Measured scatterOf(std::span<const Residual> bins) {
    // The sparse end of a histogram would only add noise.
    const double least = std::ranges::max(bins, {}, &Residual::expected).expected / 50;
    const auto pull = [&](std::size_t i) {
        return (bins[i].counts - bins[i].expected) / std::sqrt(bins[i].expected);
    };
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 1; i + 1 < bins.size(); ++i) {
        if (bins[i].expected > least) {
            const double square = std::pow(pull(i - 1) - (2 * pull(i)) + pull(i + 1), 2) / 6;
            ++count;
            sum += square;
            squares += square * square;
        }
    }
    const double mean = sum / count;
    // Neighbouring terms share bins, which doubles the variance of their mean.
    return {mean, std::sqrt(2 * ((squares / count) - (mean * mean)) / count)};
}

void setDispersion(std::span<Bin> bins, double dispersion) {
    for (Bin& bin : bins) {
        bin.dispersion = dispersion;
    }
}

}  // namespace

void adoptVariances(std::span<Bin> bins) {
    // The sum of some weights' squares is at most the square of their sum. Printing may have rounded both.
    const bool areWeights = std::ranges::all_of(bins, [](const Bin& bin) {
        return bin.counts == 0 || (bin.counts > 0 && bin.variance <= 1.1 * bin.counts * bin.counts);
    });
    const auto isKnown = [&](const Bin& bin) { return bin.variance > 0 && (!areWeights || bin.counts > 0); };
    const auto first = std::ranges::find_if(bins, isKnown);
    if (first == bins.end()) {
        return;
    }
    // An empty bin takes its error from the last bin that is not empty.
    Bin known = *first;
    for (Bin& bin : bins) {
        known = isKnown(bin) ? bin : known;
        bin.dispersion = areWeights ? known.variance / known.counts : 1;
        bin.variance = areWeights ? 0 : known.variance;
    }
}

std::optional<double> adoptScatter(std::span<Bin> bins, const FitOptions& options) {
    const bool whole =
        std::ranges::all_of(bins, [](const Bin& bin) { return bin.counts == std::floor(bin.counts); });
    if (!whole) {
        // The first fit needs some scale for the counts, though its curve does not depend on it.
        constexpr double kPretendedCounts = 1e4;
        setDispersion(bins, std::ranges::max(bins, {}, &Bin::counts).counts / kPretendedCounts);
    }
    const Measured scatter = scatterOf(fitHistogram(bins, options).residuals);
    if (whole && !(std::abs(scatter.value - 1) > std::max(0.2, 5 * scatter.error))) {
        return std::nullopt;
    }
    if (!std::isnormal(scatter.value)) {
        throw FitError(
            "the bins are no Poisson counts, and do not scatter: give each one's error in a column named error");
    }
    setDispersion(bins, scatter.value);
    return scatter.value;
}

}  // namespace beambench::precession
