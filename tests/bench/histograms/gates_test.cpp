// Gates, and changes to the histograms of a run that is going on or has ended.

#include "support/spectra_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Gates : public Spectra {
protected:
    bench::Bench& startBench(bench::LiveFills liveFills) { return *(bench_ = bench::makeLocalBench(liveFills)); }

    void replayOnBench(const std::string& file, bench::LiveFills liveFills) {
        startBench(liveFills);
        bench::RunRequest start = request(std::nullopt, {"histogram.a.x=height(0)"});
        start.replay = file;
        ASSERT_TRUE(bench_->send(start));
        ASSERT_EQ(awaitEnd(*bench_).error, "");
    }

    /// Returns the reply's error.
    std::string define(const std::vector<std::string>& definitions) {
        EXPECT_TRUE(bench_->send(bench::Ask{"own", bench::DefineHistograms{definitions}}));
        ++asked_;
        EXPECT_TRUE(eventually([&] { return bench_->snapshot().replies.at("own")->number == asked_; }));
        return bench_->snapshot().replies.at("own")->error;
    }

    [[nodiscard]] std::vector<bench::Histogram> defined() const { return bench_->snapshot().histograms->defined; }

private:
    std::unique_ptr<bench::Bench> bench_;
    std::uint64_t asked_ = 0;
};

// The events' heights are (800, 100), (200, 300), (600, 500) and 1000 alone.
TEST_F(Gates, APolygonWithANotchHoldsOnlyWhatIsInsideIt) {
    process(writeFourEvents());
    const nlohmann::json gated =
        histogram({"1", "--x", "height(0)", "--gate",
                   "inside(height(0), height(1), -10, -10, 900, 0, 900, 900, 600, 200, 0, 900)"});
    EXPECT_EQ(gated.at("entries"), 2);
    EXPECT_EQ(gated.at("mean"), 500);
}

TEST_F(Gates, TooFewCornersAreRefused) {
    process(writeFourEvents());
    for (const char* gate : {"inside(1, 2, 0, 0, 5, 5)", "inside(1, 2, 0, 0, 5, 5, 5, 0, 7)"}) {
        EXPECT_THAT(refusal({"histogram", "1", "--x", "peaks", "--gate", gate}),
                    HasSubstr("wrong number of arguments"));
    }
}

TEST_F(Gates, AGateNeverChangesWhatAnEntryIs) {
    process(writeFourEvents());
    EXPECT_THAT(refusal({"histogram", "1", "--x", "height(0)", "--gate", "charge > 1"}),
                HasSubstr("belongs to a peak"));
}

TEST_F(Gates, AHistogramThatIsNotActiveIsLeftOut) {
    const nlohmann::json run =
        process(writeFourEvents(), {"histogram.a.x=peaks", "histogram.b.x=height(9)", "histogram.b.active=off"});
    EXPECT_EQ(histogram({run.at("file")}).at("histograms").size(), 1);
}

TEST_F(Gates, ALaterHistogramHasTheCountsOfTheFile) {
    replayOnBench(writeLines({400, 700}, 500), bench::LiveFills::On);
    ASSERT_EQ(define({"histogram.b.x=charge(0)", "histogram.b.cut=height(0) > 500"}), "");
    EXPECT_EQ(nlohmann::json(defined().at(1).counts),
              histogram({"1", "--x", "charge(0)", "--cut", "height(0) > 500"}).at("counts"));
    EXPECT_EQ(defined().at(1).note, "");
}

TEST_F(Gates, OneThatIsDefinedDuringARunMissesNoEvent) {
    bench::Bench& live = startBench(bench::LiveFills::On);
    ASSERT_TRUE(live.send(request(std::nullopt)));
    ASSERT_TRUE(eventually([&] { return live.snapshot().histograms != nullptr; }));
    for (std::uint32_t bins = 10; bins <= 40; ++bins) {
        ASSERT_EQ(define({"histogram.a.x=height", fmt::format("histogram.a.bins={},0,4000", bins)}), "");
        EXPECT_TRUE(live.send(bench::PickHistogram{"a"}) && live.send(bench::PickChannel{bins % 7, {1, 2}}));
    }
    ASSERT_TRUE(live.send(bench::StopRun{}));
    awaitEnd(live);
    EXPECT_EQ(nlohmann::json(defined().at(0).counts),
              histogram({"1", "--x", "height", "--bins", "40,0,4000"}).at("counts"));
}

TEST_F(Gates, AScanShowsTheHistogramsOfItsRuns) {
    bench::Bench& live = startBench(bench::LiveFills::On);
    const std::string scan =
        scratch().write("own.toml", "[[step]]\nname = 's'\nrun = { events = 5 }\nby_hand = { a = [1, 2] }\n");
    ASSERT_TRUE(live.send(bench::StartProcedure{request(1, {"histogram.a.x=peaks"}).setup, scan}));
    ASSERT_TRUE(eventually([&] { return !live.snapshot().procedureIsRunning(); }));
    EXPECT_EQ(live.snapshot().run.value_or(bench::RunStatus()).header.run, 3);
    EXPECT_EQ(defined().at(0).entries(), 5);
}

TEST_F(Gates, AnotherFitKeepsCountsThatCannotBeMadeAgain) {
    replayOnBench(writeLines({400}, 500), bench::LiveFills::Off);
    ASSERT_EQ(define({"histogram.a.x=height(0)", "histogram.a.fit=gauss", "histogram.b.x=peaks"}), "");
    EXPECT_EQ(defined().at(0).entries(), 500);
    EXPECT_NEAR(defined().at(0).fit.value_or(bench::HistogramFit()).values.at(0).value, 400, 3);
    EXPECT_EQ(defined().at(1).entries(), 0);
    EXPECT_THAT(defined().at(1).note, HasSubstr("from number 500 on"));
}

TEST_F(Gates, ARefusedChangeChangesNothing) {
    replayOnBench(writeFourEvents(), bench::LiveFills::On);
    EXPECT_THAT(define({"histogram.a.active=off", "histogram.b.x=energy"}), HasSubstr("fits no pulses"));
    ASSERT_EQ(defined().size(), 1);
    EXPECT_EQ(defined().at(0).entries(), 4);
}

}  // namespace
}  // namespace beambench::test
