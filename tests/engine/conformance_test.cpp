// The tuned backends against the reference, to the bit, on seeded random configurations and fills.

#include <hwy/targets.h>

#include <algorithm>
#include <random>

#include "engine/calo/compare.hpp"
#include "support/calo_fixture.hpp"

namespace beambench::test {
namespace {

using namespace calo;

class Dice {
public:
    explicit Dice(unsigned seed) : bits_(seed) {}

    std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(bits_() % limit); }
    bool oneIn(std::size_t n) { return below(n) == 0; }
    template <class T>
    T of(std::initializer_list<T> choices) {
        return std::data(choices)[below(choices.size())];
    }

private:
    std::mt19937 bits_;
};

Config randomConfig(Dice& dice) {
    const int channels = dice.of({1, 2, 5, 7, 54, 70});
    const std::uint32_t longest = channels > 7 ? 6000 : dice.of({40U, 700U, 20000U, 150000U});
    Config config = configFor(channels, 1 + dice.below(longest));
    config.samples = dice.oneIn(2) ? (config.samples + 7) / 8 * 8 : config.samples;
    config.pedestalSamples = std::min(dice.of({1U, 7U, 100U, 128U, 1000U}), config.samples);
    config.threshold = dice.of({60.0, 60.0, 7.25, 0.0, -3.5, 30000.0, 1e9, -1e9});
    config.polarity = dice.of({Polarity::Positive, Polarity::Negative});
    config.islandForm = dice.of({IslandForm::Whole, IslandForm::PerCrystal, IslandForm::Truncated});
    config.thresholdOn =
        config.islandForm != IslandForm::PerCrystal && dice.oneIn(3) ? ThresholdOn::Sum : ThresholdOn::AnyCrystal;
    config.presamples = dice.of({0U, 8U, 8U, 100U, UINT32_MAX});
    config.postsamples = dice.of({0U, 16U, 16U, 300U});
    config.maskBegin = dice.below(config.samples);
    config.maskEnd = config.maskBegin + (dice.oneIn(2) ? dice.below(config.samples) : 0);
    config.sumDecimation = dice.of({1U, 3U, 32U, 32U, 64U, 60U, 1000U, 65536U});
    config.histogramDecimation =
        dice.of({1U, 1U, 2U, 4U, 5U, 7U, 16U, 16U, 16U, 17U, 30U, 32U, 33U, 200U, 40000U});
    config.histogramFlush = dice.of({1U, 2U, 3U, 5U, 100U});
    config.maxDepth = dice.of({1U, 2U, 4U, 8U});
    if (dice.oneIn(4)) {
        config.adcMin = INT16_MIN;
        config.adcMax = INT16_MAX;
    }
    for (Channel& channel : config.channels) {
        channel.masked = dice.oneIn(8);
        if (config.thresholdOn != ThresholdOn::Sum && dice.oneIn(3)) {
            channel.polarity = dice.of({Polarity::Positive, Polarity::Negative});
        }
        channel.threshold = dice.oneIn(6) ? std::optional(dice.below(2000) / 10.0) : std::nullopt;
    }
    // Fitting garbage is slow, so only small fills have it.
    if (config.samples * config.channels.size() < 40000) {
        config.templates = {testTemplate(), {{0, 1, 0.2, 0}}};
        for (Channel& channel : config.channels) {
            channel.pulseTemplate = dice.oneIn(6) ? std::nullopt : std::optional(dice.below(2));
        }
    }
    return config;
}

void addPulse(std::span<std::int16_t> samples, Polarity polarity, Dice& dice) {
    const std::size_t first = dice.below(samples.size());
    const double peak = dice.below(800) / 100.0;
    const double height = dice.below(2500) * (polarity == Polarity::Positive ? 1.0 : -1.0);
    for (std::size_t i = 0; i < 24 && first + i < samples.size() && samples.size() < 40000; ++i) {
        samples[first + i] =
            static_cast<std::int16_t>(samples[first + i] + (height * testShape(static_cast<double>(i) - peak)));
    }
}

/// A fill in one buffer, with gaps between the channels as in a received event.
class RandomFill {
public:
    RandomFill(const Config& config, Dice& dice, Backend backend)
        : buffer_(allocateBuffer(Backend::Cpu,
                                 config.channels.size() * (config.samples + 40) * sizeof(std::int16_t))) {
        const bool aligned = !dice.oneIn(4);
        const bool wild = dice.oneIn(8);
        std::size_t at = 0;
        for (std::size_t c = 0; c < config.channels.size(); ++c, at += config.samples) {
            at = aligned ? (at / 4 + 1 + dice.below(8)) * 4 : at + dice.below(8);
            const std::span samples(buffer_.as<std::int16_t>() + at, dice.oneIn(12) ? 0 : config.samples);
            const int level = static_cast<int>(dice.below(3600)) - 1800;
            for (std::int16_t& sample : samples) {
                const int spike = dice.oneIn(1500) ? static_cast<int>(dice.below(1600)) - 800 : 0;
                sample = static_cast<std::int16_t>(wild ? static_cast<int>(dice.below(65536))
                                                        : level + spike + static_cast<int>(dice.below(9)));
            }
            for (std::size_t pulse = 0; pulse < samples.size() / 150 && !wild; ++pulse) {
                addPulse(samples,
                         dice.oneIn(4) ? dice.of({Polarity::Positive, Polarity::Negative}) : config.polarity,
                         dice);
            }
            channels_.emplace_back(samples);
        }
        given_ = {channels_, dice.oneIn(2) ? buffer_.bytes() : std::span<std::byte>()};
        if (backend == Backend::Cuda && aligned && dice.oneIn(2)) {
            device_ = cuda::copyToDevice(buffer_.bytes());
            for (const auto& channel : channels_) {
                onDevice_.emplace_back(device_.as<std::int16_t>() + (channel.data() - buffer_.as<std::int16_t>()),
                                       channel.size());
            }
            given_ = {.channels = onDevice_, .onDevice = true};
        }
    }

