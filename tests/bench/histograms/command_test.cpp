// `histogram`, and the same histograms in a live run.

#include "support/spectra_fixture.hpp"

namespace beambench::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using HistogramCommand = Spectra;

TEST_F(HistogramCommand, CountsEachEventsHighestPeak) {
    process(writeFourEvents());
    const json found = histogram({"1", "--x", "height(0)", "--bins", "3,300,900"});
    EXPECT_EQ(found.at("counts"), json({0, 1, 1}));
    EXPECT_EQ(found.at("underflow"), 1);
    EXPECT_EQ(found.at("overflow"), 1);
    EXPECT_EQ(found.at("entries"), 4);
    EXPECT_EQ(found.at("mean"), 650);
    EXPECT_NEAR(found.at("rms"), std::sqrt(87500), 1e-9);
    EXPECT_EQ(found.at("axis"), "height(0) (ADC counts)");
}

TEST_F(HistogramCommand, AnEventThatLacksAChannelMakesNoEntry) {
    process(writeFourEvents());
    EXPECT_EQ(histogram({"1", "--x", "time(1) - time(0)"}).at("entries"), 3);
    EXPECT_EQ(histogram({"1", "--x", "height(0)", "--cut", "height(0) > 700 || height(1) > 400"}).at("mean"), 700);
    EXPECT_EQ(histogram({"1", "--x", "height(0)", "--cut", "peaks(1) == 0"}).at("mean"), 1000);
}

TEST_F(HistogramCommand, CountsPeaksWithTheTablesColumns) {
    process(writeFourEvents());
    const json found = histogram(
        {"1", "--each", "peak", "--x", "fill", "--bins", "4,0,4", "--cut", "channel == 0 && charge > 1600"});
    EXPECT_EQ(found.at("counts"), json({2, 0, 1, 1}));
}

TEST_F(HistogramCommand, CountsInTwoDimensions) {
    process(writeFourEvents());
    const json found =
        histogram({"1", "--x", "height(0)", "--bins", "2,0,1000", "--y", "height(1)", "--y-bins", "3,0,600"});
    EXPECT_EQ(found.at("counts"), json({{0, 1, 0}, {1, 0, 1}}));
    EXPECT_EQ(found.at("y_mean"), 300);
}

TEST_F(HistogramCommand, KnowsChannelsByTheirLabels) {
    process(writeFourEvents(), {"channel.1.label=Veto 2"});
    for (const char* expression : {"height(\"veto 2\")", "HEIGHT( Veto 2 )", "height(1:1)"}) {
        EXPECT_EQ(histogram({"1", "--x", expression}).at("mean"), 300) << expression;
    }
    EXPECT_EQ(histogram({"1", "--x", "height(left)", "--set", "channel.0.label=left"}).at("mean"), 650);
    EXPECT_THAT(refusal({"histogram", "1", "--x", "1 + height(veto)"}),
                AllOf(HasSubstr("character 5"), HasSubstr("nearest is Veto 2")));
}

TEST_F(HistogramCommand, GivesEveryChannelsSpectraWithoutADefinition) {
    const json live = process(writeFourEvents());
    const json stored = histogram({"1"}).at("histograms");
    std::vector<std::string> names;
    for (const json& own : stored) {
        names.push_back(fmt::format("{} {}", own.at("name").get<std::string>(), own.at("entries").get<int>()));
        EXPECT_THAT(live.at("histograms"), testing::Contains(own));
    }
    EXPECT_THAT(names, ElementsAre("height_0 5", "height_1 3", "charge_0 5", "charge_1 3"));
}

TEST_F(HistogramCommand, AddsRunsUpButTakesEachOnce) {
    const std::string file = writeFourEvents();
    process(file);
    process(file);
    EXPECT_EQ(histogram({"1", "2", "1", "--x", "height"}).at("entries"), 16);
    process(file, {});
    EXPECT_THAT(refusal({"histogram", "1", "3", "--x", "charge"}), HasSubstr("cannot be added up"));
}

TEST_F(HistogramCommand, ValuesThatAreNoNumbersAreCountedApart) {
    process(writeFourEvents());
    const json found = histogram({"1", "--x", "sqrt(height(0) - 500) / (fill - 2)"});
    EXPECT_EQ(found.at("entries"), 2);
    EXPECT_EQ(found.at("undefined"), 2);
}

