#include "gui/main_window.hpp"

#include <gmock/gmock.h>

#include <QTest>

#include "bench/control/masks.hpp"
#include "bench/remote/bench_server.hpp"
#include "gui/bias_gauge.hpp"
#include "gui/channel_map.hpp"
#include "gui/plot.hpp"
#include "gui/screenshots.hpp"
#include "support/ports.hpp"
#include "support/recordings.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Window : public RunTest {
protected:
    void open(const bench::RunRequest& start) { open(start, *bench_); }

    /// On a bench that is served here, with its own settings.
    void attach(const bench::RunRequest& start) {
        const bench::Settings::Network network{.address = freeAddress()};
        server_ = std::make_unique<bench::BenchServer>(*bench_, request(1).setup, network);
        remote_ = bench::attachToBench(network);
        ASSERT_TRUE(eventually([&] { return !remote_->snapshot().watchOnly; }));
        open(start, *remote_);
    }

    void open(const bench::RunRequest& start, bench::Bench& bench) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        application_ = std::make_unique<QApplication>(argc_, argv_.data());
        window_ = std::make_unique<gui::MainWindow>(bench, start);
        window_->show();
    }

    template <class Widget>
    Widget& part(const char* name) {
        return *window_->findChild<Widget*>(name);
    }
    std::string label(const char* name) { return part<QLabel>(name).text().toStdString(); }
    const QCPGraphDataContainer& plotted(const char* name, int line = 0) {
        return *plot(name).graph(line)->data();
    }
    gui::Plot& plot(const char* name) { return dynamic_cast<gui::Plot&>(part<QCustomPlot>(name)); }
    gui::MainWindow& window() { return *window_; }
    [[nodiscard]] const bench::Bench& bench() const { return *bench_; }
    void runToEnd() {
        click("start");
        ASSERT_TRUE(waitFor([&] { return label("state") == "idle"; }));
    }
    void type(const char* name, const char* text) {
        part<QLineEdit>(name).selectAll();
        QTest::keyClicks(&part<QLineEdit>(name), text);
        QTest::keyClick(&part<QLineEdit>(name), Qt::Key_Return);
    }
    /// Until it has drawn what the bench has.
    void look(const char* title) {
        window_->showView(title);
        ASSERT_TRUE(waitFor([&] { return !part<QDockWidget>(title).widget()->visibleRegion().isEmpty(); }));
        QTest::qWait(100);
        QTest::qWait(100);
    }
    void click(const char* name) { QTest::mouseClick(&part<QPushButton>(name), Qt::LeftButton); }
    static bool waitFor(const std::function<bool()>& condition) { return QTest::qWaitFor(condition, 120000); }
    /// Empty while the table has no such cell.
    std::string cell(const char* table, int row, const char* column) {
        const auto& own = part<QTableWidget>(table);
        for (int c = 0; c < own.columnCount() && row < own.rowCount(); ++c) {
            if (own.horizontalHeaderItem(c)->text() == column) {
                return own.item(row, c)->text().toStdString();
            }
        }
        return {};
    }
    bool shows(const char* name, const char* words) {
        return waitFor([&] { return label(name).find(words) != std::string::npos; });
    }
    std::vector<std::int64_t> plottedQSum() {
        std::vector<std::int64_t> bins;
        for (auto point = plotted("qsum").constBegin(); point != plotted("qsum").constEnd(); ++point) {
            bins.push_back(std::llround(point->value));
        }
        return bins;
    }
    QCPColorMapData& persistence() {
        return *dynamic_cast<QCPColorMap&>(*plot("persistence").plottable(0)).data();
    }

    double samplesInPersistence() {
        double sum = 0;
        for (int column = 0; column < persistence().keySize(); ++column) {
            for (int row = 0; row < persistence().valueSize(); ++row) {
                sum += std::fmax(persistence().cell(column, row), 0);
            }
        }
        return sum;
    }

    /// A recording of one channel, with a pulse of one sample in each event.
    std::filesystem::path recordPulses(const std::vector<int>& heights) {
        std::vector<std::int16_t> samples(200 * heights.size());
        for (std::size_t event = 0; event < heights.size(); ++event) {
            samples[(200 * event) + 150] = static_cast<std::int16_t>(heights[event]);
        }
        std::string header =
            fmt::format("{{'descr': '<i2', 'fortran_order': False, 'shape': ({}, 1, 200), }}", heights.size());
        header.resize(117, ' ');
        return scratch().write("pulses.npy",
                               std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n' +
                                   std::string(reinterpret_cast<const char*>(samples.data()), 2 * samples.size()));
    }

    [[nodiscard]] bench::Snapshot snapshot() const { return bench_->snapshot(); }

