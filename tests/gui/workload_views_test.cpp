// The views of the live engines, and of the pile-up network.

#include "support/lhe.hpp"
#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

TEST_F(Window, EnginesRunSideBySideWithTheModelledOneMarked) {
    open(request(1));
    look("Matrix elements");
    for (const char* button : {"me_cpu", "me_cuda", "me_aie"}) {
        click(button);
    }
    ASSERT_TRUE(waitFor([&] { return !plotted("me_rates").isEmpty() && !plotted("me_rates", 2).isEmpty(); }));
    EXPECT_THAT(label("me_cpu_status"), HasSubstr("measured"));
    EXPECT_THAT(label("me_cuda_status"),
                testing::AnyOf(HasSubstr("backend cuda: "), HasSubstr("measured"), "starting"));
    EXPECT_THAT(label("me_aie_status"), HasSubstr("MODELLED: 1.12e+06"));
    const auto mode = [&](int line) {
        return std::max_element(plotted("me_errors", line).constBegin(), plotted("me_errors", line).constEnd(),
                                [](auto a, auto b) { return a.value < b.value; })
            ->key;
    };
    EXPECT_LT(mode(0), -14);
    EXPECT_NEAR(mode(2), -7, 1);
    QCPColorMapData& tiles = *dynamic_cast<QCPColorMap&>(*plot("tiles").plottable(0)).data();
    EXPECT_GT(tiles.cell(4, 0), 98);
    EXPECT_GT(tiles.cell(45, 7), 98);
    EXPECT_LT(tiles.cell(1, 0), 30);
    click("me_cpu");
    EXPECT_TRUE(waitFor([&] { return !snapshot().engines.front().running; }));
    EXPECT_TRUE(snapshot().engines.back().running);
}

TEST_F(Window, ShowsTheNetworksAtWork) {
    open(request(4));
    look("Inference");
    click("infer_cpu");
    runToEnd();
    ASSERT_TRUE(shows("model", "the built-in model"));
    const bench::RunStatus run = snapshot().run.value_or(bench::RunStatus{});
    const std::uint64_t lowest = run.monitoring.histogram("pileup_score").counts.at(0);
    EXPECT_EQ(plotted("scores").at(0)->value, lowest);
    EXPECT_GT(lowest, run.count("islands_scored") / 2);
    ASSERT_TRUE(waitFor([&] { return !plotted("infer_rates").isEmpty(); }));
    EXPECT_THAT(label("infer_cpu_status"), HasSubstr("246-128-128-7 in f32"));
    EXPECT_NEAR(std::max_element(plotted("infer_errors").constBegin(), plotted("infer_errors").constEnd(),
                                 [](auto a, auto b) { return a.value < b.value; })
                    ->key,
                -7, 1);
}

TEST_F(Window, ShowsALiveVertexersResults) {
    open(request(4));
    look("Vertices");
    click("vertex_cpu");
    ASSERT_TRUE(shows("vertex_score", "On cpu"));
    const QCPGraphDataContainer& truth = plotted("event_display");
    const QCPGraphDataContainer& found = plotted("event_display", 1);
    ASSERT_GE(found.size(), 2);
    for (const QCPGraphData& vertex : std::span(found.constBegin(), found.constEnd())) {
        EXPECT_TRUE(std::any_of(truth.constBegin(), truth.constEnd(),
                                [&](const QCPGraphData& own) { return std::abs(own.key - vertex.key) < 0.3; }));
    }
    const QCPGraphDataContainer& residuals = plotted("vertex_residuals");
    EXPECT_NEAR(std::max_element(residuals.constBegin(), residuals.constEnd(),
                                 [](auto a, auto b) { return a.value < b.value; })
                    ->key,
                0, 2.1);
    EXPECT_TRUE(waitFor([&] { return !plotted("vertex_rates").isEmpty(); }));
}

TEST_F(Window, ADroppedFileOfEventsGivesTheCommandsMatrixElements) {
    const std::string events = scratch().write("events.lhe", mixedLhe());
    open(request(1));
    window().openFile(events.c_str());
    EXPECT_TRUE(part<QPushButton>("me_compute").isVisible());
    click("me_compute");
    ASSERT_TRUE(shows("me_files_message", "events_me.csv"));
    call({"me", events, "--out", scratch() / "by_command.csv"});
    EXPECT_GT(linesOf(scratch() / "events_me.csv").size(), 1);
    EXPECT_EQ(contentOf(scratch() / "events_me.csv"), contentOf(scratch() / "by_command.csv"));
    click("me_compute");
    EXPECT_TRUE(shows("me_files_message", "exists"));
}

TEST_F(Window, TheUsersTracksAndModelAreComputed) {
    call({"time-frame", "--frame", "pp", "--out", scratch() / "frame"});
    call({"study", "tpc", "--clusters", "50", "--out", scratch() / "tpc"});
    open(request(1));
    look("Your files");
    part<QLineEdit>("vertex_input_1").setText((scratch() / "frame/lines.csv").c_str());
    part<QLineEdit>("infer_input_1").setText(inSource("resources/models/tpc.onnx").c_str());
    part<QLineEdit>("infer_input_2").setText((scratch() / "tpc/features.npy").c_str());
    part<QLineEdit>("infer_out").setText((scratch() / "y.npy").c_str());
    for (const char* name : {"vertex_compute", "infer_compute"}) {
        part<QPushButton>(name).click();
    }
    ASSERT_TRUE(shows("vertex_files_message", "lines_vertex.csv"));
    ASSERT_TRUE(shows("infer_files_message", "y.npy"));
    EXPECT_GT(linesOf(scratch() / "frame/lines_vertex.csv").size(), 10);
    EXPECT_FALSE(part<QTableWidget>("infer_files_report").findItems("50", Qt::MatchExactly).isEmpty());
}

TEST_F(Window, TheTaggersRateReachesBackBeforeTheWindowWasOpened) {
    const bench::RunHistory history{{1, 2}, {{"seconds", {1, 2}}, {"islands_scored", {30, 80}}}};
    canned().show(
        {.run = bench::RunStatus{.seconds = 2}, .history = std::make_shared<bench::RunHistory>(history)});
    openCanned();
    look("Inference");
    ASSERT_EQ(plotted("tag_rate").size(), 2);
    EXPECT_EQ(plotted("tag_rate").at(1)->value, 40);
}

}  // namespace
}  // namespace beambench::test
