#pragma once

// The fits that scans share. All throw fitting::FitError.

#include <functional>

#include "db/sqlite/procedure_log.hpp"
#include "engine/fitting/spectrum_fit.hpp"

namespace beambench::bench {

using fitting::Measured;

/// Enters a value and its error, as NAME and NAME_error.
void enter(db::Quantities& values, const std::string& name, Measured measured);

struct GaussianCore {
    Measured mean;
    Measured sigma;
    std::vector<db::Point> histogram;
};

/// Fits a Gaussian to the bulk of the values, so that a few far from it do not matter.
[[nodiscard]] GaussianCore fitCore(const std::vector<double>& values);

/// A curve through points with errors.
class CurveFit {
public:
    /// Its parameters should be of the order of 1.
    using Function = std::function<double(std::span<const double> parameters, double x)>;
    enum class Errors : std::uint8_t {
        Known,     ///< the fit's errors grow if the curve misses the points by more than theirs
        Relative,  ///< only the ratios of the points' errors are known, so their scatter sets the scale
    };

    CurveFit(const db::Series& data, Function function, std::span<const double> start, Errors errors,
             std::vector<std::size_t> notNegative = {});

    [[nodiscard]] Measured parameter(std::size_t index) const { return solution_.measured(index); }
    [[nodiscard]] Measured at(double x) const;
    /// The curve over the points' range, with `shown` applied to each of its points.
    [[nodiscard]] db::Series line(const std::function<double(db::Point)>& shown = &db::Point::y) const;

private:
    Function function_;
    fitting::Solution solution_;
    double lowest_;
    double highest_;
};

/// A straight line, with the parameters intercept and slope.
[[nodiscard]] CurveFit fitStraightLine(const db::Series& data);

/// The square root, with an error that stays finite near 0.
[[nodiscard]] Measured rootOf(Measured square);

}  // namespace beambench::bench
