#include "engine/precession/fit.hpp"

#include <fmt/core.h>
#include <gsl/gsl_cdf.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <ranges>

namespace beambench::precession {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr std::size_t kFewestBins = 30;
/// Noise improves chi2 by this much in fewer than 1 of 100,000 searches over frequency.
constexpr double kPrecessionGain = 36;
constexpr double kCboGain = 36;

/// A relative modulation cos x cos(omega t) + sin x sin(omega t) that the residuals still have.
struct Wave {
    double omega = 0;
    double cos = 0;
    double sin = 0;
    double gain = 0;  ///< how much chi2 would fall if the wave were fitted
};

std::vector<Residual> residualsOf(std::span<const Bin> bins, const Parameters& p) {
    std::vector<Residual> residuals;
    residuals.reserve(bins.size());
    for (const Bin& bin : bins) {
        const double expected = wiggle(p, bin.us);
        residuals.push_back({bin.us, bin.counts, expected, expected - p[Constant], bin.varianceAt(expected)});
    }
    return residuals;
}

Wave project(std::span<const Residual> residuals, double omega) {
    Wave wave{omega};
    double weight = 0;
    for (const Residual& bin : residuals) {
        const double weighed = (bin.counts - bin.expected) * bin.signal / bin.variance;
        wave.cos += weighed * std::cos(omega * bin.us);
        wave.sin += weighed * std::sin(omega * bin.us);
        weight += bin.signal * bin.signal / bin.variance / 2;
    }
    return {omega, wave.cos / weight, wave.sin / weight, (wave.cos * wave.cos + wave.sin * wave.sin) / weight};
}

/// Finds the strongest wave in the residuals. The decay makes every spectral line at least 1 / lifetime wide, so
/// steps of a third of that miss none.
Wave strongestWave(std::span<const Bin> bins, const Parameters& p, double least, double most) {
    const std::vector<Residual> residuals = residualsOf(bins, p);
    const double width = std::max(p[DecayRate], 2 / (bins.back().us - bins.front().us));
    const int steps = static_cast<int>(std::clamp(3 * (most - least) / width, 20.0, 5000.0));
    Wave best;
    for (int step = 0; step <= steps; ++step) {
        const Wave wave = project(residuals, least + ((most - least) * step / steps));
        best = wave.gain > best.gain ? wave : best;
    }
    return best;
}

bool areCounts(std::span<const Bin> bins) {
    return bins.front().variance == 0;
}

/// The parameters to fit: those up to `last`, and also the constant if the bins are sums.
std::vector<std::size_t> freeUpTo(Parameter last, std::span<const Bin> bins) {
    std::vector<std::size_t> free(last + 1U);
    std::iota(free.begin(), free.end(), std::size_t{0});
    if (!areCounts(bins)) {
        free.push_back(Constant);
    }
    return free;
}

double totalOf(std::span<const Bin> bins) {
    return std::transform_reduce(bins.begin(), bins.end(), 0.0, std::plus(),
                                 [](const Bin& bin) { return bin.counts; });
}

/// The number of Poisson counts that would be as precise as the bins, whatever their scale.
double worthOf(std::span<const Bin> bins) {
    return std::transform_reduce(bins.begin(), bins.end(), 0.0, std::plus(), [](const Bin& bin) {
        return bin.variance > 0 ? bin.counts * bin.counts / bin.variance : bin.counts / bin.dispersion;
    });
}

std::span<const Bin> binsToFit(std::span<const Bin> all, const FitOptions& options) {
    // Empty bins beside one this full are no fluctuation: the histogram reaches past the data.
    constexpr double kFull = 30;
    const auto full = [](const Bin& bin) { return bin.counts > kFull * bin.dispersion; };
    const auto filled = [](const Bin& bin) { return bin.counts != 0; };
    std::span<const Bin> bins(
        std::ranges::lower_bound(all, options.startUs, {}, &Bin::us),
        std::ranges::upper_bound(all, std::max(options.startUs, options.endUs), {}, &Bin::us));
    if (const auto first = std::ranges::find_if(bins, filled); first != bins.end() && areCounts(bins)) {
        const auto last = std::ranges::find_if(bins | std::views::reverse, filled);
        const bool endsFull = full(*last) || (last + 1 != bins.rend() && full(*(last + 1)));
        bins = {full(*first) || (first + 1 != bins.end() && full(*(first + 1))) ? first : bins.begin(),
                endsFull ? last.base() : bins.end()};
    }
    if (bins.size() < kFewestBins) {
        throw FitError(
            fmt::format("only {} bins lie from {} to {} us, and a fit needs {}: times must be in us, and "
                        "fit.start_us and fit.end_us set the range",
                        bins.size(), options.startUs, options.endUs, kFewestBins));
    }
    if (const double width = bins[1].us - bins[0].us; width * kNominalRadPerUs > kTurn / 3) {
        throw FitError(fmt::format("bins of {:.3g} us are too wide for a period of 4.4 us", width));
    }
    return bins;
}

Solution solveFive(std::span<const Bin> bins) {
    constexpr double kUsualLifetimeUs = 64.44;
    const double total = totalOf(bins);
    const auto tooFew = [&] {
        return FitError(
            fmt::format("no precession stands out from {} between {:.1f} and {:.1f} us: take more data",
                        areCounts(bins) ? fmt::format("{:.0f} counts", worthOf(bins)) : "the sums",
                        bins.front().us, bins.back().us));
    };
    Parameters p(kAllParameters);
    p[DecayRate] = 1 / kUsualLifetimeUs;
    double expected = 0;
    for (const Bin& bin : bins) {
        expected += wiggle(p, bin.us);
    }
    p[LogCounts] = std::log(total / expected);
    const std::optional<Solution> decay =
        total > 0 && worthOf(bins) > kPrecessionGain ? solve(bins, p, freeUpTo(DecayRate, bins)) : std::nullopt;
    if (!decay) {
        throw tooFew();
    }
    p = decay->values;
    const Wave wave = strongestWave(bins, p, 0.88 * kNominalRadPerUs, 1.12 * kNominalRadPerUs);
    if (wave.gain < kPrecessionGain) {
        throw tooFew();
    }
    p[Asymmetry] = std::min(std::hypot(wave.cos, wave.sin), 0.9);
    p[Omega] = wave.omega;
    p[Phase] = std::atan2(-wave.sin, wave.cos);
    const std::optional<Solution> five = solve(bins, p, freeUpTo(Phase, bins));
    // A stronger line outside the searched frequencies may have leaked into them.
    if (!five || std::abs(five->values[Omega] - wave.omega) > 0.02 * kNominalRadPerUs ||
        strongestWave(bins, five->values, 0.5 * kNominalRadPerUs, 1.5 * kNominalRadPerUs).gain > wave.gain) {
        throw FitError("the fit found no frequency within 10 % of 0.2291 MHz that describes the data");
    }
    return *five;
}

Solution solveModel(std::span<const Bin> bins, Model model) {
    constexpr double kUsualCboLifetimeUs = 200;
    Solution five = solveFive(bins);
    if (model == Model::FiveParameters) {
        return five;
    }
    // Above the Nyquist frequency there are only aliases, the precession's among them.
    const double highest = std::min(3.2, (kTurn / 2) / (bins[1].us - bins[0].us));
    const Wave wave = highest > 1.9 ? strongestWave(bins, five.values, 1.8, highest) : Wave{};
    std::optional<Solution> full;
    if (wave.gain > (model == Model::Cbo ? 0 : kCboGain / 2)) {
        Parameters p = five.values;
        const double undamped = std::exp((bins.front().us + 30) / kUsualCboLifetimeUs);
        p[CboCos] = wave.cos * undamped;
        p[CboSin] = wave.sin * undamped;
        p[CboOmega] = wave.omega;
        p[CboDecayRate] = 1 / kUsualCboLifetimeUs;
        full = solve(bins, p, freeUpTo(CboDecayRate, bins));
    }
    if (full && (model == Model::Cbo || 2 * (full->logLikelihood - five.logLikelihood) > kCboGain)) {
        return *full;
    }
    if (model == Model::Cbo) {
        throw FitError(
            "the CBO terms did not converge, perhaps because the data have none: set fit.model to \"auto\"");
    }
    return five;
}

double inOneTurn(double phase) {
    return phase - (kTurn * std::floor(phase / kTurn));
}

void describe(const Solution& solution, Fit& fit) {
    const Parameters& p = solution.values;
    const auto measured = [&](Parameter i) { return solution.measured(i); };
    const double lifetime = 1 / p[DecayRate];
    fit.rPpm = {(p[Omega] / kNominalRadPerUs - 1) * 1e6, measured(Omega).error / kNominalRadPerUs * 1e6};
    fit.counts = {std::exp(p[LogCounts]), std::exp(p[LogCounts]) * measured(LogCounts).error};
    fit.lifetimeUs = {lifetime, lifetime * lifetime * measured(DecayRate).error};
    fit.asymmetry = {std::abs(p[Asymmetry]), measured(Asymmetry).error};
    fit.phase = {inOneTurn(p[Phase] + (p[Asymmetry] < 0 ? kTurn / 2 : 0)), measured(Phase).error};
    if (std::ranges::count(solution.free, Constant) != 0) {
        fit.constant = measured(Constant);
    }
    if (std::ranges::count(solution.free, CboOmega) != 0) {
        const double amplitude = std::hypot(p[CboCos], p[CboSin]);
        const auto errorAlong = [&](double a, double b) {
            const auto& c = solution.covariance;
            return std::sqrt((a * a * c[CboCos][CboCos]) + (2 * a * b * c[CboCos][CboSin]) +
                             (b * b * c[CboSin][CboSin])) /
                   amplitude;
        };
        fit.cbo = {{amplitude, errorAlong(p[CboCos], p[CboSin])},
                   measured(CboOmega),
                   measured(CboDecayRate),
                   {inOneTurn(std::atan2(-p[CboSin], p[CboCos])), errorAlong(p[CboSin], -p[CboCos]) / amplitude}};
    }
}

void judge(std::size_t free, Fit& fit) {
    fitting::ChiSquare sum;
    for (const Residual& bin : fit.residuals) {
        sum.add(bin.counts, bin.expected, bin.signal, bin.variance);
    }
    const Residual& last = fit.residuals.back();
    const double ofOneCount = fit.constant ? 0 : std::pow(last.variance / last.expected, 2);
    const fitting::Goodness goodness = sum.judge(free, ofOneCount);
    fit.chi2 = goodness.chi2;
    fit.ndf = goodness.ndf;
    fit.pValue = goodness.pValue;
}

}  // namespace