    [[nodiscard]] Fill onHost() const { return {.channels = channels_}; }
    [[nodiscard]] const Fill& given() const { return given_; }

private:
    Buffer buffer_;
    Buffer device_;
    std::vector<std::span<const std::int16_t>> channels_;
    std::vector<std::span<const std::int16_t>> onDevice_;
    Fill given_;
};

struct Seen {
    std::size_t islands = 0;
    std::size_t pulses = 0;
};

void compareWithReference(unsigned seed, Backend backend, Seen& seen) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Dice dice(seed);
    const Config config = randomConfig(dice);
    const auto reference = makeEngine(config, Backend::Reference);
    const auto tuned = makeEngine(config, backend);
    std::vector<RandomFill> fills;
    while (fills.size() < 3) {
        fills.emplace_back(config, dice, backend);
    }
    const std::size_t count = (2 * tuned->depth()) + 2;
    for (std::size_t submitted = 0, collected = 0; collected < count; ++collected) {
        for (; submitted < count && submitted - collected < tuned->depth(); ++submitted) {
            tuned->submit(fills[submitted % fills.size()].given());
        }
        const Result result = tuned->collect();
        EXPECT_EQ(firstDifference(result, reference->process(fills[collected % fills.size()].onHost())), "");
        seen.islands += result.islands.size();
        seen.pulses += result.pulses.size();
    }
    EXPECT_EQ(firstDifference(tuned->flush(), reference->flush()), "");
}

class Conformance : public OnBackend {};

TEST_P(Conformance, MatchesTheReferenceOnRandomCases) {
    Seen seen;
    for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
        compareWithReference(seed, GetParam(), seen);
    }
    EXPECT_GT(seen.islands, 10000);
    EXPECT_GT(seen.pulses, 10000);
}

INSTANTIATE_TEST_SUITE_P(Tuned, Conformance, testing::Values(Backend::Cpu, Backend::Cuda), OnBackend::name);

TEST(InstructionSets, EachThatThisProcessorHasMatchesTheReference) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_EQ(makeEngine(configFor(1, 100), Backend::Cpu)->device(),
                  std::string("CPU, ") + hwy::TargetName(target));
        for (unsigned seed = 1000; seed < 1040 && !HasFailure(); ++seed) {
            Seen seen;
            compareWithReference(seed, Backend::Cpu, seen);
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace beambench::test
