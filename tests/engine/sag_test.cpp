// Laser shots within fills: telling them from particles, and measuring the sag of the gains with them.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "beambench/errors.hpp"
#include "engine/calo/pulses/cluster.hpp"
#include "engine/calo/pulses/sag_meter.hpp"

namespace beambench::test {
namespace {

constexpr std::uint32_t kSaggingChannels = 18;
constexpr double kInjectedAt = 1000;

/// The depths rise evenly from 0.7 to 1.3 times their mean.
calo::Sag sagOfDepth(double mean) {
    calo::Sag sag{kInjectedAt, 7200, {}};
    for (std::uint32_t c = 0; c < kSaggingChannels; ++c) {
        sag.depths.push_back(mean * (0.7 + (0.6 * c / (kSaggingChannels - 1))));
    }
    return sag;
}

std::vector<calo::Pulse> evenShot(std::uint32_t sample, float height) {
    std::vector<calo::Pulse> pulses;
    pulses.reserve(kSaggingChannels);
    for (std::uint32_t c = 0; c < kSaggingChannels; ++c) {
        pulses.push_back({.channel = c, .peakSample = sample, .height = height});
    }
    return pulses;
}

/// Measures shots whose pulses scatter by 4 %. `spoil` may change each shot first.
template <class Spoil>
calo::MeasuredSag measureShots(const calo::Sag& truth, int shots, unsigned seed, Spoil spoil) {
    std::mt19937 random(seed);
    std::normal_distribution<double> scatter(1, 0.04);
    calo::SagMeter meter(kSaggingChannels, kInjectedAt);
    for (int i = 0; i < shots; ++i) {
        const double share = std::uniform_real_distribution(0.1, 1.0)(random);
        std::vector<calo::Pulse> shot =
            evenShot(static_cast<std::uint32_t>(kInjectedAt + (200000 * share * share)), 0);
        for (calo::Pulse& pulse : shot) {
            pulse.height = static_cast<float>((800 + (20 * pulse.channel)) *
                                              truth.gain(pulse.channel, pulse.time()) * scatter(random));
        }
        spoil(shot);
        meter.add(shot);
    }
    return meter.measure();
}

calo::MeasuredSag measureShots(const calo::Sag& truth, int shots, unsigned seed = 1) {
    return measureShots(truth, shots, seed, [](const std::vector<calo::Pulse>& /*shot*/) {});
}

calo::Clusterer sixByThree() {
    std::vector<calo::Crystal> crystals;
    crystals.reserve(kSaggingChannels);
    for (int c = 0; c < 18; ++c) {
        crystals.push_back({.x = c % 6, .y = c / 6});
    }
    return {crystals, 1.6};
}

TEST(Sag, TheGainRecoversExponentiallyFromTheInjection) {
    const calo::Sag sag{100, 50, {0.2, 0.4}};
    EXPECT_EQ(sag.gain(1, 99), 1);
    EXPECT_DOUBLE_EQ(sag.gain(1, 100), 0.6);
    EXPECT_DOUBLE_EQ(sag.meanGain(150), 1 - (0.3 * std::exp(-1)));
    EXPECT_EQ(calo::Sag().gain(7, 100), 1);
}

TEST(SagMeter, FindsEachChannelsOwnDepth) {
    const calo::Sag truth = sagOfDepth(0.2);
    const calo::Sag found = measureShots(truth, 20000).sag.value_or(calo::Sag());
    EXPECT_THAT(found.depths, testing::Pointwise(testing::DoubleNear(0.01), truth.depths));
    EXPECT_NEAR(found.recovery, truth.recovery, 100);
}

TEST(SagMeter, ItsErrorsMatchTheScatterOfItsResults) {
    constexpr unsigned kTrials = 100;
    const calo::Sag truth = sagOfDepth(0.05);
    double depthSquares = 0;
    double recoverySquares = 0;
    for (unsigned seed = 0; seed < kTrials; ++seed) {
        const calo::MeasuredSag measured = measureShots(truth, 1000, seed);
        const calo::Sag found = measured.sag.value_or(calo::Sag());
        depthSquares += std::pow((found.meanDepth() - 0.05) / measured.depthError, 2);
        recoverySquares += std::pow((found.recovery - truth.recovery) / measured.recoveryError, 2);
    }
    EXPECT_NEAR(std::sqrt(depthSquares / kTrials), 1, 0.25);
    EXPECT_NEAR(std::sqrt(recoverySquares / kTrials), 1, 0.25);
}

TEST(SagMeter, SteadyGainsShowNoSag) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        const calo::MeasuredSag measured = measureShots(sagOfDepth(0), 1000, seed);
        EXPECT_GT(measured.pulses, 17000);
        EXPECT_FALSE(measured.sag) << seed;
    }
}

