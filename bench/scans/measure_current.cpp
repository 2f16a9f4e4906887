// The measurement "current": the breakdown voltage of SiPMs, from their current against the bias.

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/scans/point_fits.hpp"
#include "bench/scans/scan_measure.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kFewestOnEitherSide = 4;
/// The fit uses the points up to this far above the breakdown, where its form holds.
constexpr double kFittedOverVolts = 2.5;

/// The noise of the first readings, from how far each is from the mean of its neighbours.
double noiseOf(std::span<const db::Point> points) {
    std::vector<double> kinks;
    for (std::size_t i = 1; i + 1 < points.size(); ++i) {
        kinks.push_back(std::abs(points[i].y - ((points[i - 1].y + points[i + 1].y) / 2)));
    }
    return signal::median(kinks);
}

/// The index of the first point above the breakdown. There the current grows by the largest factor.
std::size_t firstAboveBreakdown(std::span<const db::Point> points, double noise) {
    const auto logOf = [&](std::size_t i) { return std::log(std::max(points[i].y, 0.0) + (10 * noise)); };
    std::size_t steepest = 1;
    for (std::size_t i = 2; i < points.size(); ++i) {
        steepest = logOf(i) - logOf(i - 1) > logOf(steepest) - logOf(steepest - 1) ? i : steepest;
    }
    if (steepest < kFewestOnEitherSide || steepest + kFewestOnEitherSide > points.size() ||
        logOf(points.size() - 1) - logOf(steepest - 1) < std::log(3)) {
        throw fitting::FitError(
            "the current shows no breakdown with four points on either side: widen the sweep, or make its steps "
            "smaller");
    }
    return steepest;
}

// Below the breakdown there is only leakage. Above it the dark counts' rate and their gain both grow with the
// over-voltage, and crosstalk adds a little more.
void fitBreakdown(db::Series curve, Conclusion& found) {
    if (curve.points.size() < 2 * kFewestOnEitherSide) {
        throw fitting::FitError("the fit needs the current at eight voltages");
    }
    const double noise = std::max(noiseOf(std::span(curve.points).first(kFewestOnEitherSide + 1)), 1e-7);
    const std::size_t first = firstAboveBreakdown(curve.points, noise);
    const db::Point below = curve.points[first - 1];
    const double lastVolts = std::max(below.x + kFittedOverVolts, curve.points[first + kFewestOnEitherSide - 1].x);
    std::erase_if(curve.points, [&](db::Point own) { return own.x > lastVolts; });
    curve.errors.clear();
    for (const db::Point& own : curve.points) {
        curve.errors.push_back(std::hypot(0.005 * own.y, noise));
    }
    const db::Point last = curve.points.back();
    const double leakage = std::max(curve.points.front().y, noise);
    const double steepness = (last.y - leakage) / std::pow(last.x - below.x, 2);
    const auto current = [=](std::span<const double> p, double volts) {
        const double over = std::max(volts - below.x - p[0], 0.0);
        return (leakage * (p[1] + p[2] * (volts - below.x))) + (steepness * over * over * (p[3] + p[4] * over));
    };
    const CurveFit fit(curve, current, std::array{0.0, 1.0, 0.0, 1.0, 0.0}, CurveFit::Errors::Relative);
    const Measured shift = fit.parameter(0);
    enter(found.results, "breakdown_volts", {below.x + shift.value, shift.error});
    enter(found.results, "leakage_microamps", fit.at(below.x + shift.value));
    found.plots[0].series.push_back(fit.line());
}

Conclusion concludeCurrent(std::span<const db::Quantities> points) {
    db::Series curve{.points = seriesOf(points, "bias_volts", "bias_microamps").points};
    std::ranges::sort(curve.points, {}, &db::Point::x);
    Conclusion found{.plots = {{"Current against the bias", "bias (V)", "current (µA)", {curve}, true}}};
    try {
        fitBreakdown(curve, found);
    } catch (const fitting::FitError& error) {
        found.failure = error.what();
    }
    return found;
}

}  // namespace

ScanMeasure currentMeasure() {
    return {.name = "current",
            .conclude = concludeCurrent,
            .quantities = {{"bias_microamps", "µA"}},
            .results = {{"breakdown_volts"}, {"leakage_microamps"}},
            .needsRun = false};
}

}  // namespace beambench::bench
