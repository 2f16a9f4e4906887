// The measurement "position": how even the response is across the detector, and how well it tells where a
// particle came.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/scans/beam_events.hpp"
#include "bench/scans/point_fits.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {
namespace {

constexpr std::array<StepQuantity, 5> kPositionQuantities{
    {{"energy", "MeV"}, {"x", "crystals"}, {"y", "crystals"}, {"x_rms", "crystals"}, {"y_rms", "crystals"}}};

void observePosition(const BeamEvents& events, db::Observation& seen) {
    std::vector<calo::Positron> clusters;
    std::vector<double> energies;
    events.forEach([&](const calo::Positron& cluster, auto /*pulses*/) {
        clusters.push_back(cluster);
        energies.push_back(cluster.mev);
    });
    const GaussianCore core = fitCore(energies);
    enter(seen.values, "energy", core.mean);
    // Events outside the beam's line are other particles, or two at once.
    std::erase_if(clusters, [&](const calo::Positron& own) {
        return std::abs(own.mev - core.mean.value) > 4 * core.sigma.value;
    });
    for (const auto& [name, place] : {std::pair{"x", &calo::Positron::x}, {"y", &calo::Positron::y}}) {
        Moments places;
        Moments squares;
        std::ranges::for_each(clusters, [&](double own) { places.add(own); }, place);
        std::ranges::for_each(clusters, [&](double own) { squares.add(std::pow(own - places.mean(), 2)); }, place);
        enter(seen.values, name, {places.mean(), places.meanError()});
        enter(seen.values, fmt::format("{}_rms", name), rootOf({squares.mean(), squares.meanError()}));
    }
}

/// The readings of the stage's axes that the scan has moved, such as stage_x_mm.
std::vector<std::string> movedAxes(std::span<const db::Quantities> points) {
    constexpr double kLeastTravelMm = 0.1;
    std::vector<std::string> axes;
    for (const auto& [name, first] : points.front()) {
        const auto differs = [&name = name, first = first](const db::Quantities& own) {
            return std::abs(valueIn(own, name) - first) > kLeastTravelMm;
        };
        if (name.starts_with("stage_") && std::ranges::any_of(points, differs)) {
            axes.push_back(name);
        }
    }
    return axes;
}

/// How a cluster's coordinate follows an axis of the stage.
struct Followed {
    std::string coordinate;
    CurveFit line;
    Measured crystalMm;
    Measured squareMm;  ///< the mean square of a cluster's distance from the line
};

Followed followAxis(std::span<const db::Quantities> points, const std::string& axis) {
    // The detector may be turned against the stage.
    const auto slopeOf = [&](const char* name) {
        return fitStraightLine(seriesOf(points, axis, name)).parameter(1).value;
    };
    const std::string coordinate = std::abs(slopeOf("x")) > std::abs(slopeOf("y")) ? "x" : "y";
    const db::Series means = seriesOf(points, axis, coordinate);
    const db::Series widths = seriesOf(points, axis, coordinate + "_rms");
    // The points miss the line by far more than their errors, so all count the same.
    db::Series even = means;
    std::ranges::fill(even.errors, std::ranges::max(means.errors));
    const CurveFit line = fitStraightLine(even);
    const Measured slope = line.parameter(1);
    if (!(std::abs(slope.value) > 5 * slope.error)) {
        throw fitting::FitError(fmt::format("the clusters do not move with {}", axis));
    }
    double sum = 0;
    double variance = 0;
    for (std::size_t i = 0; i < means.points.size(); ++i) {
        const double miss = means.points[i].y - line.at(means.points[i].x).value;
        sum += (miss * miss) + std::pow(widths.points[i].y, 2);
        variance +=
            std::pow(2 * miss * means.errors[i], 2) + std::pow(2 * widths.points[i].y * widths.errors[i], 2);
    }
    const double mm = 1 / std::abs(slope.value);
    const double share = slope.error * mm;
    const double square = sum / static_cast<double>(means.points.size()) * mm * mm;
    return {
        coordinate, line, {mm, share * mm}, {square, square * std::hypot(std::sqrt(variance) / sum, 2 * share)}};
}

void concludeUniformity(const db::Series& response, Conclusion& found) {
    Moments energies;
    Moments errors;
    std::ranges::for_each(response.points, [&](db::Point own) { energies.add(own.y); });
    std::ranges::for_each(response.errors, [&](double own) { errors.add(own); });
    const double percent = 100 / energies.mean();
    const double spread = std::sqrt(std::max(std::pow(energies.width(), 2) - std::pow(errors.rms(), 2), 0.0));
    const auto [least, most] = std::ranges::minmax(response.points, {}, &db::Point::y);
    enter(found.results, "uniformity_percent",
          {percent * spread, percent * errors.rms() / std::sqrt(static_cast<double>(errors.count()) - 1)});
    enter(found.results, "energy_range_percent",
          {percent * (most.y - least.y), percent * errors.rms() * std::sqrt(2.0)});
}

/// The energy against the first axis. Each position of the second axis has its own colour.
db::Plot plotResponse(std::span<const db::Quantities> points, const std::vector<std::string>& axes) {
    std::map<long, std::vector<db::Quantities>> rows;
    for (const db::Quantities& own : points) {
        rows[axes.size() > 1 ? std::lround(10 * valueIn(own, axes[1])) : 0].push_back(own);
    }
    db::Plot plot{"Response across the detector", axes.front(), "measured energy (MeV)"};
    plot.title += axes.size() > 1 ? ", by " + axes[1] : "";
    for (const auto& [tenths, row] : rows) {
        plot.series.emplace_back(seriesOf(row, axes.front(), "energy")).name =
            axes.size() > 1 ? fmt::format("{:g}", static_cast<double>(tenths) / 10) : "";
    }
    return plot;
}

Conclusion concludePosition(std::span<const db::Quantities> points) {
    const std::vector<std::string> axes = movedAxes(points);
    if (axes.empty()) {
        return {.failure = "the stage was at the same place at all points"};
    }
    Conclusion found{.plots = {plotResponse(points, axes)}};
    try {
        Measured square;
        Measured crystal;
        const auto count = static_cast<double>(axes.size());
        for (const std::string& axis : axes) {
            const Followed own = followAxis(points, axis);
            enter(found.results, fmt::format("resolution_{}_mm", own.coordinate), rootOf(own.squareMm));
            square = {square.value + (own.squareMm.value / count),
                      std::hypot(square.error, own.squareMm.error / count)};
            crystal = {crystal.value + (own.crystalMm.value / count),
                       crystal.error + (own.crystalMm.error / count)};
            found.plots.push_back({"The clusters' mean " + own.coordinate,
                                   axis,
                                   own.coordinate + " (crystals)",
                                   {seriesOf(points, axis, own.coordinate), own.line.line()}});
        }
        enter(found.results, "resolution_mm", rootOf(square));
        enter(found.results, "crystal_mm", crystal);
        concludeUniformity(seriesOf(points, axes.front(), "energy"), found);
    } catch (const fitting::FitError& error) {
        found.failure = error.what();
    }
    return found;
}

}  // namespace

ScanMeasure positionMeasure() {
    return {.name = "position",
            .measure = [](const PointRun& run,
                          db::ScanPoint& point) { measureBeam(run, point, kPositionQuantities, observePosition); },
            .conclude = concludePosition,
            .quantities = {kPositionQuantities.begin(), kPositionQuantities.end()},
            .results = {{"resolution_mm"},
                        {"resolution_x_mm"},
                        {"resolution_y_mm"},
                        {"uniformity_percent"},
                        {"energy_range_percent"},
                        {"crystal_mm"}}};
}

}  // namespace beambench::bench
