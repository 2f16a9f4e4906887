// The measurement "time_difference". With the beam on the crack between two crystals, both see each particle at
// the same time. So the spread of the difference of their times is √2 times the resolution of one.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "bench/scans/beam_events.hpp"
#include "bench/scans/point_fits.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {
namespace {

constexpr std::array<StepQuantity, 4> kTimeQuantities{
    {{"time_resolution", "ps"}, {"crystal_energy", "MeV"}, {"time_noise", "ps"}, {"time_difference", "ps"}}};
/// An event counts if neither crystal has less than this share of the two's energy.
constexpr double kLeastShare = 0.3;
constexpr double kReferenceMev = 3000;

/// The two channels that get the most energy.
std::array<std::uint32_t, 2> brightestPair(const BeamEvents& events) {
    const std::vector<db::ChannelConstants>& channels = events.constants().channels;
    std::vector<double> mev(channels.size());
    events.forEach([&](const calo::Positron& /*cluster*/, std::span<const calo::Pulse> pulses) {
        for (const calo::Pulse& pulse : pulses) {
            mev.at(pulse.channel) +=
                events.run().detector.scaleOf(pulse.channel).step * pulse.height / channels.at(pulse.channel).gain;
        }
    });
    std::array<std::uint32_t, 2> pair{};
    for (std::uint32_t& channel : pair) {
        const auto most = std::ranges::max_element(mev);
        if (*most <= 0) {
            throw fitting::FitError("only one channel has pulses");
        }
        channel = static_cast<std::uint32_t>(most - mev.begin());
        *most = 0;
    }
    std::ranges::sort(pair);
    return pair;
}

/// The sum over a pulse's samples of its squared slope. The steeper it is, the less the noise moves its time.
double steepnessOf(const db::RunConstants& constants, std::uint32_t channel) {
    const calo::PulseTemplate& shape =
        constants.templates.at(constants.channels.at(channel).pulseTemplate.value_or(0));
    double sum = 0;
    for (std::size_t i = 1; i < shape.values.size(); ++i) {
        sum += std::pow(shape.values[i] - shape.values[i - 1], 2) / shape.step;
    }
    return sum / std::pow(std::ranges::max(shape.values), 2);
}

void observeTimeDifference(const BeamEvents& events, db::Observation& seen) {
    const std::array<std::uint32_t, 2> pair = brightestPair(events);
    const db::RunConstants& constants = events.constants();
    const Detector& detector = events.run().detector;
    const double samplePs = 1000 * detector.assumedSampleNs();
    const std::array steepness{steepnessOf(constants, pair[0]), steepnessOf(constants, pair[1])};
    std::vector<double> differences;
    Moments inverseMev;
    Moments noiseSquares;
    events.forEach([&](const calo::Positron& /*cluster*/, std::span<const calo::Pulse> pulses) {
        std::array<calo::Pulse, 2> highest{};
        std::array<double, 2> mev{};
        for (const calo::Pulse& pulse : pulses) {
            const std::size_t side = pulse.channel == pair[0] ? 0 : 1;
            if (pulse.channel == pair.at(side) && pulse.height > highest.at(side).height) {
                highest.at(side) = pulse;
                mev.at(side) =
                    pulse.height * detector.scaleOf(pulse.channel).step / constants.channels[pulse.channel].gain;
            }
        }
        if (std::ranges::min(mev) <= kLeastShare * (mev[0] + mev[1])) {
            return;
        }
        differences.push_back((highest[1].time() - highest[0].time()) * samplePs);
        for (std::size_t side = 0; side < pair.size(); ++side) {
            const calo::Pulse& own = highest.at(side);
            inverseMev.add(1 / mev.at(side));
            noiseSquares.add(own.squares / std::max(static_cast<double>(own.freedom), 1.0) / steepness.at(side) *
                             std::pow(samplePs / own.height, 2));
        }
    });
    try {
        const GaussianCore core = fitCore(differences);
        enter(seen.values, "time_difference", core.mean);
        enter(seen.values, "time_resolution",
              {core.sigma.value / std::numbers::sqrt2, core.sigma.error / std::numbers::sqrt2});
        seen.curve = core.histogram;
    } catch (const fitting::FitError& error) {
        throw fitting::FitError(std::string(error.what()) + ". The beam must hit the crack between two crystals");
    }
    seen.values["crystal_energy"] = 1 / inverseMev.mean();
    seen.values["time_noise"] = std::sqrt(noiseSquares.mean());
}

/// The square of the resolution is stochastic² / E + constant² + noise² / E², with E in GeV. The last part is
/// known from the pulses' fits.
Conclusion concludeTimes(std::span<const db::Quantities> points) {
    db::Series squares = seriesOf(points, "crystal_energy", "time_resolution");
    const db::Series noise = seriesOf(points, "crystal_energy", "time_noise");
    Conclusion found{
        .plots = {
            {"Time resolution of one crystal", "energy in the crystal (MeV)", "resolution (ps)", {squares}}}};
    Moments noiseAt1Gev;
    for (std::size_t i = 0; i < squares.points.size(); ++i) {
        noiseAt1Gev.add(noise.points.at(i).y * noise.points.at(i).x / 1000);
        squares.errors[i] *= 2 * squares.points[i].y;
        squares.points[i].y *= squares.points[i].y;
    }
    const auto square = [ps = noiseAt1Gev.mean()](std::span<const double> p, double mev) {
        return (p[0] * 1000 / mev) + p[1] + std::pow(ps * 1000 / mev, 2);
    };
    try {
        const CurveFit fit(squares, square, std::array{900.0, 400.0}, CurveFit::Errors::Known, {0, 1});
        enter(found.results, "resolution_at_3_gev_ps", rootOf(fit.at(kReferenceMev)));
        enter(found.results, "stochastic_ps", rootOf(fit.parameter(0)));
        enter(found.results, "constant_ps", rootOf(fit.parameter(1)));
        enter(found.results, "noise_ps", {noiseAt1Gev.mean(), noiseAt1Gev.meanError()});
        found.plots[0].series.push_back(fit.line([](db::Point own) { return std::sqrt(own.y); }));
    } catch (const fitting::FitError& error) {
        found.failure = error.what();
    }
    return found;
}

}  // namespace

ScanMeasure timeDifferenceMeasure() {
    return {
        .name = "time_difference",
        .measure = [](const PointRun& run,
                      db::ScanPoint& point) { measureBeam(run, point, kTimeQuantities, observeTimeDifference); },
        .conclude = concludeTimes,
        .quantities = {kTimeQuantities.begin(), kTimeQuantities.end()},
        .results = {{"resolution_at_3_gev_ps"}, {"stochastic_ps"}, {"constant_ps"}, {"noise_ps"}},
        .curves = {"The points' time differences", "time difference (ps)", "events"}};
}

}  // namespace beambench::bench
