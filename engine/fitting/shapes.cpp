// Each model measures its parameters in units of their start values, or by their logarithms, so that all have a
// scale near 1.

#include "engine/fitting/shapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/fitting/distributions.hpp"

namespace beambench::fitting {
namespace {

using Values = std::span<const double>;

/// One fit of some bins: it solves the model, and turns its parameters into the values that users see.
class Attempt {
public:
    Attempt(const Spectrum& spectrum, Bins bins)
        : spectrum_(spectrum), counts_(std::span(spectrum.counts).subspan(bins.first, bins.size())) {
        fit_.firstBin = bins.first;
    }

    [[nodiscard]] Values counts() const { return counts_; }
    [[nodiscard]] double total() const { return std::accumulate(counts_.begin(), counts_.end(), 0.0); }

    /// Fits all parameters. `add` adds the expected counts to bins that are 0.
    void solve(const std::function<void(Values, std::span<double>)>& add, const std::vector<double>& start,
               std::vector<std::size_t> notNegative = {}) {
        if (counts_.size() <= start.size()) {
            throw FitError(fmt::format("the fit needs more than {} bins, and has {}: use narrower bins",
                                       start.size(), counts_.size()));
        }
        Model model{.free = std::vector<std::size_t>(start.size()), .notNegative = std::move(notNegative)};
        std::iota(model.free.begin(), model.free.end(), std::size_t{0});
        model.values = [&](Values p, std::span<double> expected) {
            std::ranges::fill(expected, 0);
            add(p, expected);
        };
        std::vector<Observed> observed;
        std::ranges::transform(counts_, std::back_inserter(observed), [](double n) { return Observed{n}; });
        const std::optional<Solution> found = fitting::solve(observed, model, start);
        if (!found) {
            throw FitError("the fit did not converge: try another range or shape");
        }
        solution_ = *found;
        fit_.expected.resize(counts_.size());
        model.values(solution_.values, fit_.expected);
        ChiSquare sum;
        for (std::size_t i = 0; i < counts_.size(); ++i) {
            sum.add(counts_[i], fit_.expected[i], fit_.expected[i], fit_.expected[i]);
        }
        fit_.goodness = sum.judge(start.size(), 1);
    }

    /// A function of the fitted parameters, with the error that their covariance gives it.
    [[nodiscard]] Measured measure(const std::function<double(Values)>& function) const {
        constexpr double kShift = 1e-7;
        const std::vector<double>& best = solution_.values;
        std::vector<double> slopes;
        for (std::size_t k = 0; k < best.size(); ++k) {
            std::vector<double> shifted = best;
            shifted[k] += kShift;
            slopes.push_back((function(shifted) - function(best)) / kShift);
        }
        double variance = 0;
        for (std::size_t k = 0; k < best.size(); ++k) {
            variance +=
                slopes[k] * std::inner_product(slopes.begin(), slopes.end(), solution_.covariance[k].begin(), 0.0);
        }
        return {function(best), std::sqrt(variance)};
    }

    /// The root of a function that may be 0, where the slope of a root says nothing of its error.
    [[nodiscard]] Measured measureRoot(const std::function<double(Values)>& square) const {
        const auto [value, error] = measure(square);
        const double root = std::sqrt(value);
        return {root, std::min(error / (2 * root), std::sqrt(error))};
    }

    // These add a value to the result. The first two take it in bins.
    void addPlace(std::string_view name, Measured bins) {
        fit_.values.push_back(
            {name, {spectrum_.low + (bins.value * spectrum_.binWidth), bins.error * spectrum_.binWidth}, true});
    }
    void addLength(std::string_view name, Measured bins) {
        fit_.values.push_back({name, {bins.value * spectrum_.binWidth, bins.error * spectrum_.binWidth}, true});
    }
    void addNumber(std::string_view name, Measured number) { fit_.values.push_back({name, number}); }

