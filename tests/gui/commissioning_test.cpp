// The views that operate the bench: procedures and their records, the crate, the bias and the settings.

#include "bench/instruments/emulated_stage.hpp"
#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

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
    EXPECT_NEAR(plotted("history", 1).at(0)->key, static_cast<double>(QDateTime::currentSecsSinceEpoch()), 600);
    type("comment", "lid'); DROP TABLE runs; --");
    EXPECT_TRUE(waitFor([&] { return cell("runs", 0, "comments").ends_with(": lid'); DROP TABLE runs; --"); }));
    type("find_run", "drop table");
    EXPECT_TRUE(waitFor([&] { return part<QTableWidget>("runs").rowCount() == 1; }));
}

TEST_F(Window, AScanIsPlottedAsItsPointsComeAndCanBePaused) {
    open(request(1));
    look("Scan");
    const auto file = scratch().write("own.toml", R"([[step]]
name = "thresholds"
run = { events = 4 }
by_hand = { filter = [1, 2, 3] }
fit = { x = "filter", y = "events" }
)");
    ASSERT_TRUE(waitFor([&] { return part<QComboBox>("scan_procedure").findText("energy_scan") >= 0; }));
    part<QComboBox>("scan_procedure").addItem(file.c_str());
    part<QComboBox>("scan_procedure").setCurrentText(file.c_str());
    part<QCheckBox>("scan_prompts").setChecked(true);
    click("scan_start_procedure");
    ASSERT_TRUE(shows("prompt", "Set filter to 1"));
    click("pause_scan");
    click("done");
    ASSERT_TRUE(shows("scan_state", "1 of 3 points, paused"));
    EXPECT_EQ(plotted("scan_plot", 0).size(), 1);
    click("pause_scan");
    for (const char* request : {"Set filter to 2", "Set filter to 3"}) {
        ASSERT_TRUE(shows("prompt", request));
        click("done");
    }
    ASSERT_TRUE(shows("scan_procedure_message", "pass"));
    EXPECT_EQ(plotted("scan_plot", 0).size(), 3);
    EXPECT_EQ(cell("scan_results", 1, "result") + " " + cell("scan_results", 1, "value"), "intercept 4");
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
    click("open_run");
    EXPECT_TRUE(
        waitFor([&] { return part<QTextEdit>("report_page").toPlainText().contains("Signed off by Ada"); }));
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

TEST_F(Window, TheStageMovesWithinItsLimits) {
    const bench::EmulatedStage stage({.mmPerSecond = 1000, .isLinedUp = true}, {});
    open(request(1, stage.settingsOf("x")));
    look("Stage and supplies");
    part<QDoubleSpinBox>("stage_mm").setValue(12.5);
    click("move_to");
    ASSERT_TRUE(shows("stage_message", "has arrived"));
    EXPECT_NEAR(call(withSettings({"stage", "status"}, stage.settingsOf("x"))).json.at("axes").at(0).at("mm"),
                12.5, 0.01);
    part<QDoubleSpinBox>("stage_mm").setValue(9999);
    click("move_by");
    EXPECT_TRUE(shows("stage_message", "stage.x.max_mm"));
}

TEST_F(Window, ARampCanBeCancelled) {
    open(request(1, {"supply.volts_per_second=2"}));
    look("Instruments");
    click("ramp");
    ASSERT_TRUE(shows("work", "ramping the bias"));
    click("cancel");
    ASSERT_TRUE(waitFor([&] { return part<QPushButton>("ramp").isEnabled(); }));
    EXPECT_FALSE(part<QPushButton>("cancel").isVisible());
    EXPECT_EQ(call({"bias", "status"}).json.at("on"), false);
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

}  // namespace
}  // namespace beambench::test
