// The views of a run's data.

#include <QListWidget>

#include "bench/control/masks.hpp"
#include "gui/channel_map.hpp"
#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

TEST_F(Window, PlotsWhatARunStores) {
    open(request(std::nullopt));
    click("start");
    EXPECT_FALSE(part<QPushButton>("start").isEnabled());
    ASSERT_TRUE(waitFor([&] { return !plotted("qsum").isEmpty(); }));
    look("Throughput");
    ASSERT_TRUE(waitFor([&] { return plotted("throughput").size() > 1; }));
    EXPECT_GT(std::prev(plotted("latency", 2).constEnd())->value, 0);
    look("Calorimeter");
    EXPECT_EQ(label("state"), "running");
    EXPECT_THAT(label("source"), HasSubstr("EMULATED crate"));
    click("stop");
    ASSERT_TRUE(waitFor([&] { return label("state") == "idle"; }));
    EXPECT_EQ(label("problem"), "");

    const bench::Snapshot end = snapshot();
    const StoredFill fill = storedFills(end.run.value_or(bench::RunStatus{}).files.at(0)).at(end.live->fill);
    EXPECT_EQ(plottedQSum(), fill.qSum);
    EXPECT_DOUBLE_EQ(plotted("qsum").at(25)->key, 1);  // 25 bins of 40 ns
    EXPECT_EQ(plotted("islands").size(), fill.islands);
    look("Pulses");
    EXPECT_GE(plotted("traces").size(), 25);
    ASSERT_GT(plotted("true_islands").size(), 1);
    // Which fills the window has seen depends on the timing, and in some many true islands are too small to be
    // found.
    const QCPGraphData& fullest = *std::prev(plotted("true_islands").constEnd());
    EXPECT_NEAR(fullest.key, fullest.value, 0.4 * fullest.value);
}

TEST_F(Window, TheIslandBrowserHasTheTruthWhereTheFitPeaks) {
    open(request(3));
    runToEnd();
    look("Pulses");
    const auto highest = [&](int line) {
        return *std::max_element(plotted("browser", line).constBegin(), plotted("browser", line).constEnd(),
                                 [](auto a, auto b) { return std::fmax(a.value, 0) < std::fmax(b.value, 0); });
    };
    ASSERT_FALSE(plotted("browser", 2).isEmpty());
    EXPECT_NEAR(highest(2).key, highest(1).key, 0.5);
    EXPECT_NEAR(highest(2).value, highest(1).value, 10);
}

TEST_F(Window, ThePickedChannelZoomsToSingleSamples) {
    open(request(3));
    runToEnd();
    auto& map = dynamic_cast<gui::ChannelMap&>(part<QWidget>("map"));
    QTest::mouseClick(&map, Qt::LeftButton, {}, map.cellOf(4).center().toPoint());

    window().openFile(simulate("fills.amc13", 24).c_str());
    click("file_replay");
    ASSERT_TRUE(
        waitFor([&] { return label("state") == "idle" && label("source").starts_with("replay of fills"); }));
    EXPECT_THAT(label("counts"), HasSubstr("24 fills written, 0 lost"));
    look("Calorimeter");

    const bench::Snapshot end = snapshot();
    const bench::LiveFill::Picked& picked = end.live->picked;

    ASSERT_EQ(picked.channel, 4);
    const auto peak = std::ranges::max_element(picked.samples);
    const double us = static_cast<double>(peak - picked.samples.begin()) * 1.25e-3;
    bool found = false;
    EXPECT_EQ(plot("trace").graph(0)->getValueRange(found).upper, *peak - picked.pedestal);
    plot("trace").xAxis->setRange(us - 0.0101, us + 0.0101);
    EXPECT_DOUBLE_EQ(plotted("trace").at(9)->key, us);
    EXPECT_EQ(plotted("trace").at(10)->value, *std::next(peak) - picked.pedestal);
    EXPECT_NEAR(plotted("trace", 3).findBegin(us)->value, *peak - picked.pedestal,
                0.15 * (*peak - picked.pedestal));
}

TEST_F(Window, AChannelWithoutIslandsSaysSo) {
    open(request(1, {"calo.threshold=4000"}));
    runToEnd();
    look("Pulses");
    EXPECT_EQ(part<QSpinBox>("island").text(), "The picked channel has no island");
}

TEST_F(Window, AMaskBelongsToTheBench) {
    attach(request(3));
    runToEnd();
    auto& map = dynamic_cast<gui::ChannelMap&>(part<QWidget>("map"));
    QTest::mouseClick(&map, Qt::RightButton, {}, map.cellOf(2).center().toPoint());
    ASSERT_TRUE(waitFor([&] { return map.isMasked(2); }));
    EXPECT_EQ(take(request(1)).channels.at(2).health, bench::ChannelHealth::Masked);

    db::Database database(scratch() / "bench.sqlite");
    bench::setMasks(smallSettings(), std::array{5U}, true, database);
    EXPECT_TRUE(waitFor([&] { return map.isMasked(5); }));
}

