// The workspaces: what each shows, their layout, and those for looking and for the night shift.

#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

TEST_F(Window, OnlyTheViewsThatApplyAreShown) {
    const auto isOffered = [&](const char* title) { return !part<QDockWidget>(title).isHidden(); };
    openFresh(plainRequest(), bench());
    EXPECT_TRUE(isOffered("Precession") && isOffered("Crate") && !isOffered("Hits") && !isOffered("Experiment"));
    ASSERT_TRUE(waitFor([&] { return window().findChild<QPushButton*>("source_rigol") != nullptr; }));
    click("source_rigol");
    ASSERT_TRUE(shows("counts", "events written"));
    for (const char* title : {"Precession", "Crate", "Calorimeter", "Pulses"}) {
        EXPECT_FALSE(isOffered(title)) << title;
    }
    EXPECT_EQ(part<QSpinBox>("run_length").value(), 600);
}

TEST_F(Window, ATrackerShowsItsHits) {
    open(request(20, {"tracker.crates=1", "tracker.stations=1", "tracker.logic_boards=2"}));
    runToEnd();
    EXPECT_TRUE(part<QDockWidget>("Waveforms").isHidden());
    look("Hits");
    EXPECT_EQ(plotted("occupancy").size(), 128);
    EXPECT_EQ(plot("hit_spectrum").xAxis->label(), "drift_ns (ns)");

    window().openFile(firstFile().c_str());
    look("Histograms");
    EXPECT_TRUE(shows("file_message", "no waveforms"));
    EXPECT_TRUE(waitFor([&] { return plotted("histogram").size() == 128; }));
}

TEST_F(Window, EveryControlHasAToolTip) {
    open(request(1));
    for (const QString& title : window().viewTitles()) {
        window().showView(title);
        QTest::qWait(30);
    }
    int controls = 0;
    for (const QWidget* each : window().findChildren<QWidget*>()) {
        const bool isControl =
            std::ranges::any_of(std::array{"QPushButton", "QCheckBox", "QComboBox", "QLineEdit",
                                           "QAbstractSpinBox", "QAbstractItemView", "QCustomPlot"},
                                [&](const char* kind) { return each->inherits(kind); });
        if (isControl && !each->objectName().isEmpty() && !each->objectName().startsWith("qt_")) {
            EXPECT_FALSE(each->toolTip().isEmpty()) << each->objectName().toStdString();
            EXPECT_NE(each->focusPolicy() & Qt::TabFocus, 0) << each->objectName().toStdString();
            ++controls;
        }
    }
    EXPECT_GT(controls, 150);
}

TEST_F(Window, EveryViewFitsASmallScreen) {
    open(request(1));
    runToEnd();
    for (const QString& title : window().viewTitles()) {
        window().showView(title);
        QTest::qWait(30);
        EXPECT_EQ(window().minimumSizeHint().boundedTo({1300, 700}), window().minimumSizeHint())
            << title.toStdString();
    }
}

TEST_F(Window, ALayoutComesBackWithItsSetUp) {
    open(request(1, {"calo.threshold=77"}));
    part<QDockWidget>("Night shift").setFloating(true);
    look("Counters");
    window().saveSetUp((scratch() / "own.toml").c_str());

    const auto other = bench::makeLocalBench(bench::LiveFills::On);
    openFresh(plainRequest(), *other);
    EXPECT_FALSE(part<QDockWidget>("Night shift").isFloating());
    window().openFile((scratch() / "own.toml").c_str());
    EXPECT_TRUE(waitFor([&] { return !part<QWidget>("counters").visibleRegion().isEmpty(); }));
    EXPECT_TRUE(part<QDockWidget>("Night shift").isFloating());
    look("Settings");
    EXPECT_EQ(part<QLineEdit>("calo.threshold").text(), "77");
    openCanned();
}

TEST_F(Window, OneButtonSetsTheThresholdFromTheSignal) {
    const std::string file = writeNpy({20, {trianglesAt({{150, 30}}, -1), trianglesAt({{150, 30}})}});
    open(plainRequest());
    look("Waveforms");
    window().openFile(file.c_str());
    ASSERT_TRUE(waitFor([&] { return !plotted("waveforms").isEmpty(); }));
    click("tune");
    ASSERT_TRUE(shows("signal_message", "from 20 events"));
    EXPECT_TRUE(waitFor([&] { return part<QDoubleSpinBox>("threshold").value() == -3; }));

    part<QListWidget>("channels").item(1)->setCheckState(Qt::Checked);
    ASSERT_TRUE(waitFor([&] { return !plotted("waveforms", 1).isEmpty(); }));
    EXPECT_EQ(plotted("waveforms", 0).at(150)->value, 970);
    EXPECT_EQ(plotted("waveforms", 1).at(150)->value, 1030);
}

