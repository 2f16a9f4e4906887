// The peaks that runs store, and those that older runs get from their islands.

#include "support/spectra_fixture.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using PeakTables = Spectra;

TEST_F(PeakTables, HaveEachPulseOfEitherPolarityInItsUnits) {
    EXPECT_EQ(
        process(writeNpy({{trianglesAt({{150, 400}, {200, 800}}), trianglesAt({{160, 100}}, -1)}})).at("peaks"),
        3);
    EXPECT_THAT(peakLines("1", {"peaks.short_samples=10"}),
                ElementsAre("fill,crate,channel,time_ns,height,charge,tail_fraction,width_ns,saturated",
                            "0,1,0,296,400,3200,0,8,0", "0,1,0,396,800,6400,0,8,0", "0,1,1,316,100,800,0,8,0"));
}

TEST_F(PeakTables, HaveNoTimesWithoutASamplePeriod) {
    process(writeNpy({{trianglesAt({{150, 400}})}}), {});
    EXPECT_EQ(peakLines("1").at(1), "0,1,0,,400,1600,0,,0");
    EXPECT_THAT(refusal({"histogram", "1", "--x", "time(0)"}), HasSubstr("calo.sample_ns"));
    EXPECT_EQ(peakLines("1", {"calo.sample_ns=2"}).at(1), "0,1,0,296,400,3200,0,8,0");
}

TEST_F(PeakTables, FollowEachChannelsOwnSettings) {
    const Waveform both = trianglesAt({{150, 40}, {200, 800}});
    process(writeNpy({{both, both, both}}),
            {"calo.sample_ns=1", "channel.1.threshold=20", "channel.1.fraction=0.25", "channel.2.gate=trigger",
             "channel.2.trigger_sample=148", "channel.2.long_samples=9"});
    EXPECT_THAT(peakLines("1"), ElementsAre(testing::_, "0,1,0,198,800,3200,0,4,0", "0,1,1,147,40,160,0,4,0",
                                            "0,1,1,197,800,3200,0,4,0", "0,1,2,148,40,160,0,4,0"));
}

TEST_F(PeakTables, AChannelsOwnPolarityWinsOverItsData) {
    Waveform bipolar = trianglesAt({{150, 800}});
    bipolar[200] -= 100;
    process(writeNpy({{bipolar}}), {"channel.0.polarity=negative"});
    EXPECT_EQ(histogram({"1", "--x", "height"}).at("mean"), 100);
}

TEST_F(PeakTables, FromIslandsEqualThoseOfTheRun) {
    for (const char* form : {"whole", "per_crystal", "truncated"}) {
        const std::string islands = fmt::format("calo.islands={}", form);
        const auto measured = succeeded(call(run({"--fills", "3"}, {islands})));
        const auto unmeasured = succeeded(call(run({"--fills", "3"}, {islands, "peaks.measure=off"})));
        EXPECT_GT(measured.at("peaks"), 30);
        EXPECT_EQ(unmeasured.at("peaks"), 0);
        EXPECT_EQ(peakLines(unmeasured.at("file")), peakLines(measured.at("file"))) << form;
    }
}

TEST_F(PeakTables, RunsOfTheReleaseGetThemFromTheirIslands) {
    for (const char* sample :
         {"v1/run00001_00000.mid.lz4", "v2/run00002_00000.mid.lz4", "v3/run00001_00000.mid.lz4"}) {
        const std::string file = inSource("tests/samples") / sample;
        const std::size_t peaks = peakLines(file).size() - 1;
        EXPECT_GE(peaks, table(file, "islands").size() - 1) << sample;
        const nlohmann::json heights = histogram({file, "--x", "height", "--cut", "charge > 0"});
        EXPECT_GT(heights.at("entries"), 0) << sample;
        EXPECT_LE(heights.at("entries"), peaks) << sample;
    }
}

TEST_F(PeakTables, AreMeasuredAgainForOtherSettings) {
    process(writeNpy({{trianglesAt({{150, 100}, {200, 800}})}}));
    EXPECT_THAT(peakLines("1", {"peaks.fraction=0.25", "peaks.threshold=200"}),
                ElementsAre(testing::_, "0,1,0,394,800,6400,0,8,0"));
}

TEST_F(PeakTables, WhatIslandsCannotGiveIsRefused) {
    process(writeFourEvents());
    for (const char* setting :
         {"peaks.threshold=20", "calo.threshold=20", "peaks.gate=peak", "channel.1.polarity=negative"}) {
        EXPECT_THAT(refusal({"histogram", "1", "--x", "charge", "--set", setting}),
                    HasSubstr("`process` or `run`"))
            << setting;
    }
}

TEST_F(PeakTables, SettingsThatCannotWorkAreRefusedBeforeARunStarts) {
    const std::string file = writeFourEvents();
    EXPECT_THAT(errorOf(tryProcess(file, {"peaks.gate=trigger"})),
                HasSubstr("peaks.trigger_sample, from 0 to 299"));
    EXPECT_THAT(errorOf(tryProcess(file, {"peaks.filter=trapezoid"})), HasSubstr("longer than the record's 300"));
    EXPECT_THAT(errorOf(call(run({"--fills", "1"}, {"peaks.filter=trapezoid"}))),
                HasSubstr("peaks.decay_samples"));
    EXPECT_EQ(count("SELECT count(*) FROM runs"), 0);
}

