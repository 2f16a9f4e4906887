// The definitions, on cases small enough to work out by hand. Every backend takes them.

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "support/calo_fixture.hpp"

namespace beambench::test {
namespace {

using namespace calo;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;

template <class T>
std::vector<T> copyOf(std::span<const T> values) {
    return {values.begin(), values.end()};
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> extents(const Result& result) {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> found;
    for (const Island& island : result.islands) {
        found.emplace_back(island.firstSample, island.length);
    }
    return found;
}

class Calo : public OnBackend {
protected:
    Result process(const Config& config, Waveforms& waveforms) {
        engine_ = makeEngine(config, GetParam());
        return engine_->process(waveforms.fill());
    }
    Engine& engine() { return *engine_; }

private:
    std::unique_ptr<Engine> engine_;
};

TEST_P(Calo, ASampleExactlyAtTheThresholdIsNotMarked) {
    Waveforms waveforms(1, 1000, 100);
    waveforms[0][300] = 160;
    waveforms[0][400] = 161;
    EXPECT_THAT(extents(process(configFor(1, 1000), waveforms)), ElementsAre(Pair(392, 25)));
}

TEST_P(Calo, ThePedestalIsNotRounded) {
    Waveforms waveforms(2, 1000, 100);
    waveforms[1][0] = 99;  // a pedestal of 99.99
    waveforms[1][500] = 160;
    const Result result = process(configFor(2, 1000), waveforms);
    EXPECT_THAT(extents(result), ElementsAre(Pair(492, 25)));
    EXPECT_DOUBLE_EQ(result.channels[1].pedestal(100), 99.99);
    EXPECT_NEAR(result.channels[1].variance(100), 0.01, 1e-12);
}

TEST_P(Calo, RunsThatTouchAreOneIsland) {
    Waveforms waveforms(1, 1001);
    for (const std::size_t t : {200U, 225U, 400U, 426U}) {
        waveforms[0][t] = 1000;
    }
    const Result result = process(configFor(1, 1001), waveforms);
    ASSERT_THAT(extents(result), ElementsAre(Pair(192, 50), Pair(392, 25), Pair(418, 25)));
    EXPECT_EQ(result.samplesOf(result.islands[0])[8], 1000);
}

TEST_P(Calo, IslandsAreClippedToTheFill) {
    Waveforms waveforms(1, 1001);
    waveforms[0][3] = waveforms[0][1000] = 1000;
    EXPECT_THAT(extents(process(configFor(1, 1001), waveforms)), ElementsAre(Pair(0, 20), Pair(992, 9)));
}

TEST_P(Calo, APulseInThePedestalWindowIsFlagged) {
    Waveforms waveforms(1, 1001);
    waveforms[0][3] = 1000;
    EXPECT_EQ(process(configFor(1, 1001), waveforms).channels[0].flags, kPulseInPedestal);
}

TEST_P(Calo, NegativePolarityMarksOnlyDownwardPulses) {
    Config config = configFor(1, 600);
    config.polarity = Polarity::Negative;
    Waveforms waveforms(1, 600, 500);
    waveforms[0][200] = 1000;
    waveforms[0][300] = 440;
    waveforms[0][400] = 439;
    EXPECT_THAT(extents(process(config, waveforms)), ElementsAre(Pair(392, 25)));
}

TEST_P(Calo, AMaskedChannelCountsOnlyInTheQSum) {
    Config config = configFor(3, 1024);
    config.channels[0].masked = true;
    Waveforms waveforms(3, 1024);
    waveforms[0][200] = 500;
    const Result result = process(config, waveforms);
    EXPECT_THAT(extents(result), IsEmpty());
    EXPECT_EQ(result.qSum[200 / 32], 500);
}

TEST_P(Calo, MaskedTimesCountOnlyInTheQSum) {
    Config config = configFor(3, 1024);
    config.maskBegin = 700;
    config.maskEnd = 800;
    Waveforms waveforms(3, 1024);
    waveforms[2][700] = waveforms[2][799] = waveforms[2][800] = 500;
    const Result result = process(config, waveforms);
    EXPECT_THAT(extents(result), ElementsAre(Pair(792, 25)));
    EXPECT_EQ(result.qSum[700 / 32], 500);
}

TEST_P(Calo, AChannelMayHaveItsOwnThreshold) {
    Config config = configFor(3, 1024);
    config.channels[1].threshold = 10.5;
    Waveforms waveforms(3, 1024);
    waveforms[1][300] = waveforms[2][400] = 11;
    EXPECT_THAT(extents(process(config, waveforms)), ElementsAre(Pair(292, 25)));
}

TEST_P(Calo, ThresholdOnTheSumAddsTheUnmaskedCrystals) {
    Config config = configFor(4, 600);
    config.thresholdOn = ThresholdOn::Sum;
    config.channels[3].masked = true;
    Waveforms waveforms(4, 600, -7);
    waveforms[0][200] = waveforms[1][200] = waveforms[2][200] = -7 + 21;
    waveforms[0][300] = waveforms[1][300] = waveforms[2][300] = waveforms[3][300] = -7 + 20;
    EXPECT_THAT(extents(process(config, waveforms)), ElementsAre(Pair(192, 25)));
}

TEST_P(Calo, PerCrystalIslandsAreInTimeOrder) {
    Config config = configFor(5, 600);
    config.islandForm = IslandForm::PerCrystal;
    Waveforms waveforms(5, 600);
    waveforms[4][200] = waveforms[1][205] = waveforms[0][400] = 900;
    const Result result = process(config, waveforms);
    ASSERT_THAT(extents(result), ElementsAre(Pair(192, 25), Pair(197, 25), Pair(392, 25)));
    EXPECT_THAT(copyOf(result.channelsOf(result.islands[0])), ElementsAre(4));
    EXPECT_THAT(copyOf(result.channelsOf(result.islands[1])), ElementsAre(1));
    EXPECT_EQ(result.samplesOf(result.islands[1])[8], 900);
}

TEST_P(Calo, TruncatedIslandsKeepTheCrystalsAroundAHit) {
    Config config = configFor(54, 600);
    config.islandForm = IslandForm::Truncated;
    Waveforms waveforms(54, 600);
    waveforms[8][200] = waveforms[22][400] = 900;
    const Result result = process(config, waveforms);
    ASSERT_EQ(result.islands.size(), 2);
    EXPECT_THAT(copyOf(result.channelsOf(result.islands[0])), ElementsAre(7, 8, 16, 17));
    EXPECT_THAT(copyOf(result.channelsOf(result.islands[1])), ElementsAre(12, 13, 14, 21, 22, 23, 30, 31, 32));
    EXPECT_EQ(result.samplesOf(result.islands[1])[(4 * 25) + 8], 900);
}

TEST_P(Calo, QSumIsRoundedOnce) {
    Waveforms waveforms(3, 170);
    waveforms[0][0] = waveforms[1][0] = waveforms[2][0] = 1;  // three pedestals of 0.01: -0.96 a whole bin
    EXPECT_THAT(copyOf(process(configFor(3, 170), waveforms).qSum), ElementsAre(2, -1, -1, -1, -1, 0));
}

TEST_P(Calo, QSumRoundsHalvesAwayFromZero) {
    Config config = configFor(1, 8);
    config.pedestalSamples = 2;
    config.sumDecimation = 1;
    for (const int level : {-5, -1, 0, 4}) {
        Waveforms waveforms(1, 8);
        // The pedestal is level + 0.5.
        std::ranges::transform(std::array{0, 1, -2, -1, 0, 1, 2, 3}, waveforms[0].begin(),
                               [&](int step) { return static_cast<std::int16_t>(level + step); });
        EXPECT_THAT(copyOf(process(config, waveforms).qSum), ElementsAre(-1, 1, -3, -2, -1, 1, 2, 3)) << level;
    }
}

TEST_P(Calo, QSumKeepsAShortLastGroup) {
    Waveforms waveforms(3, 170);
    waveforms[1][165] = 40;
    EXPECT_THAT(copyOf(process(configFor(3, 170), waveforms).qSum), ElementsAre(0, 0, 0, 0, 0, 40));
}

TEST_P(Calo, OneRawSampleAtEitherEndOfTheRangeFlagsSaturation) {
    Config config = configFor(3, 5000);
    config.channels[1].masked = true;
    Waveforms waveforms(3, 5000, -1700);
    waveforms[0][1000] = 2047;
    waveforms[0][4000] = 0;
    waveforms[1][4999] = -2048;
    waveforms[2][1000] = 2046;
    const Result result = process(config, waveforms);
    EXPECT_EQ(result.channels[0].flags, kSaturated);
    EXPECT_EQ(result.channels[1].flags, kSaturated);
    EXPECT_EQ(result.channels[2].flags, 0);
}

TEST_P(Calo, HistogramAddsRawSamplesOfThePresentChannels) {
    Config config = configFor(2, 100);
    config.histogramDecimation = 40;
    config.histogramFlush = 2;
    Waveforms waveforms(2, 100, 3);
    EXPECT_FALSE(process(config, waveforms).histogram);
    waveforms[1].clear();
    const Result second = engine().process(waveforms.fill());
    EXPECT_EQ(second.channels[1].flags, kAbsent);
    const Histogram full = second.histogram.value_or(Histogram{});
    EXPECT_THAT(copyOf(full.bins), ElementsAre(240, 240, 120, 120, 120, 60));
    EXPECT_THAT(copyOf(full.pedestalSums), ElementsAre(600, 300));
    EXPECT_THAT(copyOf(full.channelFills), ElementsAre(2, 1));
    EXPECT_FALSE(engine().flush());

    engine().process(waveforms.fill());
    EXPECT_THAT(copyOf(engine().flush().value_or(Histogram{}).bins), ElementsAre(120, 120, 60, 0, 0, 0));
}

TEST_P(Calo, BinsOfOneSampleStayExactOverManyFills) {
    constexpr int kFills = 300;
    constexpr int kPedestal = -1700;
    Config config = configFor(1, 1000);
    config.histogramDecimation = 1;
    config.histogramFlush = 1000;
    // Each word of 64 samples has one step, so that their sums grow at different rates.
    Waveforms quiet(1, 1000, kPedestal);
    for (std::size_t at = 130; const int step : {1, -1, 127, -127, 128, -128, 255, 16383, 16384, -16384, 34467}) {
        quiet[0][at] = static_cast<std::int16_t>(kPedestal + step);
        at += 64;
    }
    quiet[0][999] = INT16_MIN;
    Waveforms noisy = quiet;
    noisy[0][10] = kPedestal + 300;
    noisy[0][11] = kPedestal - 300;

    process(config, quiet);
    engine().flush();
    for (const auto& [first, later] : {std::pair{&quiet, &noisy}, {&noisy, &quiet}, {&quiet, &quiet}}) {
        engine().process(first->fill());
        for (int fill = 1; fill < kFills; ++fill) {
            engine().process(later->fill());
        }
        std::vector<std::int32_t> expected;
        std::ranges::transform((*first)[0], (*later)[0], std::back_inserter(expected),
                               [](int once, int often) { return once + ((kFills - 1) * often); });
        EXPECT_EQ(copyOf(engine().flush().value_or(Histogram{}).bins), expected);
    }
}

TEST(CpuHistogram, BinsOfOneSampleStayExactOverTheWholeRange) {
    Config config = configFor(1, 256);
    config.histogramDecimation = 1;
    config.histogramFlush = 65536;
    Waveforms waveforms(1, 256, INT16_MIN);
    waveforms[0][130] = INT16_MAX;
    const auto engine = makeEngine(config, Backend::Cpu);
    std::optional<Histogram> histogram;
    for (std::uint32_t fill = 0; fill < config.histogramFlush; ++fill) {
        histogram = engine->process(waveforms.fill()).histogram;
    }
    std::vector<std::int32_t> expected(256, INT32_MIN);
    expected[130] = INT16_MAX * 65536;
    EXPECT_EQ(copyOf(histogram.value_or(Histogram{}).bins), expected);
}

TEST_P(Calo, HistogramIsFlushedBeforeItCanOverflow) {
    Config config = configFor(3, 32768);
    config.histogramDecimation = config.sumDecimation = 32768;
    Waveforms waveforms(3, 32768, INT16_MIN);
    EXPECT_THAT(copyOf(process(config, waveforms).qSum), ElementsAre(0));
    EXPECT_THAT(copyOf(engine().process(waveforms.fill()).histogram.value_or(Histogram{}).bins),
                ElementsAre(INT32_MIN, INT32_MIN, INT32_MIN));
}

TEST_P(Calo, OneLongIslandLosesNothing) {
    Config config = configFor(5, 200000);
    config.threshold = -1;
    Waveforms waveforms(5, 200000, 9);
    const Result result = process(config, waveforms);
    ASSERT_THAT(extents(result), ElementsAre(Pair(0, 200000)));
    EXPECT_EQ(std::ranges::count(result.samplesOf(result.islands[0]), 9), 1000000);
}

TEST_P(Calo, AnIslandAtEveryOtherSampleLosesNothing) {
    Config config = configFor(2, 200001);
    config.presamples = config.postsamples = 0;
    Waveforms waveforms(2, 200001);
    for (std::size_t t = 0; t < 200001; t += 2) {
        waveforms[0][t] = 1000;
    }
    const Result result = process(config, waveforms);
    ASSERT_EQ(result.islands.size(), 100001);
    EXPECT_EQ(result.islands.back().firstSample, 200000);
    EXPECT_THAT(copyOf(result.samplesOf(result.islands.back())), ElementsAre(1000, 0));
}

TEST_P(Calo, AFillLeavesNothingForTheNext) {
    Waveforms loud(2, 3000);
    loud[1][1500] = 2047;
    Waveforms quiet(2, 3000);
    process(configFor(2, 3000), loud);
    for (std::size_t turn = 0; turn < 2 * engine().depth(); ++turn) {
        const Result result = engine().process(quiet.fill());
        EXPECT_THAT(extents(result), IsEmpty());
        EXPECT_THAT(copyOf(result.qSum), Each(0));
        EXPECT_EQ(result.channels[1].flags, 0);
    }
}

TEST_P(Calo, FillsOfVeryDifferentSizesEachGiveAllTheirSamples) {
    const auto tested = makeEngine(configFor(3, 200000), GetParam());
    std::int16_t height = 1000;
    for (int round = 0; round < 3; ++round) {
        for (const std::size_t length : {10U, 150000U, 151000U, 190000U, 500U, 60000U, 10U}) {
            Waveforms waveforms(3, 200000);
            std::fill_n(&waveforms[2][5000], length, ++height);
            const Result result = tested->process(waveforms.fill());
            ASSERT_EQ(result.islands.size(), 1);
            EXPECT_EQ(std::ranges::count(result.samplesOf(result.islands[0]), height), length);
        }
    }
}

TEST_P(Calo, RefusesWhatItCannotDo) {
    const auto refuses = [](const Config& config, const char* cause) {
        EXPECT_THAT([&] { std::ignore = makeEngine(config, GetParam()); },
                    ThrowsMessage<InputError>(HasSubstr(cause)));
    };
    refuses(configFor(0, 1000), "channels");
    refuses(configFor(1, 99), "calo.pedestal_samples");
    refuses(configFor(1000, 560000), "over all channels");
    Config contradictory = configFor(2, 1000);
    contradictory.thresholdOn = ThresholdOn::Sum;
    contradictory.islandForm = IslandForm::PerCrystal;
    refuses(contradictory, "calo.threshold_on");
    Waveforms shorter(2, 999);
    EXPECT_THROW(process(configFor(2, 1000), shorter), InputError);
}

INSTANTIATE_TEST_SUITE_P(Each, Calo, testing::Values(Backend::Reference, Backend::Cpu, Backend::Cuda),
                         OnBackend::name);

TEST(Backends, AutoTakesTheBest) {
    const bool gpu = cuda::probe().usable;
    EXPECT_EQ(chooseBackend(Backend::Auto), gpu ? Backend::Cuda : Backend::Cpu);
}

TEST(Backends, ANamedOneMustBeThere) {
    const bool gpu = cuda::probe().usable;
    EXPECT_THROW(std::ignore = chooseBackend(Backend::Aie), BackendUnavailable);
    if (!gpu) {
        EXPECT_THAT([] { std::ignore = chooseBackend(Backend::Cuda); },
                    ThrowsMessage<BackendUnavailable>(HasSubstr("--backend cpu")));
    }
}

}  // namespace
}  // namespace beambench::test
