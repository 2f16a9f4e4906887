// The strip above the views: the run's controls and figures, the alarms, and the bias.

#include "gui/bias_gauge.hpp"
#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

TEST_F(Window, ShowsWhyARunCannotStart) {
    open(request(1, {"calo.treshold=<b>5"}));
    click("start");
    ASSERT_TRUE(waitFor([&] { return label("state") == "failed"; }));
    EXPECT_THAT(label("problem"), HasSubstr("the nearest is calo.threshold"));
    EXPECT_TRUE(part<QLabel>("problem").isVisible());
    EXPECT_EQ(part<QLabel>("problem").textFormat(), Qt::PlainText);
    EXPECT_TRUE(part<QPushButton>("start").isEnabled());
}

TEST_F(Window, AnAttachedWindowShowsWhyItsStartIsRefused) {
    attach(request(1, {"supply.max_volts=200"}));
    click("start");
    EXPECT_TRUE(shows("problem", "cannot change supply.max_volts"));
    EXPECT_TRUE(shows("bias_now", "bias 0.0 V"));
    EXPECT_FALSE(snapshot().run);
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
    openCanned();
    auto& gauge = dynamic_cast<gui::BiasGauge&>(*part<QLabel>("bias_now").parentWidget());
    const QString then = QDateTime::currentDateTimeUtc().addSecs(-10800).toString(Qt::ISODateWithMs);
    gauge.draw({.run = bench::RunStatus{.readings = {{then.toStdString(), "bias_volts", 67.5, false}}}});
    EXPECT_EQ(label("bias_now"), "bias not known: it was 67.5 V, 3 h ago (REAL supply)");
}

TEST_F(Window, AnEmulatedSupplyDoesNotHideARealOne) {
    openCanned();
    auto& gauge = dynamic_cast<gui::BiasGauge&>(*part<QLabel>("bias_now").parentWidget());
    const auto secondsAgo = [](int seconds) {
        return QDateTime::currentDateTimeUtc().addSecs(-seconds).toString(Qt::ISODateWithMs).toStdString();
    };
    gauge.draw({.run = bench::RunStatus{.readings = {{secondsAgo(1), "bias_volts", 67.5, false},
                                                     {secondsAgo(0), "bias_volts", 0, true}}}});
    EXPECT_THAT(label("bias_now"), testing::AllOf(HasSubstr("bias 67.5 V"), HasSubstr("REAL")));
}

TEST_F(Window, OnlyTheButtonThatSuitsTheStateIsEnabled) {
    openCanned();
    for (const auto& [state, name] : {std::pair{bench::State::Running, "running"}, {bench::State::Idle, "idle"}}) {
        canned().show({.state = state});
        ASSERT_TRUE(shows("state", name));
        EXPECT_EQ(part<QPushButton>("start").isEnabled(), state == bench::State::Idle);
        EXPECT_EQ(part<QPushButton>("stop").isEnabled(), state == bench::State::Running);
    }
}

TEST_F(Window, TheStripsRateIsThatOfTheLastSeconds) {
    const bench::RunHistory history{{10, 14}, {{"seconds", {10, 14}}, {"fills_written", {500, 540}}}};
    canned().show(
        {.run = bench::RunStatus{.files = {"run00001_00000.mid"}, .seconds = 15, .fills = {.written = 560}},
         .history = std::make_shared<bench::RunHistory>(history)});
    openCanned();
    EXPECT_THAT(label("counts"), HasSubstr(" 12.0 fills/s"));  // 60 fills since second 10
}

}  // namespace
}  // namespace beambench::test
