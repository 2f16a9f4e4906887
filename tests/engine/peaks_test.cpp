#include "engine/peaks/peaks.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <random>

namespace beambench::test {
namespace {

using Counts = std::vector<std::int16_t>;

std::vector<peaks::Peak> peaksOf(const Counts& samples, const peaks::Rules& rules, double pedestal = 0,
                                 int sign = 1) {
    const peaks::Region all{0, static_cast<std::uint32_t>(samples.size())};
    std::vector<peaks::Peak> found;
    peaks::Finder().measure(rules, {samples, 0, all.end, pedestal, sign}, {&all, 1}, found);
    return found;
}

/// 200 samples of 0, with these values from these places on.
Counts withValues(std::initializer_list<std::pair<std::size_t, Counts>> parts) {
    Counts samples(200);
    for (const auto& [place, values] : parts) {
        std::ranges::copy(values, &samples[place]);
    }
    return samples;
}

TEST(Peaks, FollowTheirDefinition) {
    const auto found =
        peaksOf(withValues({{41, {1, 2}}, {49, {20, 120, 200, 160, 80, 40}}, {69, {4, 8}}}), {.shortSamples = 3});
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].height, 200);
    EXPECT_DOUBLE_EQ(found[0].time, 49.8);
    EXPECT_DOUBLE_EQ(found[0].fallsAt - found[0].risesAt, 52.75 - 49.8);
    EXPECT_EQ(found[0].charge, 626);  // the samples 42 to 69
    EXPECT_DOUBLE_EQ(found[0].tailFraction, 124.0 / 626);
    EXPECT_FALSE(found[0].saturated);
}

TEST(Peaks, NeedASampleStrictlyBeyondTheThreshold) {
    for (std::size_t place = 0; place < 200; ++place) {
        ASSERT_EQ(peaksOf(withValues({{place, {60}}}), {}).size(), 0);
        ASSERT_EQ(peaksOf(withValues({{place, {61}}}), {}).size(), 1) << place;
        ASSERT_EQ(peaksOf(withValues({{place, {-60}}}), {}, 0.01, -1).size(), 1) << place;
    }
}

TEST(Peaks, StretchesWithinOneGateAreOne) {
    EXPECT_EQ(peaksOf(withValues({{50, {100}}, {66, {300}}}), {}).size(), 1);
    EXPECT_EQ(peaksOf(withValues({{50, {100}}, {67, {300}}}), {}).size(), 2);
}

TEST(Peaks, AGateThatFollowsThePeakMovesToAHigherStretchWithinIt) {
    const auto found =
        peaksOf(withValues({{50, {100}}, {100, {300}}, {150, {70}}, {170, {90}}}), {.gate = peaks::Gate::Peak});
    ASSERT_EQ(found.size(), 2);
    EXPECT_EQ(found[0].time, 99.5);
    EXPECT_EQ(found[0].charge, 370);
    EXPECT_EQ(found[1].height, 90);
}

TEST(Peaks, AGateAtTheTriggerGivesOneForEveryRecord) {
    const peaks::Rules rules{.gate = peaks::Gate::Trigger, .longSamples = 20, .triggerSample = 100};
    const auto faint = peaksOf(withValues({{20, {500}}, {92, {1}}, {104, {3, 7, 2}}, {120, {9}}}), rules);
    ASSERT_EQ(faint.size(), 1);
    EXPECT_EQ(faint[0].height, 7);
    EXPECT_EQ(faint[0].charge, 13);
    const auto none = peaksOf(withValues({}), rules);
    ASSERT_EQ(none.size(), 1);
    EXPECT_EQ(none[0].charge, 0);
    EXPECT_TRUE(std::isnan(none[0].time));
}

TEST(Peaks, AnEdgeOutsideTheRecordIsNotKnown) {
    const auto found = peaksOf(withValues({{0, {200, 150}}, {198, {100, 200}}}), {});
    ASSERT_EQ(found.size(), 2);
    EXPECT_TRUE(std::isnan(found[0].time));
    EXPECT_EQ(found[0].charge, 350);
    EXPECT_EQ(found[1].time, 198);
    EXPECT_TRUE(std::isnan(found[1].fallsAt));
}

TEST(Peaks, MaskedTimesStartNone) {
    const auto found = peaksOf(withValues({{50, {100}}, {120, {90}}}), {.maskBegin = 40, .maskEnd = 120});
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].height, 90);
}

TEST(Peaks, AreSaturatedByASampleAtTheEndOfTheRange) {
    const auto found = peaksOf(withValues({{50, {2047}}, {120, {2046}}}), {.adcMax = 2047});
    ASSERT_EQ(found.size(), 2);
    EXPECT_TRUE(found[0].saturated);
    EXPECT_FALSE(found[1].saturated);
}