TEST_F(PeakTables, ThePedestalIsTakenBeforeEarlyPulses) {
    for (int run = 0; const auto& [length, sign] : {std::pair{300U, 1.0}, {300U, -1.0}, {64U, 1.0}}) {
        std::vector<std::vector<Waveform>> fills;
        for (std::size_t fill = 0; fill < 20; ++fill) {
            fills.push_back({trianglesAt({{30 + (fill % 3), 800}}, sign), trianglesAt({})});
            std::ranges::for_each(fills.back(), [own = length](Waveform& samples) { samples.resize(own); });
        }
        EXPECT_EQ(process(writeNpy(fills)).at("pedestal_samples"), 23);
        const nlohmann::json heights = histogram({std::to_string(++run), "--x", "height"});
        EXPECT_EQ(heights.at("entries"), 20);
        EXPECT_EQ(heights.at("mean"), 800);
    }
}

TEST_F(PeakTables, APedestalWindowThatIsGivenIsKept) {
    const std::string file = writeNpy({20, {trianglesAt({{30, 800}})}});
    const Arguments arguments =
        with({"process", file, "--out", scratch() / "runs"}, {"calo.pedestal_samples=100"});
    const Outcome outcome =
        finish(start(arguments, "out", fmt::format("exec 2>'{}'", (scratch() / "log").string())));
    EXPECT_EQ(outcome.json.at("pedestal_samples"), 100);
    EXPECT_THAT(contentOf(scratch() / "log"), HasSubstr("has only 23 samples before its pulses"));
}

TEST_F(PeakTables, PulsesAtAnyTimeLeaveThePedestalWindow) {
    std::vector<std::vector<Waveform>> fills;
    for (std::size_t at = 10; at < 150; at += 4) {
        fills.push_back({trianglesAt({{at, 800}})});
    }
    EXPECT_EQ(process(writeNpy(fills)).at("pedestal_samples"), 100);
}

class NoisyRecordings : public Spectra {
protected:
    std::string writeWithNoise(double noise, std::size_t samples, const std::function<double(double)>& signalAt) {
        std::mt19937 random(2);
        std::vector<std::vector<Waveform>> fills(40, {Waveform(samples)});
        for (std::vector<Waveform>& fill : fills) {
            for (double t = 0; double& sample : fill[0]) {
                sample = std::round(std::normal_distribution(1000 + signalAt(t++), noise)(random));
            }
        }
        return writeNpy(fills);
    }

    static std::function<double(double)> bump(double height) {
        return [=](double t) { return height * std::exp(-std::pow((t - 200) / 4, 2)); };
    }
};

TEST_F(NoisyRecordings, ADefaultThresholdWithinTheNoiseIsRaised) {
    const nlohmann::json report = process(writeWithNoise(100, 400, bump(3000)));
    EXPECT_NEAR(report.at("peak_thresholds").at(0), 400, 40);
    EXPECT_NEAR(report.at("peaks"), 40, 2);
}

TEST_F(NoisyRecordings, ADefaultThresholdAboveThePulsesIsLowered) {
    const nlohmann::json report = process(writeWithNoise(2, 400, bump(-35)));
    EXPECT_EQ(report.at("polarity"), "negative");
    EXPECT_EQ(report.at("peaks"), 40);
}

TEST_F(NoisyRecordings, AThresholdThatIsGivenStays) {
    const nlohmann::json report = process(writeWithNoise(2, 400, bump(35)), {"calo.threshold=60"});
    EXPECT_FALSE(report.contains("peak_thresholds"));
    EXPECT_EQ(report.at("peaks"), 0);
}

TEST_F(NoisyRecordings, TheTrapezoidFindsThePreamplifiersDecay) {
    const auto step = [](double t) { return t >= 1000 ? 2000 * std::exp(-(t - 1000) / 1500) : 0; };
    const nlohmann::json report = process(writeWithNoise(10, 4000, step), {"peaks.filter=trapezoid"});
    EXPECT_NEAR(report.at("decay_samples").at(0), 1500, 5);
    const nlohmann::json heights = histogram({"1", "--x", "height"});
    EXPECT_EQ(heights.at("entries"), 40);
    EXPECT_NEAR(heights.at("mean"), 2000, 2);
    EXPECT_LT(heights.at("rms"), 1.5);
}

TEST_F(PeakTables, EachSharedRecordingGivesItsSpectrumWithoutSettings) {
    struct Known {
        const char* file;
        int entries;
        double mean;  // of the highest sample above each record's pedestal, by NumPy
    };
    for (const auto& [name, entries, mean] : {Known{"toward_sipm_single_wave0.dat", 293, 267.5375},
                                              {"toward_sipm_coinc_wave0.dat", 41, 63.5359},
                                              {"toward_hpge_wave0.dat", 8, 256.0175},
                                              {"pydrs4_test.dat", 1000, 2321.805},
                                              {"mule_three_channels_WD2.bin", 47, 5.62646}}) {
        const std::filesystem::path file = outsideData("waveforms") / name;
        SKIP_WITHOUT(file);
        const nlohmann::json heights = histogram({process(file, {}).at("file"), "--x", "height(0)"});
        EXPECT_EQ(heights.at("entries"), entries) << name;
        EXPECT_NEAR(heights.at("mean"), mean, 1e-4 * mean) << name;
    }
}

}  // namespace
}  // namespace beambench::test
