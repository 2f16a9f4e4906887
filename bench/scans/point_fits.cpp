#include "bench/scans/point_fits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/signal/statistics.hpp"

namespace beambench::bench {

void enter(db::Quantities& values, const std::string& name, Measured measured) {
    values[name] = measured.value;
    values[name + "_error"] = measured.error;
}

GaussianCore fitCore(const std::vector<double>& values) {
    constexpr std::size_t kFewest = 50;
    constexpr std::size_t kBins = 60;
    constexpr double kSigmasInMedianDistance = 0.6745;
    if (values.size() < kFewest) {
        throw fitting::FitError(
            fmt::format("only {} events can be used, and a fit needs {}", values.size(), kFewest));
    }
    const double middle = signal::median(values);
    std::vector<double> distances = values;
    std::ranges::for_each(distances, [&](double& own) { own = std::abs(own - middle); });
    const double width = signal::median(distances) / kSigmasInMedianDistance;
    if (!(width > 0)) {
        throw fitting::FitError("most events give the same value");
    }
    fitting::Spectrum spectrum{middle - (5 * width), 10 * width / kBins, std::vector<double>(kBins)};
    for (const double value : values) {
        if (const double bin = (value - spectrum.low) / spectrum.binWidth; bin >= 0 && bin < kBins) {
            ++spectrum.counts[static_cast<std::size_t>(bin)];
        }
    }
    const fitting::SpectrumFit fit =
        fitSpectrum(spectrum, fitting::Shape::Gauss, fitting::Range{middle - (3 * width), middle + (3 * width)});
    GaussianCore core{fit["mean"], fit["sigma"]};
    for (double centre = spectrum.low + (spectrum.binWidth / 2); const double counts : spectrum.counts) {
        core.histogram.push_back({std::exchange(centre, centre + spectrum.binWidth), counts});
    }
    return core;
}

CurveFit::CurveFit(const db::Series& data, Function function, std::span<const double> start, Errors errors,
                   std::vector<std::size_t> notNegative)
    : function_(std::move(function)) {
    if (data.points.size() <= start.size()) {
        throw fitting::FitError(fmt::format("the fit needs {} points that gave a value", start.size() + 1));
    }
    const auto [first, last] = std::ranges::minmax(data.points, {}, &db::Point::x);
    lowest_ = first.x;
    highest_ = last.x;
    std::vector<fitting::Observed> observed;
    for (std::size_t i = 0; i < data.points.size(); ++i) {
        observed.push_back({data.points[i].y, data.errors.at(i) * data.errors.at(i)});
    }
    fitting::Model model{.free = std::vector<std::size_t>(start.size()), .notNegative = std::move(notNegative)};
    std::iota(model.free.begin(), model.free.end(), std::size_t{0});
    model.values = [&](std::span<const double> parameters, std::span<double> expected) {
        std::ranges::transform(data.points, expected.begin(),
                               [&](db::Point own) { return function_(parameters, own.x); });
    };
    const bool canFit =
        highest_ > lowest_ && std::ranges::all_of(data.errors, [](double error) { return error > 0; });
    const std::optional<fitting::Solution> solved = canFit ? fitting::solve(observed, model, start) : std::nullopt;
    if (!solved) {
        throw fitting::FitError("the points do not settle the fit");
    }
    solution_ = *solved;
    const double chi2PerFreedom =
        -2 * solution_.logLikelihood / static_cast<double>(data.points.size() - start.size());
    const double factor = errors == Errors::Known ? std::max(chi2PerFreedom, 1.0) : chi2PerFreedom;
    for (std::vector<double>& row : solution_.covariance) {
        std::ranges::for_each(row, [&](double& cell) { cell *= factor; });
    }
}

Measured CurveFit::at(double x) const {
    constexpr double kNudge = 1e-6;
    const double value = function_(solution_.values, x);
    std::vector<double> slopes;
    for (std::size_t i = 0; i < solution_.values.size(); ++i) {
        std::vector<double> nudged = solution_.values;
        nudged[i] += kNudge;
        slopes.push_back((function_(nudged, x) - value) / kNudge);
    }
    double variance = 0;
    for (std::size_t i = 0; i < slopes.size(); ++i) {
        variance +=
            slopes[i] * std::inner_product(slopes.begin(), slopes.end(), solution_.covariance[i].begin(), 0.0);
    }
    return {value, std::sqrt(variance)};
}

db::Series CurveFit::line(const std::function<double(db::Point)>& shown) const {
    constexpr int kPieces = 100;
    db::Series series{"fit", db::Series::Style::Line};
    for (int i = 0; i <= kPieces; ++i) {
        const double x = std::lerp(lowest_, highest_, static_cast<double>(i) / kPieces);
        series.points.push_back({x, shown({x, function_(solution_.values, x)})});
    }
    return series;
}

CurveFit fitStraightLine(const db::Series& data) {
    return {data, [](std::span<const double> p, double x) { return p[0] + (p[1] * x); }, std::array{0.0, 1.0},
            CurveFit::Errors::Known};
}

Measured rootOf(Measured square) {
    const double value = std::max(square.value, 0.0);
    return {std::sqrt(value), std::sqrt(value + square.error) - std::sqrt(value)};
}

}  // namespace beambench::bench
