#include <gmock/gmock.h>

#include "support/cli.hpp"

#ifdef BEAMBENCH_HAVE_GUI
#include <QTest>

#include "gui/main_window.hpp"
#include "gui/plot.hpp"
#endif

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ToyDigitizer : public Cli {
protected:
    Outcome takeFive(std::vector<std::string> settings = {}) {
        settings.insert(settings.begin(), {"digitizer.kind=toy", "record.raw_prescale=1"});
        return call(run({"--fills", "5"}, settings));
    }

    std::string exported(const std::string& file, const std::string& name) {
        const std::filesystem::path csv = scratch() / "table.csv";
        const Outcome outcome = call({"export", file, "--table", name, "--out", csv, "--force"});
        return outcome.status == 0 ? contentOf(csv) : "failed: " + errorOf(outcome);
    }
};

TEST_F(ToyDigitizer, TakesARunFromTheCommandLine) {
    const Outcome taken = takeFive();
    ASSERT_EQ(taken.status, 0) << errorOf(taken);
    EXPECT_EQ(taken.json["fills_written"], 5);
    EXPECT_EQ(taken.json["islands"], 5);
    EXPECT_EQ(taken.json["emulated"], true);
}

TEST_F(ToyDigitizer, HasSettingsOfItsOwn) {
    EXPECT_EQ(takeFive({"toy_adc.pulse_mv=50"}).json["islands"], 0) << "the threshold is 60 mV";
}

TEST_F(ToyDigitizer, EachChannelsThresholdFollowsItsOwnStep) {
    // The coarse channel's pulse has 200 counts. With the others' step, 90 mV would be 360 counts.
    EXPECT_EQ(takeFive({"calo.masked_channels=0,1", "calo.threshold=90"}).json["islands"], 5);
}

TEST_F(ToyDigitizer, ItsRunDescribesEachChannel) {
    ASSERT_EQ(takeFive({"channel.1.label=trigger"}).status, 0);
    const db::RunHeader header = db::RunReader(firstFile()).header().value_or(db::RunHeader());
    EXPECT_THAT(header.channels, ElementsAre(db::ChannelDescription{"left", 0.25, 0, "mV", 4},
                                             db::ChannelDescription{"trigger", 0.25, 0, "mV", 4},
                                             db::ChannelDescription{"", 0.5, 0, "mV", 4}));
}

TEST_F(ToyDigitizer, ItsRunIsExportedAsHdf5) {
    ASSERT_EQ(takeFive().status, 0);
    const Outcome outcome = call({"export", firstFile(), "--out", scratch() / "run.h5"});
    EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
    EXPECT_THAT(contentOf(scratch() / "run.h5"), HasSubstr("maxima"));
}

TEST_F(ToyDigitizer, ItsRunGivesTheSameTablesWhenItIsProcessedAgain) {
    ASSERT_EQ(takeFive().status, 0);
    const Outcome again = call({"process", firstFile(), "--out", scratch() / "again"});
    ASSERT_EQ(again.status, 0) << errorOf(again);
    EXPECT_THAT(exported(firstFile(), "islands"), HasSubstr("\n4,1,192,25\n"));
    for (const char* name : {"islands", "pedestals", "qsum", "maxima", "raw", "channels"}) {
        EXPECT_EQ(exported(again.json["file"], name), exported(firstFile(), name)) << name;
    }
}

TEST_F(ToyDigitizer, ANewProcessorsTableIsExportedByName) {
    ASSERT_EQ(takeFive().status, 0);
    EXPECT_THAT(exported(firstFile(), "maxima"),
                testing::StartsWith("fill,crate,channel,highest\n0,1,0,1400\n0,1,1,1400\n0,1,2,1200\n"));
}

TEST_F(ToyDigitizer, ANewProcessorsCounterIsInTheReport) {
    EXPECT_EQ(takeFive().json["toy_maxima"], 15);
}

TEST_F(ToyDigitizer, AProcedureMeasuresItsPedestalsInItsOwnUnit) {
    const auto file = scratch().write("quiet.toml", R"(
[[step]]
name = "quiet"
measure = "baseline"
limits = [
    { quantity = "pedestal", min = 249.975, max = 250.025, cause = "pedestal" },
    { quantity = "noise", min = 0.225, max = 0.275, cause = "noisy" },
]
)");
    const Outcome outcome = call(procedure({file}, {"digitizer.kind=toy", "procedure.triggers=20"}));
    // The last channel has the same counts, and twice the step.
    ASSERT_EQ(outcome.json["failures"].size(), 1U) << outcome.json;
    EXPECT_EQ(outcome.json["failures"][0]["channel"], 2);
    EXPECT_THAT(outcome.json["failures"][0]["detail"].dump(), HasSubstr("pedestal is 500"));
}

TEST_F(ToyDigitizer, AStepThatNeedsOffsetDacsIsNotTested) {
    const auto file = scratch().write("trim.toml", "[[step]]\nname = \"trim\"\nmeasure = \"trim\"\n");
    EXPECT_EQ(call(procedure({file}, {"digitizer.kind=toy"})).json["verdict"], "incomplete");
}

TEST_F(ToyDigitizer, AProcedureRefusesAChannelThatItLacks) {
    EXPECT_THAT(errorOf(call(procedure({"link", "--channels", "1,5"}, {"digitizer.kind=toy"}))),
                HasSubstr("0 to 2"));
}

TEST_F(ToyDigitizer, SeveralInOneRunAreRefused) {
    EXPECT_THAT(errorOf(takeFive({"experiment.crates=2"})), HasSubstr("cannot share a timing system"));
}

TEST_F(ToyDigitizer, AnUnknownKindIsRefusedWithTheKnownOnes) {
    const Outcome outcome = takeFive({"digitizer.kind=oscillograph"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(errorOf(outcome), HasSubstr("utca"));
}

TEST_F(ToyDigitizer, ShowsInTheWindow) {
#ifdef BEAMBENCH_HAVE_GUI
    qputenv("QT_QPA_PLATFORM", "offscreen");
    std::string name = "test";
    std::array<char*, 2> argv{name.data(), nullptr};
    int argc = 1;
    const QApplication application(argc, argv.data());
    const auto local = bench::makeLocalBench(bench::LiveFills::On);
    const bench::RunRequest start = request(5, {"digitizer.kind=toy"});
    gui::MainWindow window(*local, start);
    window.show();
    window.showView("Calorimeter");
    ASSERT_TRUE(local->send(start));

    const QCustomPlot& trace = *window.findChild<QCustomPlot*>("trace");
    ASSERT_TRUE(QTest::qWaitFor([&] { return !trace.graph(0)->data()->isEmpty(); }, 120000));
    const QCPGraphDataContainer& points = *trace.graph(0)->data();
    const QCPGraphData& top =
        *std::ranges::max_element(points.constBegin(), points.constEnd(), {}, &QCPGraphData::value);
    EXPECT_NEAR(top.key, 0.8, 1e-9) << "µs, at sample 200";
    EXPECT_NEAR(top.value, 100, 1e-9) << "mV";
    EXPECT_EQ(dynamic_cast<QCPTextElement&>(*trace.plotLayout()->element(0, 0)).text(), "Channel 0 (left)");
#else
    GTEST_SKIP() << "this build has no Qt";
#endif
}

}  // namespace
}  // namespace beambench::test
