// The emulated detector behind digitizers other than the WFD5.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "beambench/errors.hpp"
#include "boards/detector/detector.hpp"
#include "boards/detector/pulse_shape.hpp"

namespace beambench::test {
namespace {

using namespace emulator;

class AnySampling : public testing::TestWithParam<Sampling> {
protected:
    /// Three channels in a row, with their pedestals a quarter of the way up the ADC's range.
    static Detector detectorWith(DetectorSettings settings, const BeamSettings& beam = {}) {
        settings.pedestal = GetParam().adcMin + (GetParam().codes() / 4.0);
        settings.pedestalSpread = 1;
        return {{{1, 1}, {2, 1}, {3, 1}}, GetParam(), beam, settings, 7};
    }

    static std::vector<std::int16_t> waveformOf(const Detector& detector, const Shot& shot, std::size_t samples) {
        std::vector<std::int16_t> waveform(samples);
        detector.digitize(shot, 0, 0, waveform);
        return waveform;
    }
};

TEST_P(AnySampling, ADarkShotAveragesToThePedestal) {
    const Detector detector = detectorWith({});
    Shot shot;
    detector.shoot(ShotKind::Dark, 0, {20000}, shot);
    const auto waveform = waveformOf(detector, shot, 20000);
    EXPECT_NEAR(std::accumulate(waveform.begin(), waveform.end(), 0.0) / 20000, detector.truth(0).pedestal, 0.1);
}

TEST_P(AnySampling, APulseIsSampledAtThePeriod) {
    const Detector detector = detectorWith({.noise = 0});
    const auto waveform = waveformOf(detector, {.pulses = {{{41.3, 100}}}}, 1024);
    for (std::size_t i = 0; i < waveform.size(); ++i) {
        const double ns = static_cast<double>(i) * GetParam().sampleNs;
        ASSERT_NEAR(waveform[i], detector.truth(0).pedestal + (100 * pulseShape(ns - 41.3)), 0.5)
            << "sample " << i;
    }
}

TEST_P(AnySampling, PulsesAreClippedToTheAdcsRange) {
    const auto waveform = waveformOf(detectorWith({}), {.pulses = {{{40, 1e6}, {120, -1e6}}}}, 1024);
    EXPECT_EQ(std::ranges::min(waveform), GetParam().adcMin);
    EXPECT_EQ(std::ranges::max(waveform), GetParam().adcMax);
}

TEST_P(AnySampling, NoiseAtTheTopOfTheRangeDoesNotWrapAround) {
    const DetectorSettings settings{.pedestal = static_cast<double>(GetParam().adcMax), .pedestalSpread = 0};
    const auto waveform = waveformOf({{{1, 1}}, GetParam(), {}, settings, 7}, {}, 1024);
    EXPECT_GT(std::ranges::min(waveform), GetParam().adcMax - 20);
    EXPECT_EQ(std::ranges::max(waveform), GetParam().adcMax);
}

TEST_P(AnySampling, ATestBeamParticleArrivesJustAfterTheTriggerSample) {
    Shot shot;
    detectorWith({}).shoot(ShotKind::TestBeam, 3, {.samples = 1024, .triggerSample = 300}, shot);
    ASSERT_EQ(shot.positrons.size(), 1);
    EXPECT_NEAR(shot.positrons[0].timeNs / GetParam().sampleNs, 301, 1);
}

TEST_P(AnySampling, AFillsDecaysFollowTheInjectionSample) {
    Shot shot;
    detectorWith({}, {.positronsPerFill = 5000, .injectionSample = 10000}).shoot(ShotKind::Fill, 0, {40000}, shot);
    ASSERT_GT(shot.positrons.size(), 100);
    EXPECT_GE(shot.positrons.front().timeNs, 10000 * GetParam().sampleNs);
    EXPECT_LT(shot.positrons.back().timeNs, (40000 * GetParam().sampleNs) - kPulseStartNs);
}

TEST_P(AnySampling, ThePulsersHeightFollowsTheCountsPerVolt) {
    const Detector detector = detectorWith({.noise = 0});
    Shot shot;
    detector.shoot(ShotKind::Dark, 0, {8000}, shot, {.pulserVolts = 0.25, .pulserCable = 0});
    EXPECT_NEAR(std::ranges::max(waveformOf(detector, shot, 8000)),
                detector.truth(0).pedestal + (GetParam().countsPerVolt / 4), 0.5);
}

TEST_P(AnySampling, AStuckTopBitKeepsSamplesWithinTheRange) {
    const Detector detector = detectorWith({.defects = {{Defect::Kind::StuckBit, 0, GetParam().bits() - 1}}});
    const auto waveform = waveformOf(detector, {.pulses = {{{40, 1e6}}}}, 1024);
    const bool isSigned = GetParam().adcMin < 0;
    EXPECT_GE(std::ranges::min(waveform), isSigned ? GetParam().adcMin : GetParam().codes() / 2);
    EXPECT_EQ(std::ranges::max(waveform), isSigned ? -1 : GetParam().adcMax);
}

INSTANTIATE_TEST_SUITE_P(Detector, AnySampling,
                         testing::Values(Sampling{0.2, 0, 16383, 16384}, Sampling{4, -128, 127, 256},
                                         Sampling{2, INT16_MIN, INT16_MAX, 32768}),
                         [](const auto& given) { return std::to_string(given.param.bits()) + "Bits"; });

TEST(Detector, RefusesASamplingThatMakesNoSense) {
    EXPECT_THROW(Detector({{1, 1}}, {0, 0, 255}, {}, {}, 1), InputError);
    EXPECT_THROW(Detector({{1, 1}}, {1, 255, 0}, {}, {}, 1), InputError);
}

TEST(Detector, RefusesToHaveNoChannel) {
    EXPECT_THROW(Detector({}, {1, 0, 255}, {}, {}, 1), InputError);
}

TEST(Defect, AStuckBitMustBeOneThatTheAdcHas) {
    EXPECT_EQ(Defect::parse("stuck_bit:0:13", 4, 14).argument, 13);
    EXPECT_THROW(std::ignore = Defect::parse("stuck_bit:0:8", 4, 8), InputError);
}

}  // namespace
}  // namespace beambench::test
