#pragma once

// Maximum-likelihood fits of any model to the bins of a histogram.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

namespace beambench::fitting {

/// The data do not give what was to be fitted. The message says why.
class FitError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Measured {
    double value = 0;
    double error = 0;
};

struct Observed {
    double counts = 0;      ///< a count, or a sum of weights
    double variance = 0;    ///< 0 for Poisson counts, whose variance is what the model expects
    double dispersion = 1;  ///< a factor on that variance, for counts that were corrected
};

struct Model {
    /// Writes the expected value of every bin.
    std::function<void(std::span<const double> parameters, std::span<double> expected)> values;
    /// Writes a row for each bin, with the derivative by every parameter. Without it the derivatives are taken
    /// numerically, which needs parameters whose natural scale is near 1.
    std::function<void(std::span<const double> parameters, std::span<double> rows)> derivatives;
    std::vector<std::size_t> free;         ///< the parameters to fit; the others keep their start values
    std::vector<std::size_t> notNegative;  ///< the parameters that may be 0, but no less
};

struct Solution {
    std::vector<double> values;
    std::vector<std::vector<double>> covariance;  ///< 0 for a parameter that was not fitted
    std::vector<std::size_t> free;
    double logLikelihood = 0;  ///< up to a constant that depends only on the data

    [[nodiscard]] Measured measured(std::size_t parameter) const;
};

/// Returns nothing if the fit does not converge.
[[nodiscard]] std::optional<Solution> solve(std::span<const Observed> bins, const Model& model,
                                            std::span<const double> start);

struct Goodness {
    double chi2 = 0;
    std::size_t ndf = 0;
    double pValue = 0;
};

/// Adds up Pearson's chi2. Neighbouring bins are joined until their signal is worth five counts, since a bin with
/// fewer is far from Gaussian, and would make chi2 scatter more than the p-value assumes.
class ChiSquare {
public:
    /// `signal` is the part of `expected` that is no constant offset of sums.
    void add(double counts, double expected, double signal, double variance);
    /// The last group may expect far less than one count, and gets at least `leastVariance`. Throws FitError if
    /// there are no more groups than `free` parameters.
    [[nodiscard]] Goodness judge(std::size_t free, double leastVariance) const;

private:
    struct Group {
        double excess = 0;
        double signal = 0;
        double variance = 0;
        bool isEmpty = true;
    };

    Group open_;
    double chi2_ = 0;
    std::size_t groups_ = 0;
};

}  // namespace beambench::fitting
