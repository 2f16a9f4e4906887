// The emulator's physics against the formulas. Seeds are fixed, and tolerances are about four standard errors.

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "bench/settings/derived.hpp"
#include "boards/detector/pulse_shape.hpp"
#include "support/link.hpp"

namespace beambench::test {
namespace {

using namespace emulator;

constexpr double kOmega = 2 * std::numbers::pi * 0.2291;

std::vector<Positron> manyPositrons(BeamSettings beam) {
    beam.positronsPerFill = 10000;
    std::vector<Positron> all;
    std::vector<Positron> fill;
    for (std::uint64_t index = 0; index < 100; ++index) {
        drawFill(beam, 1.25, 3, index, 1e9, fill);
        EXPECT_TRUE(std::ranges::is_sorted(fill, {}, &Positron::timeNs));
        all.insert(all.end(), fill.begin(), fill.end());
    }
    return all;
}

double usOf(const Positron& positron) {
    return (positron.timeNs / 1000) - 10;
}

/// The amplitude of cos(omega t + phase) in the rate of positrons within some energies.
double modulation(const std::vector<Positron>& positrons, double omega, double phase, double leastMev,
                  double mostMev) {
    double sum = 0;
    double count = 0;
    for (const Positron& positron : positrons) {
        if (positron.energyMev > leastMev && positron.energyMev < mostMev) {
            sum += std::cos((omega * usOf(positron)) + phase);
            ++count;
        }
    }
    // A decay that starts abruptly has this much of every frequency.
    const double x = omega * 64.44;
    return 2 * (sum / count - (std::cos(phase) - x * std::sin(phase)) / (1 + x * x));
}

TEST(Beam, DecaysFromTheInjectionOnWithTheMuonsLifetime) {
    const std::vector<Positron> all = manyPositrons({});
    const auto count = static_cast<double>(all.size());
    EXPECT_NEAR(count, 1e6, 4000);
    EXPECT_GT(usOf(std::ranges::min(all, {}, &Positron::timeNs)), 0);
    EXPECT_NEAR(std::transform_reduce(all.begin(), all.end(), 0.0, std::plus(), usOf) / count, 64.44, 0.27);
}

TEST(Beam, HasTheEnergySpectrumOfMuonDecay) {
    const std::vector<Positron> all = manyPositrons({});
    const auto count = static_cast<double>(all.size());
    const double y = 1700 / 3100.0;
    const auto above = std::ranges::count_if(all, [](const Positron& p) { return p.energyMev > 1700; });
    EXPECT_NEAR(static_cast<double>(above) / count, (y - 1) * (y - 1) * (3 + y - y * y) / 3, 0.002);
}

TEST(Beam, WigglesWithAnAsymmetryThatDependsOnEnergy) {
    const std::vector<Positron> all = manyPositrons({.rPpm = 20000});
    EXPECT_NEAR(modulation(all, kOmega * 1.02, 2.08, 1700, 3100), 0.354, 0.012);
    EXPECT_NEAR(modulation(all, kOmega * 1.02, 2.08, 0, 300), -0.2, 0.015);
    EXPECT_NEAR(modulation(all, kOmega * 1.02, 2.08, 0, 3100), 0, 0.006);
    EXPECT_LT(modulation(all, kOmega, 2.08, 1700, 3100), 0.15);
}

TEST(Beam, CarriesTheBetatronOscillation) {
    EXPECT_NEAR(modulation(manyPositrons({.cboAmplitude = 0.2}), 2.34, 0, 0, 3100), 0.2 * 190 / (190 + 64.44),
                0.006);
}

TEST(PulseShape, IsFiveNanosecondsWideWithItsUndershoot) {
    int above = 0;
    for (int ps = -8000; ps < 42000; ++ps) {
        above += pulseShape(ps / 1000.0) > 0.5 ? 1 : 0;
    }
    EXPECT_NEAR(above, 5000, 20);
    EXPECT_DOUBLE_EQ(pulseShape(0), 1);
    EXPECT_NEAR(pulseShape(17), -0.049, 0.001);
}

TEST(Detector, QuietSamplesFollowEachChannelsOwnConstants) {
    const CrateDetector detector = bench::makeDetector(smallSettings({"beam.positrons_per_fill=0"}));
    for (std::size_t c = 0; c < 7; ++c) {
        double sum = 0;
        double squares = 0;
        for (const std::int16_t sample : trueSamples(detector, 0, c, 800000)) {
            sum += sample - detector.truth(c).pedestal;
            squares += std::pow(sample - detector.truth(c).pedestal, 2);
        }
        EXPECT_NEAR(sum / 800000, 0, 0.012);
        EXPECT_NEAR(std::sqrt((squares / 800000) - (1.0 / 12)), detector.truth(c).noise, 0.02);
    }
    EXPECT_NE(detector.truth(0).pedestal, detector.truth(1).pedestal);
}

TEST(Detector, NoiseDependsOnTheFillAlone) {
    const CrateDetector detector = bench::makeDetector(smallSettings({"beam.positrons_per_fill=0"}));
    EXPECT_EQ(trueSamples(detector, 1, 0, 800), trueSamples(detector, 1, 0, 800));
    EXPECT_NE(trueSamples(detector, 1, 0, 800), trueSamples(detector, 2, 0, 800));
}

TEST(Detector, SharesAShowerAmongCrystalsWithTheStatedResolution) {
    const CrateDetector detector =
        bench::makeDetector(bench::loadSettings({}, {"beam.seed=2", "beam.test_beam_mev=1000",
                                                     "emulator.photon_time_ps=0", "emulator.clock_jitter_ps=0"}));
    constexpr int kShots = 2000;
    double sum = 0;
    double squares = 0;
    Shot shot;
    for (std::uint64_t index = 0; index < kShots; ++index) {
        detector.shoot(ShotKind::TestBeam, index, {256, 160}, shot);
        double mev = 0;
        for (std::size_t c = 0; c < 54; ++c) {
            for (const Pulse& pulse : shot.pulses[c]) {
                mev += pulse.height / detector.truth(c).gain;
                ASSERT_DOUBLE_EQ(pulse.timeNs, shot.positrons.at(0).timeNs + detector.truth(c).delayNs);
            }
        }
        sum += mev;
        squares += (mev - 1000) * (mev - 1000);
    }
    EXPECT_NEAR(sum / kShots, 1000, 6);
    EXPECT_NEAR(std::sqrt(squares / kShots), 46, 3);
}

TEST(Detector, AddsPulsesThatPileUp) {
    const CrateDetector detector = bench::makeDetector(smallSettings({"emulator.noise=0"}));
    const Shot shot{
        .pulses = {{{5118.75, 500}, {5121.25, 700}}}};  // They straddle the edge between two stretches of noise.
    std::vector<std::int16_t> samples(5000);
    detector.digitize(shot, 0, 0, samples);
    const double pedestal = detector.truth(0).pedestal;
    EXPECT_NEAR(samples[4095], pedestal + 500 + (700 * pulseShape(-2.5)), 0.5);
    EXPECT_NEAR(samples[4097], pedestal + 700 + (500 * pulseShape(2.5)), 0.5);
}

TEST(Detector, ClipsToTheWfd5sTwelveBits) {
    std::vector<std::int16_t> samples(5000);
    bench::makeDetector(smallSettings()).digitize({.pulses = {{{6000, 9000}}}}, 0, 0, samples);
    EXPECT_EQ(samples[4800], 2047);
}

TEST(Detector, ItsTruthAgreesWithTheEnginesIslands) {
    const bench::Settings settings = bench::loadSettings({}, {"beam.seed=8"});
    bench::Simulation simulation(settings);
    const wire::ChannelMap& map = simulation.detector().map();
    const Unpacked unpacked(encode(simulation, simulation.trigger(0)));
    std::vector<std::span<const std::int16_t>> channels;
    for (const wire::Cable& cable : map) {
        channels.push_back(
            unpacked.events.at(0).samples(*unpacked.events[0].channel(cable.slot, cable.channel), 0));
    }
    const auto engine = calo::makeEngine(bench::engineConfigOf(settings, map, 560000));
    const calo::Result result = engine->process({channels});
    Shot shot;
    simulation.detector().shoot(ShotKind::Fill, 0, {560000}, shot);
    const auto holds = [](const calo::Island& island, const Positron& positron) {
        const double sample = positron.timeNs / 1.25;
        return sample > island.firstSample && sample < island.firstSample + island.length;
    };
    EXPECT_NEAR(static_cast<double>(result.islands.size()), 425, 80);
    for (const calo::Island& island : result.islands) {
        EXPECT_TRUE(std::ranges::any_of(shot.positrons, [&](const Positron& p) { return holds(island, p); }));
    }
    for (const Positron& positron : shot.positrons) {
        EXPECT_TRUE(positron.energyMev < 600 ||
                    std::ranges::any_of(result.islands, [&](const auto& i) { return holds(i, positron); }));
    }
}

}  // namespace
}  // namespace beambench::test
