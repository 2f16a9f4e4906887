#include "engine/precession/q_method.hpp"

#include <fmt/core.h>
#include <gsl/gsl_multifit.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "engine/gsl_errors.hpp"

namespace beambench::precession {
namespace {

/// Rounding alone gives a bin this much, so no real variance is below it.
constexpr double kLeastVariance = 1.0 / 12;
constexpr std::size_t kTerms = 4;

/// The terms of a bin's variance: noise, and squared energies that decay and precess as the fit says, though with
/// an asymmetry of their own.
std::array<double, kTerms> varianceTerms(const Fit& fit, double us) {
    const double decay = std::exp(-us / fit.lifetimeUs.value);
    const double angle = kNominalRadPerUs * (1 + fit.rPpm.value * 1e-6) * us;
    return {1, decay, decay * std::cos(angle), decay * std::sin(angle)};
}

/// A bin's own scatter goes up and down with its sum, and would bias the fit if it were used as a weight. A smooth
/// curve through the scatter of all bins does not.
void smoothVariances(const Fit& fit, std::span<const double> scatter, std::span<Bin> bins) {
    constexpr int kRounds = 3;
    std::vector<double> terms;
    for (const Bin& bin : bins) {
        std::ranges::copy(varianceTerms(fit, bin.us), std::back_inserter(terms));
    }
    std::vector<double> weights(bins.size());
    std::array<double, kTerms> shares{};
    std::array<double, kTerms * kTerms> unused{};
    const GslErrorsReturned gslErrors;
    const auto design = gsl_matrix_const_view_array(terms.data(), bins.size(), kTerms);
    const auto observed = gsl_vector_const_view_array(scatter.data(), bins.size());
    const auto weighting = gsl_vector_const_view_array(weights.data(), bins.size());
    auto solution = gsl_vector_view_array(shares.data(), kTerms);
    auto covariance = gsl_matrix_view_array(unused.data(), kTerms, kTerms);
    const std::unique_ptr<gsl_multifit_linear_workspace, decltype(&gsl_multifit_linear_free)> work(
        gsl_multifit_linear_alloc(bins.size(), kTerms), gsl_multifit_linear_free);

    for (int round = 0; round < kRounds; ++round) {
        // Where hits are rare, the scatter's own variance goes with their number, and so with the scatter itself.
        std::ranges::transform(bins, weights.begin(), [](const Bin& bin) { return 1 / bin.variance; });
        double chi2 = 0;
        if (!work || gsl_multifit_wlinear(&design.matrix, &weighting.vector, &observed.vector, &solution.vector,
                                          &covariance.matrix, &chi2, work.get()) != 0) {
            throw FitError("the Q-sums' variances could not be fitted");
        }
        for (std::size_t i = 0; i < bins.size(); ++i) {
            const double variance = std::inner_product(shares.begin(), shares.end(), &terms[i * kTerms], 0.0);
            bins[i].variance = std::max({variance, shares[1] * terms[(i * kTerms) + 1] / 10, kLeastVariance});
        }
    }
}

}  // namespace

QSpectrum::QSpectrum(const QLayout& layout, double binUs)
    : layout_(layout),
      joined_(static_cast<std::size_t>(std::clamp(std::round(binUs / layout.binUs), 1.0, 1e9))),
      fill_(layout.bins / joined_),
      sums_(fill_.size()),
      squares_(fill_.size()) {}

void QSpectrum::add(std::span<const std::int64_t> qSum) {
    for (std::size_t i = 0; i < fill_.size(); ++i) {
        const auto joined = qSum.subspan(i * joined_, joined_);
        fill_[i] = layout_.sign * std::accumulate(joined.begin(), joined.end(), 0.0);
    }
    // An error in a pedestal moves all of a fill's bins together. The fit's constant absorbs that, so it must not
    // count as scatter. Each fill is therefore levelled by its last quarter, where the beam is faintest.
    const auto late = std::span(fill_).last((fill_.size() + 3) / 4);
    const double level = std::accumulate(late.begin(), late.end(), 0.0) / static_cast<double>(late.size());
    for (std::size_t i = 0; i < fill_.size(); ++i) {
        sums_[i] += fill_[i] - level;
        squares_[i] += (fill_[i] - level) * (fill_[i] - level);
    }
    ++fills_;
}

std::vector<double> QSpectrum::scatter() const {
    const auto fills = static_cast<double>(fills_);
    std::vector<double> variances(sums_.size());
    for (std::size_t i = 0; i < sums_.size(); ++i) {
        variances[i] = (squares_[i] - sums_[i] * sums_[i] / fills) * fills / (fills - 1);
    }
    return variances;
}

std::vector<Bin> QSpectrum::bins(const FitOptions& options) const {
    if (fills_ < kFewestFills) {
        throw FitError(
            fmt::format("the Q-method takes its errors from the scatter of at least {} fills, and there are {}",
                        kFewestFills, fills_));
    }
    const double width = layout_.binUs * static_cast<double>(joined_);
    const std::vector<double> all = scatter();
    std::vector<Bin> bins;
    std::vector<double> variances;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
        const double us = layout_.firstEdgeUs + ((static_cast<double>(i) + 0.5) * width);
        if (us >= options.startUs && us <= options.endUs) {
            bins.push_back({us, sums_[i]});
            variances.push_back(all[i]);
        }
    }
    // For a first fit, which only has to give the curve its lifetime and frequency, a running mean will do.
    constexpr double kReachUs = 9;
    const auto reach = static_cast<std::size_t>(std::min(kReachUs / width, 500.0));
    for (std::size_t i = 0; i < bins.size(); ++i) {
        const std::size_t first = i - std::min(i, reach);
        const auto around = std::span(variances).subspan(first, std::min(i + reach + 1, bins.size()) - first);
        bins[i].variance =
            std::max(std::accumulate(around.begin(), around.end(), 0.0) / static_cast<double>(around.size()),
                     kLeastVariance);
    }
    smoothVariances(fitHistogram(bins, {options.startUs, options.endUs, Model::FiveParameters}), variances, bins);
    return bins;
}

}  // namespace beambench::precession