Fit fitHistogram(std::span<const Bin> histogram, const FitOptions& options) {
    const std::span<const Bin> bins = binsToFit(histogram, options);
    const Solution solution = solveModel(bins, options.model);
    Fit fit{.residuals = residualsOf(bins, solution.values)};
    describe(solution, fit);
    judge(solution.free.size(), fit);
    return fit;
}

std::vector<StartScanPoint> scanStart(std::span<const Bin> histogram, const FitOptions& options,
                                      const Fit& first) {
    constexpr int kSteps = 20;
    constexpr double kStepUs = 5;
    const double start = first.residuals.front().us;
    std::vector<StartScanPoint> points{{start, first.rPpm, 0, first.chi2, first.ndf}};
    for (int step = 1; step <= kSteps; ++step) {
        Fit fit;
        try {
            fit = fitHistogram(histogram, {start + (step * kStepUs), options.endUs,
                                           first.cbo ? Model::Cbo : Model::FiveParameters});
        } catch (const FitError&) {
            break;
        }
        const double added = (fit.rPpm.error * fit.rPpm.error) - (first.rPpm.error * first.rPpm.error);
        points.push_back({fit.residuals.front().us, fit.rPpm, std::sqrt(std::max(added, 0.0)), fit.chi2, fit.ndf});
    }
    return points;
}

