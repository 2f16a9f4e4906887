#include "engine/precession/wiggle.hpp"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_multifit_nlinear.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>
#include <tuple>
#include <vector>

#include "engine/gsl_errors.hpp"

namespace beambench::precession {
namespace {

struct Problem {
    std::span<const Bin> bins;
    Parameters fixed;
    std::span<const Parameter> chosen;

    [[nodiscard]] Parameters with(const gsl_vector* free) const {
        Parameters all = fixed;
        for (std::size_t i = 0; i < free->size; ++i) {
            all.at(chosen[i]) = gsl_vector_get(free, i);
        }
        return all;
    }
};

int residuals(const gsl_vector* free, void* data, gsl_vector* result) {
    const auto& problem = *static_cast<const Problem*>(data);
    const Parameters p = problem.with(free);
    for (std::size_t i = 0; i < problem.bins.size(); ++i) {
        gsl_vector_set(result, i, wiggle(p, problem.bins[i].us) - problem.bins[i].counts);
    }
    return GSL_SUCCESS;
}

int jacobian(const gsl_vector* free, void* data, gsl_matrix* result) {
    const auto& problem = *static_cast<const Problem*>(data);
    const Parameters p = problem.with(free);
    Parameters gradient{};
    for (std::size_t i = 0; i < problem.bins.size(); ++i) {
        std::ignore = wiggle(p, problem.bins[i].us, &gradient);
        std::ranges::transform(problem.chosen, gsl_matrix_ptr(result, i, 0),
                               [&](Parameter k) { return gradient.at(k); });
    }
    return GSL_SUCCESS;
}

/// Sets the weights to 1 / variance, and returns the log-likelihood. Returns nothing if a bin has no variance.
std::optional<double> weigh(std::span<const Bin> bins, const Parameters& p, std::vector<double>& weights) {
    double logLikelihood = 0;
    for (std::size_t i = 0; i < bins.size(); ++i) {
        const double expected = wiggle(p, bins[i].us);
        const double variance = bins[i].varianceAt(expected);
        if (!std::isnormal(variance) || variance < 0 || !std::isfinite(expected)) {
            return std::nullopt;
        }
        weights[i] = 1 / variance;
        // The likelihood is taken relative to that of a perfect model, or its changes would be lost in rounding.
        const double counts = bins[i].counts;
        logLikelihood +=
            bins[i].variance > 0
                ? -(counts - expected) * (counts - expected) / (2 * variance)
                : (counts * std::log(expected / std::max(counts, 1.0)) + (counts - expected)) / bins[i].dispersion;
    }
    return logLikelihood;
}

}  // namespace

double wiggle(const Parameters& p, double us, Parameters* gradient) {
    const double decay = std::exp(p[LogCounts] - (p[DecayRate] * us));
    const double angle = (p[Omega] * us) + p[Phase];
    const double precession = 1 + (p[Asymmetry] * std::cos(angle));
    const double envelope = std::exp(-p[CboDecayRate] * us);
    const double inPhase = envelope * std::cos(p[CboOmega] * us);
    const double outOfPhase = envelope * std::sin(p[CboOmega] * us);
    const double cbo = (p[CboCos] * inPhase) + (p[CboSin] * outOfPhase);
    const double plain = decay * precession;
    const double value = plain * (1 + cbo);
    if (gradient != nullptr) {
        const double byPhase = -decay * (1 + cbo) * p[Asymmetry] * std::sin(angle);
        *gradient = {value,
                     -us * value,
                     decay * (1 + cbo) * std::cos(angle),
                     us * byPhase,
                     byPhase,
                     plain * inPhase,
                     plain * outOfPhase,
                     plain * us * (p[CboSin] * inPhase - p[CboCos] * outOfPhase),
                     -plain * us * cbo,
                     1};
    }
    return value + p[Constant];
}

// Least squares with the weights of the previous round's model. At its fixed point the gradient of the Poisson
// likelihood is zero, so sparse bins cause no bias, as weights from the data would.
std::optional<Solution> solve(std::span<const Bin> bins, const Parameters& start,
                              const std::vector<Parameter>& chosen) {
    const std::size_t free = chosen.size();
    constexpr int kRounds = 20;
    constexpr std::size_t kSteps = 100;
    constexpr double kSettledErrors = 1e-3;
    const GslErrorsReturned gslErrors;
    if (bins.size() <= free) {
        return std::nullopt;
    }
    Problem problem{bins, start, chosen};
    gsl_multifit_nlinear_fdf function{
        .f = residuals, .df = jacobian, .n = bins.size(), .p = free, .params = &problem};
    const gsl_multifit_nlinear_parameters method = gsl_multifit_nlinear_default_parameters();
    const std::unique_ptr<gsl_multifit_nlinear_workspace, decltype(&gsl_multifit_nlinear_free)> work(
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &method, bins.size(), free),
        gsl_multifit_nlinear_free);
    if (!work) {
        throw std::bad_alloc();
    }

    Solution solution{.values = start, .free = chosen};
    std::vector<double> weights(bins.size());
    bool settled = false;
    for (int round = 0; round < kRounds; ++round) {
        const std::optional<double> logLikelihood = weigh(bins, solution.values, weights);
        if (!logLikelihood || settled) {
            solution.logLikelihood = logLikelihood.value_or(0);
            return logLikelihood ? std::optional(solution) : std::nullopt;
        }
        Parameters before{};
        std::ranges::transform(chosen, before.begin(), [&](Parameter k) { return solution.values.at(k); });
        const auto from = gsl_vector_const_view_array(before.data(), free);
        const auto weighting = gsl_vector_const_view_array(weights.data(), weights.size());
        int reason = 0;
        if (gsl_multifit_nlinear_winit(&from.vector, &weighting.vector, &function, work.get()) != GSL_SUCCESS) {
            return std::nullopt;
        }
        // A round that starts at the minimum ends by finding no better step, which is no error.
        const int status =
            gsl_multifit_nlinear_driver(kSteps, 1e-10, 1e-10, 0, nullptr, nullptr, &reason, work.get());
        std::vector<double> covariance(free * free);
        auto matrix = gsl_matrix_view_array(covariance.data(), free, free);
        if ((status != GSL_SUCCESS && reason != GSL_ENOPROG) ||
            gsl_multifit_nlinear_covar(gsl_multifit_nlinear_jac(work.get()), 0, &matrix.matrix) != GSL_SUCCESS) {
            return std::nullopt;
        }
        solution.values = problem.with(gsl_multifit_nlinear_position(work.get()));
        settled = true;
        for (std::size_t i = 0; i < free; ++i) {
            for (std::size_t j = 0; j < free; ++j) {
                solution.covariance.at(chosen[i]).at(chosen[j]) = covariance[(i * free) + j];
            }
            const double error = std::sqrt(covariance[(i * free) + i]);
            settled = settled && std::isnormal(error) &&
                      std::abs(solution.values.at(chosen[i]) - before.at(i)) < kSettledErrors * error;
        }
    }
    return std::nullopt;
}

}  // namespace beambench::precession