    [[nodiscard]] const SpectrumFit& result() const { return fit_; }

private:
    const Spectrum& spectrum_;
    Values counts_;
    Solution solution_;
    SpectrumFit fit_;
};

/// The mean count of the first or the last few bins.
double levelAtEnd(Values counts, bool last) {
    const std::size_t few = std::min(std::max<std::size_t>(counts.size() / 10, 1), counts.size());
    const Values end = last ? counts.last(few) : counts.first(few);
    return std::accumulate(end.begin(), end.end(), 0.0) / static_cast<double>(few);
}

void requirePeakIn(Bins bins, Measured place, Measured width) {
    constexpr double kNarrowestInBins = 0.25;
    if (place.value < bins.low() || place.value > bins.high() || !(width.error < width.value / 2) ||
        width.value > bins.high() - bins.low()) {
        throw FitError("the fit found no peak within its range");
    }
    if (width.value < kNarrowestInBins) {
        throw FitError("the peak is narrower than one bin: use narrower bins");
    }
}

}  // namespace

SpectrumFit fitGauss(const Spectrum& spectrum, Bins bins, const Bump& seed, bool onLine) {
    enum : std::uint8_t { Area, Mean, Sigma, Left, Right };
    Attempt fit(spectrum, bins);
    const auto size = static_cast<double>(bins.size());
    const double level = fit.total() / size;
    const auto area = [&](Values p) { return (onLine ? seed.area : fit.total()) * std::exp(p[Area]); };
    const auto mean = [&](Values p) { return seed.centre + (seed.sigma * p[Mean]); };
    const auto sigma = [&](Values p) { return seed.sigma * std::exp(p[Sigma]); };
    const auto add = [&](Values p, std::span<double> expected) {
        for (std::size_t i = 0; onLine && i < expected.size(); ++i) {
            expected[i] = level * std::lerp(p[Left], p[Right], (static_cast<double>(i) + 0.5) / size);
        }
        addGaussian(area(p), mean(p), sigma(p), bins.low(), expected);
    };
    if (onLine) {
        const auto startAt = [&](bool last) { return std::max(levelAtEnd(fit.counts(), last) / level, 0.01); };
        fit.solve(add, {0, 0, 0, startAt(false), startAt(true)}, {Left, Right});
    } else {
        fit.solve(add, {0, 0, 0});
    }
    requirePeakIn(bins, fit.measure(mean), fit.measure(sigma));
    if (const Measured counts = fit.measure(area); counts.value < 3 * counts.error) {
        throw FitError("no peak stands out from the background");
    }
    fit.addPlace("mean", fit.measure(mean));
    fit.addLength("sigma", fit.measure(sigma));
    fit.addLength("fwhm", fit.measure([&](Values p) { return std::sqrt(8 * std::numbers::ln2) * sigma(p); }));
    fit.addNumber("area", fit.measure(area));
    if (onLine) {
        fit.addNumber("background", fit.measure([&](Values p) { return fit.total() * (p[Left] + p[Right]) / 2; }));
    }
    return fit.result();
}

SpectrumFit fitExponential(const Spectrum& spectrum, Bins bins, bool onFlat) {
    enum : std::uint8_t { Area, Lifetime, Flat };
    Attempt fit(spectrum, bins);
    const auto size = static_cast<double>(bins.size());
    const double level = fit.total() / size;
    const double floor = onFlat ? std::min(0.9 * levelAtEnd(fit.counts(), true), 0.9 * level) : 0;
    double moment = 0;
    for (double place = 0.5; const double count : fit.counts()) {
        moment += place++ * (count - floor);
    }
    const double decays = fit.total() - (floor * size);
    const double guess = std::clamp(moment / decays, 0.5, std::max(size, 0.5));
    const auto area = [&](Values p) { return decays * std::exp(p[Area]); };
    const auto lifetime = [&](Values p) { return guess * std::exp(p[Lifetime]); };
    const auto add = [&](Values p, std::span<double> expected) {
        const double first = -area(p) * std::expm1(-1 / lifetime(p));
        for (double place = 0; double& bin : expected) {
            bin = (first * std::exp(-place++ / lifetime(p))) + (onFlat ? level * p[Flat] : 0);
        }
    };
    if (onFlat) {
        fit.solve(add, {0, 0, std::max(floor / level, 0.01)}, {Flat});
    } else {
        fit.solve(add, {0, 0});
    }
    const Measured found = fit.measure(lifetime);
    if (!(found.error < found.value / 3)) {
        throw FitError("the counts do not fall clearly enough within the fit's range to give a lifetime");
    }
    fit.addLength("lifetime", found);
    fit.addNumber("area", fit.measure(area));
    if (onFlat) {
        fit.addNumber("background", fit.measure([&](Values p) { return fit.total() * p[Flat]; }));
    }
    return fit.result();
}

SpectrumFit fitLandau(const Spectrum& spectrum, Bins bins, const Bump& seed) {
    enum : std::uint8_t { Area, Mode, Width, Variance };
    Attempt fit(spectrum, bins);
    const double total = fit.total();
    const auto area = [&](Values p) { return total * std::exp(p[Area]); };
    const auto mode = [&](Values p) { return seed.centre + (seed.sigma * p[Mode]); };
    const auto width = [&](Values p) { return seed.sigma * std::exp(p[Width]); };
    const auto variance = [&](Values p) { return seed.sigma * seed.sigma * p[Variance]; };
    fit.solve(
        [&](Values p, std::span<double> expected) {
            addFoldedLandau(area(p), mode(p), width(p), std::sqrt(variance(p)), bins.low(), expected);
        },
        {0.1, -0.3, -1, 0.3}, {Variance});
    if (const Measured found = fit.measure(width); !(found.error < found.value / 2)) {
        throw FitError("the peak has no Landau tail within the fit's range");
    }
    requirePeakIn(bins, fit.measure(mode),
                  fit.measure([&](Values p) { return std::sqrt(variance(p) + (3 * width(p) * width(p))); }));
    fit.addPlace("mpv", fit.measure(mode));
    fit.addLength("width", fit.measure(width));
    fit.addLength("sigma", fit.measureRoot(variance));
    fit.addNumber("area", fit.measure(area));
    return fit.result();
}

SpectrumFit fitPhotoelectrons(const Spectrum& spectrum, Bins bins, std::span<const Bump> row) {
    enum : std::uint8_t { Area, FirstPeak, Gain, Noise, Spread, Mean, Branching };
    constexpr double kMostCells = 200;
    std::vector<double> gaps;
    for (std::size_t i = 1; i < row.size(); ++i) {
        gaps.push_back(row[i].centre - row[i - 1].centre);
    }
    std::ranges::sort(gaps);
    const double gap = gaps[(gaps.size() - 1) / 2];
    // Heights and charges count from the pedestal, so a peak's place tells how many cells have fired.
    const double zero = -spectrum.low / spectrum.binWidth;
    const double firstCells = std::max(std::round((row.front().centre - zero) / gap), 0.0);
    const double guessedPedestal = row.front().centre - (firstCells * gap);
    const double lastCells = std::ceil((bins.high() - guessedPedestal) / gap) + 3;
    if (lastCells > kMostCells) {
        throw FitError(
            fmt::format("the range holds more than {} photoelectrons: give a narrower one", kMostCells));
    }
    const unsigned fewestCells = bins.low() < guessedPedestal + (0.4 * gap) ? 0 : 1;

    Attempt fit(spectrum, bins);
    double meanCells = 0;
    for (double place = bins.low() + 0.5; const double count : fit.counts()) {
        meanCells += count * (place++ - guessedPedestal) / gap / fit.total();
    }
    const double guessedMean = std::max(0.85 * (meanCells - (meanCells < 3 ? fewestCells : 0)), 0.02);
    const double areaTimesMean = fit.total() * (fewestCells == 0 ? guessedMean : std::max(guessedMean, 1.0));
    const double firstVariance = std::pow(std::min(row.front().sigma, gap / 4), 2);
    const auto gain = [&](Values p) { return gap * std::exp(p[Gain]); };
    const auto pedestal = [&](Values p) {
        return row.front().centre + (gap * p[FirstPeak]) - (firstCells * gain(p));
    };
    const auto noise = [&](Values p) { return firstVariance * p[Noise]; };
    const auto spread = [&](Values p) { return firstVariance * p[Spread]; };
    const auto add = [&](Values p, std::span<double> expected) {
        for (unsigned cells = fewestCells; cells <= lastCells; ++cells) {
            addGaussian(areaTimesMean * std::exp(p[Area]) * firedCellsOverMean(cells, p[Mean], p[Branching]),
                        pedestal(p) + (cells * gain(p)), std::sqrt(noise(p) + (cells * spread(p))), bins.low(),
                        expected);
        }
    };
    fit.solve(add, {0, 0, 0, 1, 0.2, guessedMean, 0.1}, {Noise, Spread, Mean, Branching});
    fit.addLength("gain", fit.measure(gain));
    fit.addLength("noise", fit.measureRoot(noise));
    fit.addNumber("crosstalk", fit.measure([](Values p) { return -std::expm1(-p[Branching]); }));
    fit.addNumber("photoelectrons", fit.measure([](Values p) { return p[Mean]; }));
    fit.addLength("gain_spread", fit.measureRoot(spread));
    fit.addPlace("pedestal", fit.measure(pedestal));
    return fit.result();
}

}  // namespace beambench::fitting