std::vector<SpectrumPoint> residualSpectrum(const Fit& fit) {
    const double highestMhz = std::min(0.5 / (fit.residuals[1].us - fit.residuals[0].us), 5.0);
    const std::size_t count = std::min<std::size_t>(fit.residuals.size() / 2, 4096);
    std::vector<SpectrumPoint> spectrum;
    for (std::size_t i = 1; i <= count; ++i) {
        const double mhz = highestMhz * static_cast<double>(i) / static_cast<double>(count + 1);
        spectrum.push_back({mhz, project(fit.residuals, kTurn * mhz).gain});
    }
    return spectrum;
}

// The C++ standard fixes the output of seed_seq and of the generator, so a phrase gives the same offset
// everywhere.
double blindingOffsetPpm(std::string_view phrase) {
    constexpr double kFlatPpm = 24;
    const std::vector<unsigned char> bytes(phrase.begin(), phrase.end());
    std::seed_seq seed(bytes.begin(), bytes.end());
    std::mt19937_64 bits(seed);
    const auto uniform = [&] { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; };
    // On each side, a tail that starts at the flat part's height has this area.
    const double tailPpm = std::sqrt(kTurn) / 2;
    const double offset = (2 * uniform() - 1) * (kFlatPpm + tailPpm);
    return std::abs(offset) <= kFlatPpm ? offset
                                        : std::copysign(kFlatPpm + gsl_cdf_ugaussian_Qinv(uniform() / 2), offset);
}

}  // namespace beambench::precession