TEST_F(Window, AThresholdStaysWithTheSourceThatItWasSetFor) {
    const std::string file = writeFourEvents();
    open(request(1));
    look("Waveforms");
    auto& threshold = part<QDoubleSpinBox>("threshold");
    window().openFile(file.c_str());
    ASSERT_TRUE(waitFor([&] { return threshold.value() == 60; }));
    threshold.setValue(-3);
    click("file_close");
    runToEnd();
    EXPECT_EQ(snapshot().live->picked.threshold, 60);
    ASSERT_TRUE(waitFor([&] { return threshold.value() == 60; }));
    window().openFile(file.c_str());
    EXPECT_TRUE(waitFor([&] { return threshold.value() == -3; }));
}

TEST_F(Window, TheTableChangesManyChannelsAtOnce) {
    open(request(1));
    runToEnd();
    look("Channels");
    auto& table = part<QTableWidget>("channel_table");
    table.setRangeSelected({2, 0, 4, 0}, true);
    table.item(2, 0)->setText("<b>\"bar\" #");
    table.item(0, 2)->setText("high");
    EXPECT_THAT(label("channels_message"), HasSubstr("must be a number"));
    ASSERT_TRUE(waitFor([&] { return table.item(0, 2)->text().isEmpty(); }));
    click("start");
    ASSERT_TRUE(shows("counts", "run 2"));
    const bench::RunStatus run = snapshot().run.value_or(bench::RunStatus());
    EXPECT_EQ(run.header.channels.at(4).label, "<b>\"bar\" 4");
    EXPECT_EQ(run.header.channels.at(5).label, "");
}

TEST_F(Window, TheNightShiftSaysWhetherTheDataAreGood) {
    bench::Snapshot now{.state = bench::State::Running,
                        .run = bench::RunStatus{.seconds = 100,
                                                .fills = {.written = 1200},
                                                .storedBytes = 1'000'000'000,
                                                .source = {.deadFraction = 0.015},
                                                .diskBytes = 200'000'000'000}};
    canned().show(now);
    openCanned();
    look("Night shift");
    ASSERT_TRUE(shows("night_verdict", "TAKING GOOD DATA"));
    EXPECT_EQ(label("night_rate") + ", " + label("night_dead") + ", " + label("night_disk"), "12.0, 1.5 %, 5 h");
    part<QAction>("freeze").setChecked(true);
    now.alarms = {{.name = "bias_trip"}};
    canned().show(now);
    EXPECT_TRUE(shows("night_verdict", "ALARM: BIAS TRIP"));
    canned().show({.run = now.run});
    EXPECT_TRUE(shows("night_verdict", "NOT TAKING DATA"));
}

TEST_F(Window, AClickLeadsFromTheNightShiftToACrate) {
    open(request(std::nullopt, {"experiment.crates=3"}));
    look("Night shift");
    click("start");
    ASSERT_TRUE(waitFor([&] { return window().findChild<QPushButton*>("night_crate_3") != nullptr; }));
    click("night_crate_3");
    EXPECT_TRUE(shows("source", "showing 3"));
    EXPECT_FALSE(part<QWidget>("night_verdict").isVisible());
}

TEST_F(Window, AnAttachedWindowFollowsItsServerThroughALostLink) {
    attach(request(1));
    EXPECT_TRUE(shows("link", "In control: the bench's own host"));
    runToEnd();
    EXPECT_TRUE(shows("link", "In control: you ("));
    look("Settings");
    const QWidget& view = *part<QDockWidget>("Settings").widget();
    stopServing();
    ASSERT_TRUE(shows("link", "No link"));
    EXPECT_NE(view.graphicsEffect(), nullptr);
    serve({"calo.threshold=88"});
    EXPECT_TRUE(waitFor([&] { return part<QLineEdit>("calo.threshold").text() == "88"; }));
    EXPECT_EQ(view.graphicsEffect(), nullptr);
}

}  // namespace
}  // namespace beambench::test