TEST(SagMeter, TooFewShotsShowNoSag) {
    EXPECT_FALSE(measureShots(sagOfDepth(0.5), 0).sag);
    EXPECT_FALSE(measureShots(sagOfDepth(0.5), 5).sag);
}

TEST(SagMeter, ParticlesInEarlyShotsDoNotHideTheSag) {
    std::size_t shots = 0;
    const calo::MeasuredSag measured =
        measureShots(sagOfDepth(0.02), 20000, 1, [&](std::vector<calo::Pulse>& shot) {
            if (++shots % 5 == 0 && shot[0].peakSample < 15000) {
                shot[shots % kSaggingChannels].height += 1500;
            }
        });
    EXPECT_NEAR(measured.sag.value_or(calo::Sag()).meanDepth(), 0.02, 0.002);
}

TEST(SagMeter, LeavesOutPulsesThatAreFlaggedOrEarly) {
    calo::SagMeter meter(kSaggingChannels, kInjectedAt);
    meter.add(evenShot(900, 1000));
    std::vector<calo::Pulse> shot = evenShot(2000, 1000);
    shot[0].flags = calo::kPulseSaturated;
    shot[1].flags = calo::kPulseOverlaps;
    meter.add(shot);
    EXPECT_EQ(meter.measure().pulses, kSaggingChannels - 2);
}

TEST(LaserInClusters, AnExpectedShotMakesNoPositron) {
    std::vector<calo::Pulse> pulses = evenShot(500, 1000);
    pulses.push_back({.channel = 3, .peakSample = 520, .height = 700});
    calo::Clusterer clusterer = sixByThree();
    EXPECT_GT(clusterer.cluster(pulses).size(), 1);
    clusterer.expectLaser();
    EXPECT_THAT(clusterer.cluster(pulses), testing::ElementsAre(testing::Field(&calo::Positron::mev, 700)));
    ASSERT_EQ(clusterer.laserShots().size(), 1);
    EXPECT_EQ(clusterer.laserShots()[0].size(), kSaggingChannels);
}

TEST(LaserInClusters, AFaintShotIsFoundUnderAPositron) {
    std::vector<calo::Pulse> pulses = evenShot(500, 200);
    pulses[8].height += 2000;
    calo::Clusterer clusterer = sixByThree();
    clusterer.expectLaser();
    EXPECT_TRUE(clusterer.cluster(pulses).empty());
}

TEST(LaserInClusters, AShowerThatReachesEveryCrystalIsNoShot) {
    std::vector<calo::Pulse> pulses = evenShot(500, 60);
    pulses[8].height = 12000;
    for (const std::size_t neighbour : {2U, 7U, 9U, 14U}) {
        pulses[neighbour].height = 700;
    }
    calo::Clusterer clusterer = sixByThree();
    clusterer.expectLaser();
    EXPECT_FALSE(clusterer.cluster(pulses).empty());
    EXPECT_TRUE(clusterer.laserShots().empty());
}

TEST(LaserInClusters, TheFaintEndOfAFlashIsNoShot) {
    calo::Clusterer clusterer = sixByThree();
    clusterer.expectLaser();
    EXPECT_FALSE(clusterer.cluster(evenShot(500, 35)).empty());
    EXPECT_TRUE(clusterer.laserShots().empty());
}

TEST(LaserInClusters, NeedsEightCrystals) {
    EXPECT_THROW(calo::Clusterer(std::vector<calo::Crystal>(7), 1.6).expectLaser(), InputError);
}

TEST(SagInClusters, EachPulseIsDividedByItsOwnChannelsGain) {
    calo::Clusterer clusterer({{.x = 0}, {.x = 1}}, 1.6);
    clusterer.correct({100, 50, {0.5, 0.2}});
    const std::vector<calo::Pulse> pulses{{.channel = 0, .peakSample = 100, .height = 500},
                                          {.channel = 1, .peakSample = 100, .height = 80}};
    EXPECT_THAT(clusterer.cluster(pulses), testing::ElementsAre(testing::Field(&calo::Positron::mev, 1100)));
}

}  // namespace
}  // namespace beambench::test