TEST_F(HistogramCommand, FitsAGaussian) {
    process(writeLines({700}, 2000));
    const json fit = histogram({"1", "--x", "height(0)", "--fit", "Gauss"}).at("fit");
    EXPECT_NEAR(fit.at("mean"), 700.5, 1);  // whole heights lie at the lower edges of their bins
    EXPECT_NEAR(fit.at("mean_err"), 12 / std::sqrt(2000), 0.03);
    EXPECT_NEAR(fit.at("sigma"), 12, 0.7);
    EXPECT_NEAR(fit.at("chi2").get<double>() / fit.at("ndf").get<double>(), 1, 0.6);
}

TEST_F(HistogramCommand, AFitThatFailsGivesNoNumbers) {
    process(writeFourEvents());
    const Outcome outcome = call({"histogram", "1", "--x", "height", "--fit", "gauss"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json.at("entries"), 8);
    EXPECT_EQ(outcome.json.at("fit"),
              json({{"shape", "gauss"}, {"converged", false}, {"error", errorOf(outcome)}}));
}

TEST_F(HistogramCommand, WritesEachKindOfFile) {
    process(writeLines({700}, 500), {"channel.0.label=<b>"});
    const auto written = [&](const std::string& name) {
        histogram(
            {"1", "--x", "height('<b>')", "--bins", "20,650,750", "--fit", "gauss", "--out", scratch() / name});
        return contentOf(scratch() / name);
    };
    for (const char* picture : {"h.svg", "h.html"}) {
        EXPECT_THAT(written(picture), AllOf(HasSubstr("(ADC counts)"), HasSubstr("entries 500"),
                                            HasSubstr("sigma 1"), Not(HasSubstr("<b>"))));
    }
    EXPECT_THAT(written("h.csv"), testing::StartsWith("low,high,counts,fit\n650,655,"));
    EXPECT_EQ(json::parse(written("h.json")).at("entries"), 500);
    EXPECT_THAT(written("h.h5"), AllOf(testing::StartsWith("\x89HDF"), HasSubstr("fit_sigma_err")));
    EXPECT_THAT(refusal({"histogram", "1", "--out", scratch() / "h.svg"}), HasSubstr("is not overwritten"));
    EXPECT_THAT(refusal({"histogram", "1", "--out", scratch() / "h.png"}), HasSubstr(".svg"));
}

TEST_F(HistogramCommand, ARunThatIsCutGivesWhatItHasAndFails) {
    const std::filesystem::path file = process(writeLines({700}, 500)).at("file").get<std::string>();
    std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
    const Outcome outcome = call({"histogram", file, "--x", "height"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json.at("truncated"), true);
    EXPECT_NEAR(outcome.json.at("entries"), 250, 20);
}

TEST_F(HistogramCommand, RefusesWhatIsPastItsLimits) {
    const std::string file = writeFourEvents();
    EXPECT_THAT(refusal({"histogram", file}), HasSubstr("beambench process"));
    process(file);
    EXPECT_THAT(refusal({"histogram", "1", "--x", "fill", "--bins", "65537"}), HasSubstr("1 to 65536"));
    EXPECT_THAT(refusal({"histogram", "1", "--x", "fill", "--bins", "10,5,5"}), HasSubstr("no usable range"));
    EXPECT_THAT(refusal({"histogram", "1", "--x", "fill", "--bins", "2000", "--y", "fill", "--y-bins", "2000"}),
                HasSubstr("1048576"));
    std::vector<std::string> many;
    for (int i = 0; i < 101; ++i) {
        many.push_back(fmt::format("histogram.h{}.x=fill", i));
    }
    EXPECT_THAT(errorOf(tryProcess(file, many)), HasSubstr("the limit is 100"));
}

class LiveAndStored : public Spectra {
protected:
    void expectSameCounts(const std::vector<std::string>& more) {
        std::vector<std::string> settings{"histogram.a.x=height(3)",
                                          "histogram.a.bins=50,0,2000",
                                          "histogram.b.x=charge",
                                          "histogram.b.cut=time_ns > 1000",
                                          "histogram.c.x=x",
                                          "histogram.c.y=energy",
                                          "histogram.d.x=total_charge",
                                          "beam.positrons_per_fill=60"};
        settings.insert(settings.end(), more.begin(), more.end());
        const json live = call(run({"--fills", "12"}, settings)).json;
        const json stored = histogram({live.at("file")}).at("histograms");
        ASSERT_EQ(stored.size(), 4);
        for (const json& own : stored) {
            EXPECT_GT(own.at("entries"), 5) << own.at("name");
            EXPECT_THAT(live.at("histograms"), testing::Contains(own)) << own.at("name");
        }
        const json given = histogram({live.at("file"), "--x", "charge", "--cut", "time_ns > 1000"});
        EXPECT_EQ(given.at("counts"), stored.at(1).at("counts"));
    }
};

TEST_F(LiveAndStored, GiveTheSameCounts) {
    expectSameCounts({});
}

TEST_F(LiveAndStored, GiveTheSameCountsForSeveralCrates) {
    expectSameCounts({"experiment.crates=3", "histogram.a.x=height(3:3) - height(1:3)"});
}

TEST_F(LiveAndStored, GiveTheSameCountsForEventsWithVeryManyPeaks) {
    expectSameCounts(
        {"experiment.crates=6", "crate.samples=200000", "beam.lifetime_us=200", "beam.positrons_per_fill=2500"});
    EXPECT_GT(histogram({"1", "--x", "height"}).at("entries"), 12 * 10'000);
}

TEST_F(LiveAndStored, BothLeaveDamagedFillsOut) {
    expectSameCounts({"emulator.faults=bad_crc@3"});
    EXPECT_EQ(histogram({"1", "--x", "fill"}).at("fills_left_out"), 1);
}

TEST_F(LiveAndStored, ABadDefinitionIsRefusedBeforeTheRunStarts) {
    EXPECT_THAT(refusal(run({"--fills", "1"}, {"histogram.a.x=2 * hieght(3)"})),
                AllOf(HasSubstr("histogram.a.x"), HasSubstr("character 5"), HasSubstr("nearest is height")));
    EXPECT_THAT(refusal(run({"--fills", "1"}, {"histogram.a.x=height(7)"})),
                HasSubstr("no channel 7; the nearest is 6"));
    EXPECT_THAT(refusal(run({"--fills", "1"}, {"histogram.a.x=energy", "pulses.fit=off"})),
                HasSubstr("fits no pulses"));
    EXPECT_THAT(refusal(run({"--fills", "1"}, {"histogram.a.cut=fill > 1"})),
                HasSubstr("histogram.a.x is missing"));
    EXPECT_EQ(count("SELECT count(*) FROM runs"), 0);
}

class StampedHits : public Spectra {
protected:
    static std::string hit(U16 channel, U64 ns, double height) {
        std::string bytes = compassHit(0, channel, trianglesAt({{150, height}}));
        return bytes.replace(4, 8, raw(U64{ns * 1000}));
    }

    /// Each channel's hits in one piece. Of 30 pairs, every third has its second hit 500 ns late and not 24 ns.
    static std::string hitsOf(U16 channel) {
        std::string bytes;
        for (U64 pair = 0; pair < 30; ++pair) {
            bytes += hit(channel, (pair * 10000) + (channel == 0 ? 0 : (pair % 3 == 0 ? 500 : 24)),
                         300 + (400 * channel));
        }
        return bytes;
    }

    std::string writeHits(const std::string& name, const std::string& hits) {
        return scratch().write(name, raw(U16{0xCAED}) + hits);
    }
};

TEST_F(StampedHits, AreGroupedByTheWindow) {
    const json live = process(writeHits("both.BIN", hitsOf(0) + hitsOf(1)),
                              {"calo.sample_ns=2", "histogram.tof.x=time(1) - time(0)"});
    const json stored = histogram({"1"}).at("histograms").at(0);
    EXPECT_EQ(stored.at("entries"), 20);
    EXPECT_EQ(stored.at("mean"), 24);
    EXPECT_THAT(live.at("histograms"), testing::Contains(stored));
    EXPECT_EQ(histogram({"1", "--x", "stamp(1)", "--cut", "peaks == 2", "--set", "peaks.coincidence_ns=600"})
                  .at("entries"),
              30);
    EXPECT_EQ(histogram({"1", "--x", "height"}).at("entries"), 60);
}

TEST_F(StampedHits, OfSeveralFilesCanBeTakenTogether) {
    process(writeHits("ch0.BIN", hitsOf(0)));
    process(writeHits("ch1.BIN", hitsOf(1)));
    const json found = histogram({"1", "2", "--together", "--x", "height(1) - height('board 0 channel 0')"});
    EXPECT_EQ(found.at("entries"), 20);
    EXPECT_EQ(found.at("mean"), 400);
    process(writeFourEvents());
    EXPECT_THAT(refusal({"histogram", "1", "3", "--together"}), HasSubstr("no time stamp"));
}

}  // namespace
}  // namespace beambench::test
