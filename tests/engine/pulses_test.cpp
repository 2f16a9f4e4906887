// The pulse fit on waveforms whose truth is known, with a shape of the test's own; clusters; learning a template.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "beambench/errors.hpp"
#include "engine/calo/pulses/cluster.hpp"
#include "engine/calo/pulses/curve.hpp"
#include "engine/calo/pulses/learn.hpp"
#include "support/calo_fixture.hpp"

namespace beambench::test {
namespace {

using namespace calo;

struct Truth {
    double time;
    double height;
};

std::vector<std::int16_t> waveform(std::size_t samples, std::span<const Truth> pulses, double pedestal,
                                   std::mt19937& bits) {
    std::normal_distribution noise(pedestal, 2.0);
    std::vector<double> exact(samples);
    for (const Truth& pulse : pulses) {
        for (auto i = static_cast<std::size_t>(std::max(pulse.time - 8, 0.0));
             i < samples && static_cast<double>(i) < pulse.time + 30; ++i) {
            exact[i] += pulse.height * testShape(static_cast<double>(i) - pulse.time);
        }
    }
    std::vector<std::int16_t> rounded;
    std::ranges::transform(exact, std::back_inserter(rounded), [&](double value) {
        return static_cast<std::int16_t>(std::clamp(std::round(value + noise(bits)), -2048.0, 2047.0));
    });
    return rounded;
}

Config fitting(int channels, std::uint32_t samples) {
    Config config = configFor(channels, samples);
    config.templates = {testTemplate()};
    for (Channel& channel : config.channels) {
        channel.pulseTemplate = 0;
    }
    return config;
}

class PulseFit : public OnBackend {
protected:
    std::vector<Pulse> fit(const Config& config, const std::vector<Truth>& pulses, double pedestal = -1700.4) {
        Waveforms fill(1, config.samples);
        fill[0] = waveform(config.samples, pulses, pedestal, bits_);
        const auto engine = makeEngine(config, GetParam());
        const Result result = engine->process(fill.fill());
        return {result.pulses.begin(), result.pulses.end()};
    }

