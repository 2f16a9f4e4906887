// Fisher scoring, damped as in Levenberg and Marquardt's method. A step counts only if it raises the likelihood
// itself, so sparse bins cause no bias, and a stray count far out in a tail does not throw the fit off.

#include "engine/fitting/likelihood.hpp"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/gsl_errors.hpp"

namespace beambench::fitting {
namespace {

using Numbers = std::vector<double>;

/// The likelihood's slope and its expected curvature (Fisher's information), by the free parameters.
struct Slope {
    Numbers gradient;
    Numbers information;  ///< row by row

    /// Takes a parameter out of the next step.
    void hold(std::size_t parameter) {
        const std::size_t size = gradient.size();
        for (std::size_t other = 0; other < size; ++other) {
            information[(parameter * size) + other] = information[(other * size) + parameter] = 0;
        }
        information[(parameter * size) + parameter] = 1;
        gradient[parameter] = 0;
    }

    /// The inverse of the information, after its diagonal has grown by the share `damping`. Empty if it is
    /// singular.
    [[nodiscard]] Numbers inverse(double damping) const {
        const std::size_t size = gradient.size();
        Numbers scales(size);
        for (std::size_t i = 0; i < size; ++i) {
            const double diagonal = information[i * (size + 1)];
            scales[i] = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
        }
        Numbers cells = information;
        const auto rescale = [&] {
            for (std::size_t i = 0; i < cells.size(); ++i) {
                cells[i] *= scales[i / size] * scales[i % size];
            }
        };
        rescale();
        gsl_matrix_view matrix = gsl_matrix_view_array(cells.data(), size, size);
        gsl_matrix_add_diagonal(&matrix.matrix, damping);
        if (gsl_linalg_cholesky_decomp1(&matrix.matrix) != GSL_SUCCESS ||
            gsl_linalg_cholesky_invert(&matrix.matrix) != GSL_SUCCESS) {
            return {};
        }
        rescale();
        return std::ranges::all_of(cells, [](double cell) { return std::isfinite(cell); }) ? cells : Numbers();
    }

    /// Empty if the information is singular.
    [[nodiscard]] Numbers step(double damping) const {
        const Numbers rows = inverse(damping);
        Numbers change;
        for (std::size_t row = 0; row < rows.size(); row += gradient.size()) {
            change.push_back(std::inner_product(gradient.begin(), gradient.end(), &rows[row], 0.0));
        }
        return change;
    }
};

class Likelihood {
public:
    Likelihood(std::span<const Observed> bins, const Model& model)
        : bins_(bins), model_(model), expected_(bins.size()) {
        // A bin that expects almost nothing would have a huge curvature, and stall a background that starts at 0.
        for (const Observed& bin : bins) {
            leastExpected_ += 1e-5 * std::abs(bin.counts) / static_cast<double>(bins.size());
        }
    }

    /// The logarithm, relative to that of a perfect model so that its changes are not lost in rounding. NaN where
    /// the model is impossible.
    double at(std::span<const double> parameters) {
        model_.values(parameters, expected_);
        double sum = 0;
        for (std::size_t i = 0; i < bins_.size(); ++i) {
            const auto [counts, variance, dispersion] = bins_[i];
            const double excess = counts - expected_[i];
            sum += variance > 0 ? -excess * excess / (2 * variance)
                                : ((counts * std::log((expected_[i] + kTiny) / std::max(counts, 1.0))) + excess) /
                                      dispersion;
        }
        return std::isfinite(sum) ? sum : NAN;
    }

    Slope slopeAt(const Numbers& parameters) {
        differentiate(parameters);
        model_.values(parameters, expected_);
        const std::size_t size = model_.free.size();
        Slope slope{Numbers(size), Numbers(size * size)};
        for (std::size_t i = 0; i < bins_.size(); ++i) {
            const auto [counts, variance, dispersion] = bins_[i];
            const double exact = variance > 0 ? variance : dispersion * (expected_[i] + kTiny);
            const double floored = variance > 0 ? variance : dispersion * std::max(expected_[i], leastExpected_);
            const double* row = &rows_[i * parameters.size()];
            for (std::size_t a = 0; a < size; ++a) {
                slope.gradient[a] += (counts - expected_[i]) * (row[model_.free[a]] / exact);
                for (std::size_t b = 0; b < size; ++b) {
                    slope.information[(a * size) + b] += row[model_.free[a]] * row[model_.free[b]] / floored;
                }
            }
        }
        return slope;
    }

    [[nodiscard]] bool isBounded(std::size_t parameter) const {
        return std::ranges::count(model_.notNegative, parameter) != 0;
    }

    [[nodiscard]] Numbers moved(Numbers parameters, const Numbers& step) const {
        for (std::size_t k = 0; k < step.size(); ++k) {
            double& own = parameters[model_.free[k]];
            own = isBounded(model_.free[k]) ? std::max(own + step[k], 0.0) : own + step[k];
        }
        return parameters;
    }

