// A workload that no code outside its folder names is reached from the command line and from the window.

#include <gmock/gmock.h>

#include "support/cli.hpp"

#ifdef BEAMBENCH_HAVE_GUI
#include <QTest>

#include "gui/main_window.hpp"
#include "gui/plot.hpp"
#endif

namespace beambench::test {
namespace {

using ToyWorkload = Cli;

TEST_F(ToyWorkload, HasASpeedCommand) {
    const Outcome outcome = call({"speed", "toy", "--seconds", "0.01"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.json.at("backend"), "cpu");
    EXPECT_EQ(outcome.json.at("results_match"), true);
    EXPECT_TRUE(outcome.json.at("items_per_s").is_number());
}

TEST_F(ToyWorkload, GetsItsOwnOption) {
    EXPECT_EQ(call({"speed", "toy", "--seconds", "0.01", "--repeats", "7"}).json.at("repeats"), 7);
}

TEST_F(ToyWorkload, RefusesACountAboveItsLimit) {
    const Outcome outcome = call({"speed", "toy", "--repeats", "1001"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(errorOf(outcome), testing::HasSubstr("from 1 to 1000"));
}

TEST_F(ToyWorkload, FailsItsSpeedCommandWithAWrongResult) {
    const Outcome outcome = call({"speed", "toy", "--seconds", "0.01", "--terms", "3"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json.at("results_match"), false);
}

TEST_F(ToyWorkload, RefusesABackendThatItLacks) {
    const Outcome outcome = call({"speed", "toy", "--backend", "aie"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(errorOf(outcome), testing::HasSubstr("only on the backend cpu"));
}

TEST_F(ToyWorkload, HasItsSectionInTheSettings) {
    EXPECT_EQ(call({"settings"}).json.at("series").at("terms"), 1000);
}

TEST_F(ToyWorkload, RunsInAScenario) {
    const auto file =
        scratch().write("toy.toml", "workload = 'toy'\nset = { series.terms = 3 }\nexpect = { sum = 1.75 }\n");
    EXPECT_EQ(call({"regress", file}).json.at("passed"), 1);
    EXPECT_EQ(call({"regress", file, "--set", "series.terms=4"}).json.at("failed"), 1);
}

TEST_F(ToyWorkload, IsCheckedByDoctor) {
    EXPECT_EQ(call(withSettings({"doctor"})).json.at("series").at("found"), "1000 terms");
}

#ifdef BEAMBENCH_HAVE_GUI
TEST_F(ToyWorkload, ShowsInTheWindow) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    std::string name = "toys";
    std::array<char*, 2> argv{name.data(), nullptr};
    int argc = 1;
    const QApplication application(argc, argv.data());
    const auto bench = bench::makeLocalBench(bench::LiveFills::On);
    gui::MainWindow window(*bench, request(1));
    window.show();
    window.showView("Other workloads");

    const auto* tabs = window.findChild<QTabWidget*>("other_workloads");
    ASSERT_EQ(tabs->count(), 1);
    EXPECT_EQ(tabs->tabText(0), "toy");
    QTest::mouseClick(window.findChild<QPushButton*>("toy_cpu"), Qt::LeftButton);
    const auto* status = window.findChild<QLabel*>("toy_cpu_status");
    ASSERT_TRUE(QTest::qWaitFor([&] { return status->text().contains("a geometric series"); }, 120000));
    EXPECT_FALSE(window.findChild<QCustomPlot*>("toy_rates")->graph(0)->data()->isEmpty());
}
#endif

}  // namespace
}  // namespace beambench::test