    static void expectFound(const std::vector<Pulse>& found, const std::vector<Truth>& truth, double samples,
                            double share) {
        ASSERT_EQ(found.size(), truth.size());
        for (std::size_t i = 0; i < truth.size(); ++i) {
            EXPECT_NEAR(found[i].time(), truth[i].time, samples) << i;
            EXPECT_NEAR(found[i].height, std::abs(truth[i].height), share * std::abs(truth[i].height)) << i;
        }
    }

private:
    std::mt19937 bits_{7};
};

TEST_P(PulseFit, IsAccurateAtEveryPhaseEvenLateInAFill) {
    std::vector<Truth> truth(64);
    for (int i = 0; Truth & pulse : truth) {
        pulse = {4000000 + (i * (200 + 1.0 / 64)), 1000};
        ++i;
    }
    const std::vector<Pulse> found = fit(fitting(1, 4020000), truth);
    expectFound(found, truth, 0.015, 0.006);
    for (const Pulse& pulse : found) {
        EXPECT_NEAR(pulse.pedestal, -1700.4, 2);
        EXPECT_NEAR(std::sqrt(pulse.squares / static_cast<float>(pulse.freedom)), 2, 1);
        EXPECT_EQ(pulse.flags, 0);
    }
}

TEST_P(PulseFit, SeparatesOverlappingPulses) {
    const std::vector<Truth> truth{{200.3, 600}, {202.3, 1800}, {400.7, 1800}, {402.7, 600},
                                   {600, 900},   {604, 500},    {607.5, 1200}};
    const std::vector<Pulse> found = fit(fitting(1, 1000), truth);
    expectFound(found, truth, 0.15, 0.08);
    EXPECT_THAT(found, testing::Each(testing::Field(&Pulse::flags, kPulseOverlaps)));
}

TEST_P(PulseFit, FitsSaturatedPulsesFromTheirUnclippedSamplesInEitherPolarity) {
    for (const double sign : {1, -1}) {
        Config config = fitting(1, 1000);
        config.polarity = sign > 0 ? Polarity::Positive : Polarity::Negative;
        const std::vector<Truth> truth{{200.2, sign * 4500}, {400.5, sign * 9000}, {600.9, sign * 20000}};
        const std::vector<Pulse> found = fit(config, truth, -1700 * sign);
        expectFound(found, truth, 0.02, 0.01);
        EXPECT_THAT(found, testing::Each(testing::Field(&Pulse::flags, kPulseSaturated)));
    }
}

TEST_P(PulseFit, FindsEveryPulseOfAnIslandAsLongAsTheFill) {
    std::vector<Truth> truth(1000);
    for (int i = 0; Truth & pulse : truth) {
        pulse = {150 + (i * 19.37), 300.0 + (i % 7 * 200)};
        ++i;
    }
    expectFound(fit(fitting(1, 20000), truth), truth, 0.1, 0.04);
}

TEST_P(PulseFit, FitsFaintNeighboursButNoMaskedAbsentOrShapelessChannel) {
    Config config = fitting(5, 400);
    config.channels[2].masked = true;
    config.channels[3].pulseTemplate.reset();
    std::mt19937 bits(1);
    Waveforms fill(5, 0);
    for (const std::size_t c : {0U, 1U, 2U, 3U}) {
        fill[c] = waveform(400, std::array{Truth{200.5, c == 1 ? 25.0 : 800.0}}, 0, bits);
    }
    const auto engine = makeEngine(config, GetParam());
    const Result result = engine->process(fill.fill());
    ASSERT_EQ(result.pulses.size(), 2);
    EXPECT_EQ(result.pulses[1].channel, 1);
    EXPECT_NEAR(result.pulses[1].height, 25, 5);
}

TEST_P(PulseFit, AFillWithTooManyPulsesSparesTheNext) {
    const Config config = fitting(1, 160000);
    std::vector<Truth> truth(7000);
    for (int i = 0; Truth & pulse : truth) {
        pulse = {150 + (i * 22.0), 500};
        ++i;
    }
    ASSERT_GT(truth.size(), maxPulsesInFill(config));
    const auto engine = makeEngine(config, GetParam());
    std::mt19937 bits(1);
    Waveforms fill(1, 0);
    for (std::size_t turn = 0; turn <= engine->depth(); ++turn) {
        fill[0] = waveform(config.samples, std::span(truth).first(turn == 0 ? truth.size() : 10), 0, bits);
        const Result result = engine->process(fill.fill());
        EXPECT_EQ(result.tooManyPulses, turn == 0);
        EXPECT_EQ(result.pulses.size(), turn == 0 ? 0 : 10);
    }
}

TEST_P(PulseFit, PassesOverAFlashButFitsThePulsesOnItsTail) {
    const Config config = fitting(1, 40000);
    const std::vector<Truth> truth{{500.3, 700}, {12500.5, 900}, {30000.1, 400}};
    std::mt19937 bits(1);
    Waveforms fill(1, 0);
    fill[0] = waveform(config.samples, truth, -1700, bits);
    for (std::size_t i = 1000; i < config.samples; ++i) {
        const double flash = 8000 * std::exp((1000 - static_cast<double>(i)) / 2000);
        fill[0][i] = static_cast<std::int16_t>(std::min(std::round(fill[0][i] + flash), 2047.0));
    }
    const auto engine = makeEngine(config, GetParam());
    const Result result = engine->process(fill.fill());
    EXPECT_TRUE(result.hasLongSignal);
    expectFound({result.pulses.begin(), result.pulses.end()}, truth, 0.05, 0.02);
}

TEST_P(PulseFit, LeavesAFillAloneWhoseNoisePassesTheThreshold) {
    Config config = fitting(1, 2400000);
    config.threshold = 1;
    std::mt19937 bits(1);
    Waveforms fill(1, 0);
    fill[0] = waveform(config.samples, {}, 0, bits);
    const auto engine = makeEngine(config, GetParam());
    const Result result = engine->process(fill.fill());
    EXPECT_TRUE(result.tooManyPulses);
    EXPECT_GT(result.islandSamples.size(), 0.99 * config.samples);
}

INSTANTIATE_TEST_SUITE_P(All, PulseFit, testing::Values(Backend::Reference, Backend::Cpu, Backend::Cuda),
                         OnBackend::name);

TEST(PulseTemplates, AnyFactorGivesTheSameCurve) {
    PulseTemplate flipped = testTemplate();
    std::ranges::transform(flipped.values, flipped.values.begin(), [](double value) { return -40 * value; });
    for (const double time : {-2.3, 0.0, 0.4, 5.1}) {
        EXPECT_NEAR(Curve(flipped).at(time), testShape(time), 1e-3);
    }
}

TEST(PulseTemplates, NonsenseIsRefused) {
    for (const PulseTemplate& bad :
         {PulseTemplate{{1, 2}}, PulseTemplate{{0, 0, 0}}, PulseTemplate{{0, NAN, 0}}, PulseTemplate{{0, 1, 0}, 0},
          PulseTemplate{{0, 1, 0}, 5000}, PulseTemplate{{0, 1, 0}, 1, -1}}) {
        EXPECT_THROW(Curve{bad}, InputError);
    }
}

TEST(PulseTemplates, AChannelMustNameOneThatExists) {
    Config config = fitting(1, 200);
    config.channels[0].pulseTemplate = 1;
    EXPECT_THROW(std::ignore = makeEngine(config, Backend::Cpu), InputError);
}

TEST(PulseTemplates, AreLearntDespitePileUp) {
    std::mt19937 bits(3);
    std::uniform_real_distribution uniform(0.0, 1.0);
    std::vector<std::vector<double>> traces;
    for (int i = 0; i < 300; ++i) {
        std::vector<Truth> pulses{{12 + uniform(bits), 200 + (1500 * uniform(bits))}};
        if (i % 5 == 0) {
            pulses.push_back({14 + (15 * uniform(bits)), 150});
        }
        const std::vector<std::int16_t> samples = waveform(40, pulses, 0, bits);
        traces.emplace_back(samples.begin(), samples.end());
    }
    const LearntTemplate learnt = learnTemplate(traces, 2).value_or(LearntTemplate{});
    EXPECT_NEAR(static_cast<double>(learnt.pulses), 240, 5);
    const Curve curve(learnt.shape);
    for (int step = -60; step < 200; ++step) {
        EXPECT_NEAR(curve.at(step / 10.0), testShape(step / 10.0), 0.004) << step;
    }
    EXPECT_FALSE(learnTemplate(std::span(traces).first(kFewestPulsesToLearn - 1), 2));
    EXPECT_FALSE(learnTemplate(std::vector(50, std::vector(30, 5.0)), 2));
}

TEST(Clusters, JoinOnlyPulsesThatAreCloseAfterCalibration) {
    std::vector<Crystal> crystals;
    for (int x = 1; x <= 9; ++x) {
        crystals.push_back({.x = x, .y = 1});
    }
    crystals[1] = {.x = 2, .y = 1, .gain = 2, .delay = 5};
    const std::vector<Pulse> pulses{{.channel = 0, .peakSample = 100, .height = 500},
                                    {.channel = 0, .peakSample = 102, .height = 300},
                                    {.channel = 1, .peakSample = 105, .height = 1000, .flags = kPulseSaturated},
                                    {.channel = 7, .peakSample = 100, .offset = 0.25F, .height = 700}};
    Clusterer clusterer(crystals, 1.6);
    const std::span<const Positron> found = clusterer.cluster(pulses);
    ASSERT_EQ(found.size(), 3);
    EXPECT_THAT(found[0], testing::FieldsAre(100, 1000, 1.5, 1, 2, kPulseSaturated));
    EXPECT_THAT(found[1], testing::FieldsAre(100.25, 700, 8, 1, 1, 0));
    EXPECT_THAT(found[2], testing::FieldsAre(102, 300, 1, 1, 1, 0));
}

}  // namespace
}  // namespace beambench::test