TEST_F(Window, ThePrecessionViewShowsTheFit) {
    open(request(30, {"crate.channels=18", "crate.samples=240000", "beam.lifetime_us=64.44",
                      "beam.positrons_per_fill=1500", "beam.injection_sample=8000", "beam.r_ppm=20000"}));
    runToEnd();
    look("Precession");
    const precession::Fit fit = snapshot().wiggle->fit.value_or(precession::Fit{});
    EXPECT_NEAR(fit.rPpm.value, 20000, 4 * fit.rPpm.error);
    EXPECT_EQ(plotted("wiggle", 1).size(), fit.residuals.size());
}

TEST_F(Window, TheSpectrumOfFrontPanelTriggersPeaksAtTheBeamsEnergy) {
    open(request(200, {"trigger.source=front_panel", "crate.channels=54", "beam.test_beam_mev=2000"}));
    runToEnd();
    look("Pulses");
    const QCPGraphDataContainer& energies = plotted("energies");
    ASSERT_FALSE(energies.isEmpty());
    const auto peak = std::max_element(energies.constBegin(), energies.constEnd(),
                                       [](auto a, auto b) { return a.value < b.value; });
    EXPECT_GT(peak->value, 5);
    EXPECT_NEAR(peak->key, 2000, 300);
}

TEST_F(Window, ShowsTheCrateThatIsPickedFromTheList) {
    open(request(std::nullopt, {"experiment.crates=3"}));
    look("Experiment");
    click("start");
    ASSERT_TRUE(shows("experiment", "3 crates; 0 fills are incomplete. The other views show crate 1"));
    auto& crates = part<QTableWidget>("crates");
    ASSERT_TRUE(waitFor([&] { return crates.item(2, 2)->text().toInt() > 0; }));
    crates.selectRow(2);
    EXPECT_TRUE(shows("experiment", "show crate 3"));
}

TEST_F(Window, PulsesAreShownInTheirChannelsOwnUnit) {
    const bench::LiveFill fill{.sampleNs = 1,
                               .islands = {{0, 4, 100}},
                               .traces = {{0, {0, 0, 100, 0}}},
                               .picked = {.samples = {0, 0, 100, 0}, .threshold = 10},
                               .truth = bench::LiveFill::Truth{.pulses = {{2, 100}}}};
    canned().show({.run = bench::RunStatus{.header = {.samples = 4, .channels = {{.step = 0.5, .unit = "mV"}}}},
                   .live = std::make_shared<bench::LiveFill>(fill)});
    openCanned();
    look("Waveforms");
    look("Pulses");
    for (const char* name : {"waveforms", "browser", "persistence", "traces"}) {
        EXPECT_EQ(plot(name).yAxis->label(), "mV") << name;
    }
    ASSERT_EQ(plotted("browser", 2).size(), 1);
    EXPECT_EQ(plotted("browser", 2).at(0)->value, 50);
}

TEST_F(Window, TheHistogramsViewShowsAFitAndASecondAxis) {
    openCanned();
    window().showView("Histograms");
    const bench::HistogramFit fit{
        .shape = "gauss", .values = {{"mean", 1.5, 0.25, "mV"}}, .firstBin = 1, .expected = {3.5}};
    const bench::RunHistograms all{
        .defined = {{.name = "line", .axis = "height (mV)", .high = 3, .counts = {1, 4, 2}, .fit = fit}},
        .spectra = {
            {.name = "map", .high = 2, .counts = {1, 2, 3, 4}, .y = {{.axis = "tail", .high = 1, .bins = 2}}}}};
    canned().show({.run = bench::RunStatus{}, .histograms = std::make_shared<const bench::RunHistograms>(all)});
    ASSERT_TRUE(waitFor([&] { return plotted("histogram").size() == 3; }));
    EXPECT_EQ(plotted("histogram", 1).at(0)->key, 1.5);
    EXPECT_TRUE(part<QLabel>("histogram_summary").text().contains("mean 1.50 ± 0.25 mV"));
    part<QListWidget>("histogram_names").setCurrentRow(1);
    EXPECT_TRUE(plot("histogram_map").isVisible());
    EXPECT_EQ(plot("histogram_map").yAxis->label(), "tail");
}

TEST_F(Window, TheHistogramsViewOffersOnlyThePresentRunsHistograms) {
    openCanned();
    window().showView("Histograms");
    for (const char* name : {"first", "second"}) {
        const bench::Histogram histogram{.name = name, .high = 2, .counts = {3, 4}};
        canned().show({.run = bench::RunStatus{.monitoring = {.histograms = {histogram}}}});
        ASSERT_TRUE(waitFor(
            [&] { return !part<QListWidget>("histogram_names").findItems(name, Qt::MatchExactly).isEmpty(); }));
        EXPECT_EQ(part<QListWidget>("histogram_names").count(), 1);
        EXPECT_EQ(plotted("histogram").size(), 2);
    }
}

}  // namespace
}  // namespace beambench::test