private:
    std::string name_ = "test";
    int argc_ = 1;
    std::array<char*, 2> argv_{name_.data(), nullptr};
    std::unique_ptr<bench::Bench> bench_ = bench::makeLocalBench(bench::LiveFills::On);
    std::unique_ptr<bench::BenchServer> server_;
    std::unique_ptr<bench::Bench> remote_;
    std::unique_ptr<QApplication> application_;
    std::unique_ptr<gui::MainWindow> window_;
};

TEST_F(Window, PlotsWhatARunStores) {
    open(request(std::nullopt));
    EXPECT_FALSE(part<QPushButton>("stop").isEnabled());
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
    EXPECT_NEAR(plotted("true_islands").at(0)->key, plotted("true_islands").at(0)->value, 5);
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

TEST_F(Window, StepsThroughEveryKindOfFile) {
    const std::filesystem::path stored = take(request(4)).files.at(0);
    const auto fills = storedFills(stored);
    open(request(1));
    for (const std::filesystem::path& file : {stored, simulate("fills.npy", 4), simulate("fills.amc13", 4)}) {
        window().openFile(file.c_str());
        for (const auto& [button, fill] :
             {std::pair{"file_back", 0}, {"file_next", 1}, {"file_next", 2}, {"file_back", 1}}) {
            click(button);
            EXPECT_TRUE(waitFor([&, fill = fill] { return plottedQSum() == fills.at(fill).qSum; })) << file;
        }
        part<QSpinBox>("file_fill").setValue(50);
        ASSERT_TRUE(waitFor([&] { return part<QSpinBox>("file_fill").value() == 3; }));
        EXPECT_EQ(plottedQSum(), fills.at(3).qSum);
        EXPECT_EQ(plotted("islands").size(), fills.at(3).islands);
    }
    EXPECT_TRUE(shows("file_content", "4 fills of"));
    window().openFile(scratch().write("notes.txt", "<b>nothing").c_str());
    EXPECT_TRUE(shows("file_message", "notes.txt"));
    EXPECT_FALSE(snapshot().run);
}

TEST_F(Window, ShowsARecordingOfFloatsInItsOwnUnits) {
    std::string table = "Time (ns),CH1 (V)\n";
    for (int ns = 0; const double volts : pulseOn(-0.5, 0.25, 150, 0)) {
        table += fmt::format("{},{}\n", ns += 4, volts);
    }
    open(request(1, {"calo.threshold=0.1"}));
    window().openFile(scratch().write("scope.csv", table).c_str());
    ASSERT_TRUE(waitFor([&] { return plotted("islands").size() == 1; }));
    EXPECT_DOUBLE_EQ(plotted("islands").at(0)->key, 142 * 0.004);
    EXPECT_DOUBLE_EQ(plotted("islands").at(0)->value, 0.25);
    EXPECT_DOUBLE_EQ(plotted("qsum").at(4)->value, 0.25);
    EXPECT_DOUBLE_EQ(plotted("trace", 1).at(0)->value, 0.1);
    EXPECT_TRUE(shows("file_content", "csv, 1 fills of 1 x 200 samples"));
}

TEST_F(Window, TakesAProcedureFromItsPromptToItsRecord) {
    open(request(1, {"emulator.defects=noisy:2"}));
    look("Procedures");
    const auto file = scratch().write("own.toml", R"([[step]]
name = "noise"
prompt = "Close the <lid>"
measure = "baseline"
limits = [{ quantity = "noise", max = 5, cause = "noisy" }]
store = { pedestal = "pedestal" }
)");
    ASSERT_TRUE(waitFor([&] { return part<QComboBox>("procedure").findText("all") >= 0; }));
    part<QComboBox>("procedure").addItem(file.c_str());
    part<QComboBox>("procedure").setCurrentText(file.c_str());
    part<QCheckBox>("prompts").setChecked(true);
    type("procedure_channels", "1, 2 3");
    for (const auto& [answer, verdict] : {std::pair{"abort", "incomplete"}, {"done", "fail"}}) {
        click("start_procedure");
        ASSERT_TRUE(shows("prompt", "Close the <lid>"));
        EXPECT_FALSE(part<QPushButton>("start").isEnabled());
        click(answer);
        ASSERT_TRUE(shows("procedure_message", verdict));
    }
    EXPECT_THAT(label("procedure_message"), HasSubstr("Failed channels: 2"));
    EXPECT_EQ(cell("verdicts", 0, "verdict") + cell("verdicts", 1, "noise") + cell("verdicts", 2, "verdict"),
              "passfailpass");
    EXPECT_EQ(part<QProgressBar>("progress").value(), 3);

    look("Records");
    ASSERT_TRUE(waitFor([&] { return !plotted("history", 1).isEmpty(); }));
    EXPECT_EQ(cell("runs", 0, "outcome"), "fail");
    EXPECT_NEAR(plotted("history", 1).at(0)->value, std::stod(cell("parts", 0, "b")), 0.001);
    type("comment", "lid'); DROP TABLE runs; --");
    EXPECT_TRUE(waitFor([&] { return cell("runs", 0, "comments").ends_with(": lid'); DROP TABLE runs; --"); }));
    type("find_run", "drop table");
    EXPECT_TRUE(waitFor([&] { return part<QTableWidget>("runs").rowCount() == 1; }));
}

TEST_F(Window, TheCrateViewAllowsWhatSuitsTheRunsState) {
    open(request(std::nullopt));
    look("Crate");
    ASSERT_TRUE(waitFor([&] { return !cell("registers", 0, "value").empty(); }));
    EXPECT_EQ(cell("boards", 1, "board") + ' ' + cell("boards", 1, "state"), "WFD5 ok");
    const int row = part<QTableWidget>("registers").findItems("trigger_delay", Qt::MatchExactly).at(0)->row();
    part<QTableWidget>("registers").selectRow(row);
    type("register_value", "0x11");
    EXPECT_TRUE(waitFor([&] { return cell("registers", row, "decimal") == "17"; }));

    click("start");
    ASSERT_TRUE(waitFor([&] { return cell("registers", row, "decimal") == "0"; }));
    type("register_value", "5");
    EXPECT_TRUE(shows("crate_message", "stop the run"));
    part<QComboBox>("fault").setCurrentText("bad_crc:12");
    click("inject");
    EXPECT_TRUE(shows("emulator_message", "does not take"));
    part<QComboBox>("fault").setCurrentText("missing_board:1");
    click("inject");
    EXPECT_TRUE(shows("counts", "0 lost, 1 damaged"));
    EXPECT_TRUE(shows("alarms", "damaged_data"));
}

TEST_F(Window, ARampOfTheBiasIsPlotted) {
    open(request(1, {"supply.volts_per_second=100"}));
    look("Instruments");
    part<QDoubleSpinBox>("volts").setValue(90);
    click("ramp");
    EXPECT_TRUE(shows("bias_message", "supply.max_volts"));
    const auto reaches = [&](double volts) {
        return waitFor([&] {
            const auto& line = plotted("bias_volts", 1);
            return !line.isEmpty() && std::abs(std::prev(line.constEnd())->value - volts) < 0.1;
        });
    };
    part<QDoubleSpinBox>("volts").setValue(12);
    click("ramp");
    EXPECT_TRUE(reaches(12));
    click("bias_off");
    EXPECT_TRUE(reaches(0));
    EXPECT_TRUE(plotted("bias_volts", 0).isEmpty());
}

TEST_F(Window, ShowsWhyARunCannotStart) {
    open(request(1, {"calo.treshold=<b>5"}));
    click("start");
    ASSERT_TRUE(waitFor([&] { return label("state") == "failed"; }));
    EXPECT_THAT(label("problem"), HasSubstr("the nearest is calo.threshold"));
    EXPECT_TRUE(part<QLabel>("problem").isVisible());
    EXPECT_EQ(part<QLabel>("problem").textFormat(), Qt::PlainText);
    EXPECT_TRUE(part<QPushButton>("start").isEnabled());
}

TEST_F(Window, AnAlarmOutlastsItsRunUntilItIsAcknowledged) {
    open(request(4, {"emulator.faults=missing_board@1"}));
    runToEnd();
    EXPECT_THAT(label("counts"), HasSubstr("4 fills written, 0 lost, 1 damaged"));
    EXPECT_THAT(label("alarms"),
                testing::AllOf(HasSubstr("missing_channels"), HasSubstr("now over"), HasSubstr("procedure link")));
    click("acknowledge");
    EXPECT_TRUE(waitFor([&] { return !part<QLabel>("alarms").isVisible(); }));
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

TEST_F(Window, AProcedureIsSignedOffAfterItsResult) {
    open(request(1));
    look("Procedures");
    ASSERT_TRUE(waitFor([&] { return part<QComboBox>("procedure").findText("link") >= 0; }));
    part<QComboBox>("procedure").setCurrentText("link");
    type("signer", "Ada");
    EXPECT_FALSE(part<QPushButton>("sign").isEnabled());
    click("start_procedure");
    ASSERT_TRUE(shows("procedure_message", "pass"));
    const auto report = snapshot().procedure->report;
    EXPECT_THAT(contentOf(report), testing::Not(HasSubstr("Ada")));
    click("sign");
    ASSERT_TRUE(shows("procedure_meaning", "signed off by Ada"));
    EXPECT_THAT(contentOf(report), HasSubstr("Signed off by Ada"));

    look("Records");
    ASSERT_TRUE(waitFor([&] { return cell("runs", 0, "signed off by") == "Ada"; }));
    EXPECT_EQ(cell("runs", 0, "report"), report);
}

TEST_F(Window, ThePickedChannelZoomsToSingleSamples) {
    open(request(3));
    runToEnd();
    auto& map = dynamic_cast<gui::ChannelMap&>(part<QWidget>("map"));
    QTest::mouseClick(&map, Qt::LeftButton, {}, map.cellOf(4).center().toPoint());

    part<QAction>("freeze").setChecked(true);
    const double frozen = plotted("qsum").at(7)->value;
    window().openFile(simulate("fills.amc13", 24).c_str());
    click("file_replay");
    ASSERT_TRUE(
        waitFor([&] { return label("state") == "idle" && label("source").starts_with("replay of fills"); }));
    EXPECT_THAT(label("counts"), HasSubstr("24 fills written, 0 lost"));
    EXPECT_EQ(plotted("qsum").at(7)->value, frozen);
    part<QAction>("freeze").setChecked(false);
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

TEST_F(Window, TheFittedWigglePlotCanBeExported) {
    open(request(30, {"crate.channels=18", "crate.samples=240000", "beam.lifetime_us=64.44",
                      "beam.positrons_per_fill=1500", "beam.injection_sample=8000", "beam.r_ppm=20000"}));
    runToEnd();
    look("Precession");
    const precession::Fit fit = snapshot().wiggle->fit.value_or(precession::Fit{});
    EXPECT_NEAR(fit.rPpm.value, 20000, 4 * fit.rPpm.error);
    EXPECT_EQ(plotted("wiggle", 1).size(), fit.residuals.size());
    plot("wiggle").keepReference();
    EXPECT_EQ(plotted("wiggle", 2).size(), plotted("wiggle").size());
    plot("wiggle").dropReference();
    for (const auto& [name, start] :
         {std::pair{"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}, {"a.csv", R"("line","time from)"}}) {
        ASSERT_TRUE(plot("wiggle").exportTo((scratch() / name).c_str()));
        EXPECT_THAT(contentOf(scratch() / name), testing::StartsWith(start));
    }
    EXPECT_EQ(linesOf(scratch() / "a.csv").size(), 1 + plotted("wiggle").size() + plotted("wiggle", 1).size());
    part<QAction>("dark").setChecked(true);
    EXPECT_TRUE(waitFor([&] { return plot("wiggle").xAxis->labelColor().lightness() > 200; }));
}

TEST_F(Window, OnlyAValidSettingReachesTheNextRun) {
    open(request(2, {"calo.presamples=-1"}));
    look("Settings");
    EXPECT_THAT(label("settings_message"), HasSubstr("calo.presamples"));
    type("calo.presamples", "9");
    type("calo.threshold", "high");
    EXPECT_THAT(label("settings_message"), HasSubstr("calo.threshold"));
    EXPECT_EQ(part<QLineEdit>("calo.threshold").text().toDouble(), 60);
    type("calo.threshold", "4000");
    runToEnd();
    EXPECT_EQ(snapshot().run.value_or(bench::RunStatus{}).count("islands"), 0);
}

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

TEST_F(Window, TheStripFollowsARampAfterARun) {
    open(request(1, {"supply.volts_per_second=100"}));
    runToEnd();
    ASSERT_TRUE(shows("bias_now", "bias 0.0 V"));
    look("Instruments");
    part<QDoubleSpinBox>("volts").setValue(12);
    click("ramp");
    look("Calorimeter");
    ASSERT_TRUE(shows("bias_now", "bias 12.0 V"));
    EXPECT_THAT(label("bias_now"), testing::EndsWith(" s ago (EMULATED supply)"));
}

TEST_F(Window, AFreshWindowShowsABiasThatIsOn) {
    const bench::RunRequest start = request(1, {"supply.volts_per_second=100"});
    const bench::Setup& setup = start.setup;
    const auto earlier = bench::makeLocalBench(bench::LiveFills::Off);
    ASSERT_TRUE(earlier->send(bench::Ask{"bias", bench::SetBias{7}, setup}));
    ASSERT_TRUE(eventually([&] { return earlier->snapshot().replies.at("bias")->number == 1; }));
    open(start);
    EXPECT_TRUE(shows("bias_now", "bias 7.0 V"));
}

TEST_F(Window, WithoutASupplyTheBiasIsNotKnown) {
    open(request(1, {"supply.address=none"}));
    ASSERT_TRUE(shows("temperature_now", "EMULATED"));
    EXPECT_EQ(label("bias_now"), "bias not known");
}

TEST_F(Window, AnOldReadingIsNotShownAsThePresentBias) {
    open(request(1, {"supply.address=none"}));
    auto& gauge = dynamic_cast<gui::BiasGauge&>(*part<QLabel>("bias_now").parentWidget());
    const QString then = QDateTime::currentDateTimeUtc().addSecs(-10800).toString(Qt::ISODateWithMs);
    gauge.draw({.run = bench::RunStatus{.readings = {{then.toStdString(), "bias_volts", 67.5, false}}}});
    EXPECT_EQ(label("bias_now"), "bias not known: it was 67.5 V, 3 h ago (REAL supply)");
}

TEST_F(Window, AnEmulatedSupplyDoesNotHideARealOne) {
    open(request(1, {"supply.address=none"}));
    auto& gauge = dynamic_cast<gui::BiasGauge&>(*part<QLabel>("bias_now").parentWidget());
    const auto secondsAgo = [](int seconds) {
        return QDateTime::currentDateTimeUtc().addSecs(-seconds).toString(Qt::ISODateWithMs).toStdString();
    };
    gauge.draw({.run = bench::RunStatus{.readings = {{secondsAgo(1), "bias_volts", 67.5, false},
                                                     {secondsAgo(0), "bias_volts", 0, true}}}});
    EXPECT_THAT(label("bias_now"), testing::AllOf(HasSubstr("bias 67.5 V"), HasSubstr("REAL")));
}

TEST_F(Window, AnOpenRunIsNotNamedOverAnotherRunsPlots) {
    const std::filesystem::path stored = take(request(2)).files.at(0);
    open(request(3, {"fit.start_us=1"}));
    runToEnd();
    for (const auto& [view, name] : {std::pair{"Precession", "wiggle"}, {"Pulses", "energies"}}) {
        look(view);
        ASSERT_FALSE(plotted(name).isEmpty());
        EXPECT_EQ(plot(name).subject(), "run 2");
    }
    window().openFile(stored.c_str());
    ASSERT_TRUE(shows("file_name", "show run00001"));
    for (const auto& [view, name] :
         {std::pair{"Precession", "wiggle"}, {"Pulses", "energies"}, {"Pulses", "true_islands"}}) {
        look(view);
        EXPECT_TRUE(plotted(name).isEmpty()) << name;
    }
    EXPECT_EQ(plot("persistence").subject(), stored.filename().c_str());
    look("Inference");
    EXPECT_EQ(plot("scores").subject(), "run 2");

    click("file_close");
    look("Precession");
    EXPECT_FALSE(plotted("wiggle").isEmpty());
}

TEST_F(Window, ARefusedFileLeavesThePlotsEmpty) {
    open(request(2));
    runToEnd();
    look("Pulses");
    window().openFile(scratch().write("notes.txt", "nothing").c_str());
    ASSERT_TRUE(shows("file_name", "notes.txt cannot be shown"));
    for (const auto& [view, name] :
         {std::pair{"Calorimeter", "qsum"}, {"Calorimeter", "trace"}, {"Pulses", "traces"}}) {
        look(view);
        EXPECT_TRUE(plotted(name).isEmpty()) << name;
        EXPECT_EQ(plot(name).subject(), "");
    }
    EXPECT_EQ(samplesInPersistence(), 0);
}

TEST_F(Window, EveryLabelIsReadableInBothThemes) {
    open(request(1));

    dynamic_cast<gui::Message&>(part<QLabel>("records_message")).warn("a warning");
    for (const bool dark : {true, false}) {
        part<QAction>("dark").setChecked(dark);
        dynamic_cast<gui::Message&>(part<QLabel>("records_message")).tell("a note");
        look("Records");
        for (const QLabel* each : window().findChildren<QLabel*>()) {
            // A style sheet sets both of its colours.
            if (!each->styleSheet().contains("background")) {
                EXPECT_EQ(each->palette().color(QPalette::WindowText).lightness() > 128, dark)
                    << each->text().toStdString();
            }
        }
        dynamic_cast<gui::Message&>(part<QLabel>("records_message")).warn("a warning");
    }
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

TEST_F(Window, PersistenceHoldsEveryEventOfAReplayOverItsWholeRange) {
    std::vector<int> heights;
    for (int event = 0; event < 293; ++event) {
        heights.push_back(100 + (event * 50));
    }
    open(request(1));
    window().openFile(recordPulses(heights).c_str());
    click("file_replay");
    ASSERT_TRUE(waitFor([&] { return label("state") == "idle" && label("source").starts_with("replay"); }));
    look("Pulses");
    EXPECT_EQ(samplesInPersistence(), 293 * (8 + 1 + 16));
    EXPECT_NEAR(persistence().valueRange().upper, heights.back(), 0.01 * heights.back());
    EXPECT_EQ(persistence().data(0, 0), 293);
}

TEST_F(Window, PersistenceCountsAFillOnceHoweverOftenItIsShown) {
    open(request(1));
    window().openFile(recordPulses({100, 900}).c_str());
    look("Pulses");
    for (const auto& [index, height] : {std::pair{0, 100}, {1, 900}, {0, 100}}) {
        part<QSpinBox>("file_fill").setValue(index);
        ASSERT_TRUE(waitFor([&, height = height] {
            return !plotted("browser").isEmpty() && plotted("browser").at(8)->value == height;
        }));
    }
    EXPECT_EQ(samplesInPersistence(), 2 * (8 + 1 + 16));
}

TEST_F(Window, AChannelWithoutIslandsSaysSo) {
    open(request(1, {"calo.threshold=4000"}));
    runToEnd();
    look("Pulses");
    EXPECT_EQ(part<QSpinBox>("island").text(), "The picked channel has no island");
}

TEST_F(Window, ThePositionGoesWhenTheMouseLeavesAPlot) {
    open(request(1));
    look("Calorimeter");
    gui::Plot& qSum = plot("qsum");
    const auto& readout = dynamic_cast<QCPItemText&>(*qSum.item(1));
    QMouseEvent move(QEvent::MouseMove, qSum.axisRect()->center(), QPointF(), Qt::NoButton, Qt::NoButton,
                     Qt::NoModifier);
    QApplication::sendEvent(&qSum, &move);
    ASSERT_NE(readout.text(), "");
    QEvent leave(QEvent::Leave);
    QApplication::sendEvent(&qSum, &leave);
    EXPECT_EQ(readout.text(), "");
}

TEST_F(Window, AnAttachedWindowShowsWhyItsStartIsRefused) {
    attach(request(1, {"supply.max_volts=200"}));
    click("start");
    EXPECT_TRUE(shows("problem", "cannot change supply.max_volts"));
    EXPECT_TRUE(shows("bias_now", "bias 0.0 V"));
    EXPECT_FALSE(snapshot().run);
}

TEST_F(Window, SavesEveryViewAtBothSizes) {
    open(request(std::nullopt));
    gui::saveScreenshots(window(), bench(), scratch() / "shots", 1);
    for (const QString& title : window().viewTitles()) {
        const QString start = QString((scratch() / "shots/").c_str()) + title.toLower().replace(' ', '_');
        EXPECT_EQ(QImage(start + "_1366x768.png").size(), QSize(1366, 768));
        EXPECT_EQ(QImage(start + "_1920x1080.png").size(), QSize(1920, 1080));
    }
    EXPECT_EQ(window().viewTitles().size(), 15);
}

}  // namespace
}  // namespace beambench::test
