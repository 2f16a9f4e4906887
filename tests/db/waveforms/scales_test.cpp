// A recording's range and step, its threshold, and its clipped pulses.

#include "db/waveforms/fixture.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

class RecordingScales : public BinaryFiles {
protected:
    /// Fifty fills of 1000 samples, each with one pulse.
    static Waveform pulses(double noise, double height, double step = 0) {
        Waveform all;
        for (unsigned fill = 0; fill < 50; ++fill) {
            std::ranges::copy(noisyPulse(0, noise, height, fill, 1000, step), std::back_inserter(all));
        }
        return all;
    }

    std::string floats(const Waveform& samples) {
        return file(npyFile("<f4", "(50, 1, 1000)", rawAs<float>(samples)));
    }
    static db::SampleScale scaleOf(const std::string& path) { return db::FillReader({.source = {path}}).scale(); }
};

TEST_F(RecordingScales, OneWildSampleErasesNoPulse) {
    Waveform samples = pulses(2, 300);
    samples[7900] = 1e8;
    const auto report = reportOf("process", floats(samples));
    EXPECT_EQ(report.at("islands"), 51);
    EXPECT_EQ(report.at("fills_saturated"), 1);
}

TEST_F(RecordingScales, WildSamplesAnywhereLeaveTheStepAsItIs) {
    const Waveform tame = pulses(2, 300);
    const double step = scaleOf(floats(tame)).step;
    EXPECT_TRUE(rc::check([&] {
        Waveform samples = tame;
        for (std::size_t wild = 1 + below(3); wild > 0; --wild) {
            samples[(1000 * below(50)) + (3 * below(100))] =
                (below(2) == 0 ? 1 : -1) * std::pow(10.0, 5 + below(30));
        }
        RC_ASSERT(scaleOf(floats(samples)).step == step);
    }));
}

TEST_F(RecordingScales, PulsesOfOneSampleInEveryFillAreNotWild) {
    Waveform samples = pulses(0.01, 0);
    for (std::size_t fill = 0; fill < 50; ++fill) {
        samples[(1000 * fill) + 500] = 300;
    }
    EXPECT_NEAR(std::ranges::max(samplesIn({floats(samples)})), 300, 0.01);
}

TEST_F(RecordingScales, ALargePulseInTheLastFillShowsSixteenBits) {
    constexpr std::size_t kFills = 200;
    const std::string quiet = rawAs<std::int16_t>(noisyPulse(0, 2, 300, 1, 100'000));
    std::string bytes;
    for (std::size_t fill = 1; fill < kFills; ++fill) {
        bytes += quiet;
    }
    bytes += rawAs<std::int16_t>(noisyPulse(0, 2, 9000, 1, 100'000));
    EXPECT_EQ(scaleOf(file(npyFile("<i2", "(200, 1, 100000)", bytes))).bits, 16);
}

TEST_F(RecordingScales, OneWildSampleDoesNotShowSixteenBits) {
    Waveform samples = pulses(2, 300, 1);
    samples[7900] = 30000;
    EXPECT_EQ(scaleOf(file(npyFile("<i2", "(50, 1, 1000)", rawAs<std::int16_t>(samples)))).bits, 12);
}

TEST_F(RecordingScales, StepsTooCoarseForTheThresholdAreRefused) {
    Waveform samples = pulses(2, 300);
    std::fill_n(samples.begin() + 7900, 10, 1e8);
    EXPECT_THAT(refusalOf("process", floats(samples)), testing::HasSubstr("too coarse for a threshold of 60"));
}

TEST_F(RecordingScales, SamplesInVoltsGetAThresholdFromTheirNoise) {
    const auto report = reportOf("process", floats(pulses(0.002, 0.3)));
    EXPECT_EQ(report.at("islands"), 50);
    EXPECT_NEAR(report.at("threshold").get<double>(), 0.012, 0.002);
}

TEST_F(RecordingScales, AThresholdThatWasGivenIsKept) {
    EXPECT_EQ(reportOf("process", floats(pulses(0.002, 0.3)), {"calo.threshold=60"}).at("islands"), 0);
}

TEST_F(RecordingScales, ClippedPulsesAreFlaggedWhereTheFormatTellsTheRange) {
    for (const auto& [name, clipped] : {std::pair{"clipped_8_bits.dat", 4},
                                        {"clipped_x742.dat", 5},
                                        {"clipped_compass.BIN", 6},
                                        {"x742_low_baseline.dat", 0}}) {
        EXPECT_EQ(reportOf("process", sample(name), {"calo.threshold=50"}).at("fills_saturated"), clipped) << name;
    }
}

TEST_F(RecordingScales, AnX742sCorrectedSamplesClipAtEitherEnd) {
    std::string bytes;
    for (const double height : {1000.0, 3000.0, -3000.0}) {
        Waveform samples = noisyPulse(2000, 2, height, 1, 1024, 0);
        std::ranges::transform(samples, samples.begin(),
                               [](double value) { return std::clamp(value, -3.5, 4097.5); });
        bytes += raw(std::array<U32, 8>{32 + 4096}) + rawAs<float>(samples);
    }
    EXPECT_THAT(column(reportOf("process", file(bytes)), "pedestals", "saturated"), testing::ElementsAre(0, 1, 1));
}

TEST_F(RecordingScales, ACompassFlagAloneMarksAHitAsClipped) {
    const std::string hit = compassHit(0, 0, pulseOn(900, 100));
    const std::string binary = raw(U16{0xCAED}) + hit + std::string(hit).replace(16, 4, raw(U32{0x400}));
    const std::string text =
        fmt::format("BOARD;CHANNEL;TIMETAG;FLAGS;SAMPLES\n0;0;1;0x4000;{0}\n0;0;2;0x4080;{0}\n",
                    fmt::join(pulseOn(900, 100), ";"));
    for (const std::string& bytes : {binary, text}) {
        EXPECT_THAT(column(reportOf("process", file(bytes)), "pedestals", "saturated"),
                    testing::ElementsAre(0, 1));
    }
}

TEST_F(RecordingScales, AFlatTopAtAnAdcsLastCodeIsClipped) {
    Waveform clipped = noisyPulse(900, 2, 20000, 1);
    std::ranges::transform(clipped, clipped.begin(), [](double value) { return std::min(value, 16383.0); });
    const std::string bytes = waveDumpRecord(noisyPulse(900, 2, 9000, 2)) + waveDumpRecord(clipped);
    EXPECT_THAT(column(reportOf("process", file(bytes)), "pedestals", "saturated"), testing::ElementsAre(0, 1));
}

TEST_F(RecordingScales, FillingUpAShortWaveformAddsNothingToItsSum) {
    const std::string bytes = raw(U16{0xCAED}) + compassHit(0, 0, pulseOn(900, 0, 0, 1, 128)) +
                              compassHit(0, 0, pulseOn(900, 0, 0, 1, 256));
    EXPECT_THAT(column(reportOf("process", file(bytes)), "qsum", "value"),
                testing::AllOf(testing::SizeIs(16), testing::Each(0)));
}

}  // namespace
}  // namespace beambench::test
