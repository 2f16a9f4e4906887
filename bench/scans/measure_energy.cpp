// The measurement "energy": the response and the resolution against the beam's energy.

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/scans/beam_events.hpp"
#include "bench/scans/point_fits.hpp"

namespace beambench::bench {
namespace {

constexpr std::array<StepQuantity, 3> kEnergyQuantities{
    {{"resolution", "%"}, {"energy", "MeV"}, {"beam_energy", "MeV"}}};

void observeEnergy(const BeamEvents& events, db::Observation& seen) {
    std::vector<double> energies;
    events.forEach([&](const calo::Positron& cluster, auto /*pulses*/) { energies.push_back(cluster.mev); });
    const GaussianCore core = fitCore(energies);
    enter(seen.values, "energy", core.mean);
    enter(seen.values, "resolution",
          {100 * core.sigma.value / core.mean.value, 100 * core.sigma.error / core.mean.value});
    seen.curve = core.histogram;
}

/// The square of the resolution is stochastic² / E + constant², with E in GeV.
void concludeResolution(db::Series squares, Conclusion& found) {
    for (std::size_t i = 0; i < squares.points.size(); ++i) {
        squares.errors[i] *= 2 * squares.points[i].y;
        squares.points[i].y *= squares.points[i].y;
    }
    const CurveFit fit(squares, [](std::span<const double> p, double mev) { return (p[0] * 1000 / mev) + p[1]; },
                       std::array{25.0, 1.0}, CurveFit::Errors::Known, {0, 1});
    enter(found.results, "stochastic_percent", rootOf(fit.parameter(0)));
    enter(found.results, "constant_percent", rootOf(fit.parameter(1)));
    found.plots[0].series.push_back(fit.line([](db::Point own) { return std::sqrt(own.y); }));
}

void concludeLinearity(db::Series response, Conclusion& found) {
    const CurveFit fit = fitStraightLine(response);
    found.plots[1].series.push_back(fit.line());
    Measured worst;
    for (std::size_t i = 0; i < response.points.size(); ++i) {
        const double expected = fit.at(response.points[i].x).value;
        response.points[i].y = 100 * (response.points[i].y / expected - 1);
        response.errors[i] *= 100 / expected;
        if (std::abs(response.points[i].y) >= worst.value) {
            worst = {std::abs(response.points[i].y), response.errors[i]};
        }
    }
    enter(found.results, "nonlinearity_percent", worst);
    enter(found.results, "energy_scale", fit.parameter(1));
    enter(found.results, "energy_offset_mev", fit.parameter(0));
    found.plots.push_back({"Distance from the straight line", "beam energy (MeV)", "distance (%)", {response}});
}

Conclusion concludeEnergy(std::span<const db::Quantities> points) {
    const db::Series resolution = seriesOf(points, "beam_energy", "resolution");
    const db::Series response = seriesOf(points, "beam_energy", "energy");
    Conclusion found{.plots = {{"Energy resolution", "beam energy (MeV)", "sigma / mean (%)", {resolution}},
                               {"Response", "beam energy (MeV)", "measured energy (MeV)", {response}}}};
    try {
        concludeResolution(resolution, found);
        concludeLinearity(response, found);
    } catch (const fitting::FitError& error) {
        found.failure = error.what();
    }
    return found;
}

}  // namespace

ScanMeasure energyMeasure() {
    return {.name = "energy",
            .measure = [](const PointRun& run,
                          db::ScanPoint& point) { measureBeam(run, point, kEnergyQuantities, observeEnergy); },
            .conclude = concludeEnergy,
            .quantities = {kEnergyQuantities.begin(), kEnergyQuantities.end()},
            .results = {{"stochastic_percent"},
                        {"constant_percent"},
                        {"nonlinearity_percent"},
                        {"energy_scale"},
                        {"energy_offset_mev"}},
            .curves = {"The points' spectra", "measured energy (MeV)", "events"}};
}

}  // namespace beambench::bench