    /// The slope, without the parameters that rest at 0 and would go below it.
    [[nodiscard]] Slope withinBounds(Slope slope, const Numbers& parameters) const {
        for (std::size_t k = 0; k < model_.free.size(); ++k) {
            if (isBounded(model_.free[k]) && parameters[model_.free[k]] == 0 && slope.gradient[k] <= 0) {
                slope.hold(k);
            }
        }
        return slope;
    }

private:
    static constexpr double kTiny = 1e-30;

    void differentiate(const Numbers& parameters) {
        constexpr double kShift = 1e-5;
        rows_.resize(bins_.size() * parameters.size());
        if (model_.derivatives) {
            model_.derivatives(parameters, rows_);
            return;
        }
        Numbers below(bins_.size());
        for (const std::size_t k : model_.free) {
            const double high = parameters[k] + kShift;
            const double low = isBounded(k) ? std::max(parameters[k] - kShift, 0.0) : parameters[k] - kShift;
            Numbers shifted = parameters;
            shifted[k] = high;
            model_.values(shifted, expected_);
            shifted[k] = low;
            model_.values(shifted, below);
            for (std::size_t i = 0; i < bins_.size(); ++i) {
                rows_[(i * parameters.size()) + k] = (expected_[i] - below[i]) / (high - low);
            }
        }
    }

    std::span<const Observed> bins_;
    const Model& model_;
    double leastExpected_ = kTiny;
    Numbers expected_;
    Numbers rows_;
};

std::optional<Solution> withCovariance(Solution solution, const Slope& slope) {
    const Numbers cells = slope.inverse(0);
    const std::size_t size = solution.free.size();
    solution.covariance.assign(solution.values.size(), Numbers(solution.values.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) {
        solution.covariance[solution.free[i / size]][solution.free[i % size]] = cells[i];
    }
    return cells.empty() ? std::nullopt : std::optional(std::move(solution));
}

}  // namespace

Measured Solution::measured(std::size_t parameter) const {
    return {values.at(parameter), std::sqrt(covariance.at(parameter).at(parameter))};
}

std::optional<Solution> solve(std::span<const Observed> bins, const Model& model, std::span<const double> start) {
    constexpr int kMostSteps = 200;
    constexpr double kLeastDamping = 1e-9;
    constexpr double kMostDamping = 1e9;
    // These three are squared distances from the maximum, in units of the errors. Rounding may hide the last gain.
    constexpr double kSettled = 1e-11;
    constexpr double kTrusted = 1e-7;
    constexpr double kNearEnough = 1e-3;
    const GslErrorsReturned gslErrors;
    Likelihood likelihood(bins, model);
    Solution best{
        .values = {start.begin(), start.end()}, .free = model.free, .logLikelihood = likelihood.at(start)};
    if (bins.size() <= model.free.size() || std::isnan(best.logLikelihood)) {
        return std::nullopt;
    }
    double damping = 1e-3;
    for (int steps = 0;; ++steps) {
        const Slope whole = likelihood.slopeAt(best.values);
        const Slope slope = likelihood.withinBounds(whole, best.values);
        const Numbers full = slope.step(0);
        const double distance =
            full.empty() ? HUGE_VAL : std::inner_product(full.begin(), full.end(), slope.gradient.begin(), 0.0);
        bool rose = false;
        while (!rose && distance >= kSettled && steps < kMostSteps && damping < kMostDamping) {
            const Numbers tried = likelihood.moved(best.values, slope.step(damping));
            const double reached = likelihood.at(tried);
            rose = reached > best.logLikelihood;
            damping = rose ? std::max(damping / 5, kLeastDamping) : damping * 10;
            if (rose) {
                best.values = tried;
                best.logLikelihood = reached;
            }
        }
        if (!rose) {
            // So near the maximum, the slope still shows the way where the likelihood's gain is lost in rounding.
            best.values = distance < kTrusted ? likelihood.moved(best.values, full) : best.values;
            return distance < kNearEnough ? withCovariance(best, whole) : std::nullopt;
        }
    }
}

void ChiSquare::add(double counts, double expected, double signal, double variance) {
    constexpr double kEnoughCounts = 5;
    open_ = {open_.excess + counts - expected, open_.signal + signal, open_.variance + variance, false};
    if (open_.variance > 0 && open_.signal * open_.signal >= kEnoughCounts * open_.variance) {
        chi2_ += open_.excess * open_.excess / open_.variance;
        ++groups_;
        open_ = {};
    }
}

Goodness ChiSquare::judge(std::size_t free, double leastVariance) const {
    const std::size_t groups = groups_ + (open_.isEmpty ? 0 : 1);
    if (groups <= free) {
        throw FitError("too few counts are left to judge the fit by");
    }
    const double chi2 =
        chi2_ + (open_.isEmpty ? 0 : open_.excess * open_.excess / std::max(open_.variance, leastVariance));
    const GslErrorsReturned gslErrors;
    return {chi2, groups - free, gsl_cdf_chisq_Q(chi2, static_cast<double>(groups - free))};
}

}  // namespace beambench::fitting