TEST(Peaks, AGateBeyondAPartOfTheRecordGivesNoCharge) {
    const Counts samples = withValues({{50, {100}}});
    const peaks::Region part{42, 67};
    std::vector<peaks::Peak> found;
    const peaks::Trace trace{std::span(samples).subspan(42, 25), 42, 200};
    peaks::Finder().measure({}, trace, {&part, 1}, found);
    peaks::Finder().measure({.postsamples = 17}, trace, {&part, 1}, found);
    ASSERT_EQ(found.size(), 2);
    EXPECT_EQ(found[0].charge, 100);
    EXPECT_TRUE(std::isnan(found[1].charge));
}

class MadePulses : public testing::TestWithParam<int> {
protected:
    /// A record on a pedestal of 300, with noise.
    Counts record(std::size_t samples, double noise, const std::function<double(double)>& signalAt) {
        Counts made;
        while (made.size() < samples) {
            const double signal = signalAt(static_cast<double>(made.size()));
            made.push_back(
                static_cast<std::int16_t>(std::lround(300 + (GetParam() * signal) + (noise * normal_(random_)))));
        }
        return made;
    }
    double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

private:
    std::mt19937 random_{5};
    std::normal_distribution<double> normal_;
};

TEST_P(MadePulses, GiveTheirHeightChargeAndTime) {
    constexpr double kSigma = 4;
    constexpr int kPulses = 500;
    double charges = 0;
    for (int pulse = 0; pulse < kPulses; ++pulse) {
        const double height = between(1000, 8000);
        const double centre = between(150, 250);
        const auto gauss = [&](double t) { return height * std::exp(-std::pow((t - centre) / kSigma, 2) / 2); };
        const auto found = peaksOf(record(400, 2, gauss), {}, 300, GetParam());
        ASSERT_EQ(found.size(), 1);
        const double halfWidth = kSigma * std::sqrt(2 * std::numbers::ln2);
        EXPECT_NEAR(found[0].height / height, 1, 0.015);
        EXPECT_NEAR(found[0].time, centre - halfWidth, 0.1);
        EXPECT_NEAR(found[0].fallsAt - found[0].risesAt, 2 * halfWidth, 0.15);
        charges += found[0].charge / (height * kSigma * std::sqrt(2 * std::numbers::pi)) / kPulses;
    }
    EXPECT_NEAR(charges, 1, 0.001);
}

/// A preamplifier's step, which rises evenly over 20 samples.
double preamplifierStep(double t, double decay) {
    constexpr double kRise = 20;
    const auto decayed = [&](double since) { return since > 0 ? -decay * std::expm1(-since / decay) : 0; };
    return (decayed(t) - decayed(t - kRise)) / kRise;
}

TEST_P(MadePulses, ATrapezoidGivesEachStepOnTheTailOfAnother) {
    const peaks::Rules rules{.filter = peaks::Filter::Trapezoid, .decaySamples = 2500};
    for (int pair = 0; pair < 50; ++pair) {
        const double first = between(1000, 8000);
        const double second = between(200, 1000);
        const double start = between(700, 900);
        const auto steps = [&](double t) {
            return (first * preamplifierStep(t - start, 2500)) +
                   (second * preamplifierStep(t - start - 1200, 2500));
        };
        const auto found = peaksOf(record(4000, 5, steps), rules, 300, GetParam());
        ASSERT_EQ(found.size(), 2);
        EXPECT_NEAR(found[0].height, first, 2 + (first / 2000));
        EXPECT_NEAR(found[1].height, second, 2);
        EXPECT_NEAR(found[0].time, start + 10, 0.4);
    }
}

TEST_P(MadePulses, TheDecayTimeIsFoundFromAStep) {
    const Counts samples = record(4000, 5, [](double t) { return 3000 * preamplifierStep(t - 500, 2500); });
    EXPECT_NEAR(1 / peaks::decayRateOf({.samples = samples, .pedestal = 300, .sign = GetParam()}, 64), 2500, 5);
}

TEST_P(MadePulses, AStepTooNearTheEndForItsFlatTopIsLeftOut) {
    const Counts samples = record(4000, 5, [](double t) { return 3000 * preamplifierStep(t - 3850, 1e9); });
    EXPECT_THAT(peaksOf(samples, {.filter = peaks::Filter::Trapezoid}, 300, GetParam()), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(BothPolarities, MadePulses, testing::Values(1, -1));

}  // namespace
}  // namespace beambench::test
