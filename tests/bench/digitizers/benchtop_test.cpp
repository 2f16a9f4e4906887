// Bench-top digitizers, through their drivers and emulators.

#include <gmock/gmock.h>

#include "boards/benchtop/drs4/drs4_model.hpp"
#include "drivers/benchtop/drs4/board.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

class BenchtopRuns : public Cli {
protected:
    Outcome takeWith(const std::string& kind, const std::vector<std::string>& settings, const char* fills = "30") {
        Arguments all{"run", "--out", scratch() / "runs",      "--fills", fills, "--seed",
                      "5",   "--set", "digitizer.kind=" + kind};
        for (const std::string& setting : settings) {
            all.insert(all.end(), {"--set", setting});
        }
        return call(all);
    }

    double meanOf(const std::string& run, const std::string& quantity) {
        return call({"histogram", run, "--x", quantity, "--cut", "channel == 0 && height > 50"}).json.at("mean");
    }
};

class EachBenchtop : public BenchtopRuns, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Kinds, EachBenchtop, testing::Values("drs4", "keysight", "lecroy", "rigol"),
                         [](const auto& kind) { return kind.param; });

// The crystal in the beam holds 87.6 % of a shower of 2 GeV, and gives 0.1 mV for each MeV.
constexpr double kBeamPulseMv = 175;

TEST_P(EachBenchtop, ARunHasTheBeamsPulsesInMillivoltsAndCanBeProcessedAgain) {
    const Outcome run = takeWith(GetParam(), {"emulator.gain_spread=0"});
    ASSERT_EQ(run.status, 0) << errorOf(run);
    EXPECT_EQ(run.json.at("fills_written"), 30);
    EXPECT_EQ(run.json.at("emulated"), true);
    EXPECT_EQ(run.json.at("dead_time_fraction").is_null(), GetParam() != "drs4");
    EXPECT_NEAR(meanOf("1", "height"), kBeamPulseMv, 8);
    EXPECT_EQ(call({"process", firstFile(), "--out", scratch() / "runs"}).json.at("peaks"), run.json.at("peaks"));
}

TEST_P(EachBenchtop, ChosenInputsAndAFallingTriggerAreObeyed) {
    const Outcome run = takeWith(GetParam(), {"emulator.gain_spread=0", "digitizer.inputs=[1,3]",
                                              "digitizer.trigger=1", "digitizer.trigger_mv=-100"});
    ASSERT_EQ(run.status, 0) << errorOf(run);
    EXPECT_NEAR(meanOf("1", "height"), kBeamPulseMv, 8);
    const db::RunHeader header = db::RunReader(firstFile()).header().value_or(db::RunHeader());
    ASSERT_EQ(header.channels.size(), 2U);
    EXPECT_EQ(header.channels[1].label, "input 3");
    EXPECT_THAT(call({"runs", "show", "1"}).json.at("front_panel").dump(), testing::ContainsRegex("NEG|falling"));
}

TEST_P(EachBenchtop, EachFailureCostsOneEventAndRaisesAnAlarm) {
    const Outcome run = takeWith(
        GetParam(), {R"(emulator.faults=["unplug@3","silent@8","short_reply@12"])", "digitizer.timeout_ms=1000"});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.json.at("fills_written"), 27);
    EXPECT_EQ(run.json.at("fills_lost"), 3);
    EXPECT_THAT(run.json.at("alarms").dump(), testing::HasSubstr("digitizer: "));
}

TEST_P(EachBenchtop, ThePedestalProcedureWorks) {
    const Outcome done =
        call({"procedure", "pedestal", "--out", scratch() / "reports", "--set", "digitizer.kind=" + GetParam(),
              "--set", "supply.volts_per_second=2000", "--set", "supply.settle_seconds=0"});
    EXPECT_EQ(errorOf(done), "");
    EXPECT_GT(count("SELECT count(*) FROM procedure_results"), 3);
}

TEST_F(BenchtopRuns, ADeepRecordIsReadInPieces) {
    const Outcome run =
        takeWith("rigol", {"emulator.gain_spread=0", "scope.ns_per_division=50000", "digitizer.inputs=[1]"}, "5");
    ASSERT_EQ(run.status, 0) << errorOf(run);
    EXPECT_NEAR(meanOf("1", "time_ns"), 300'000, 5);
    EXPECT_NEAR(meanOf("1", "height"), kBeamPulseMv, 15);
}

TEST_F(BenchtopRuns, EachSegmentOfASequenceHasItsOwnTime) {
    const Outcome run = takeWith("lecroy", {"lecroy.segments=200", "beam.front_panel_hz=2000"}, "150");
    ASSERT_EQ(run.status, 0) << errorOf(run);
    EXPECT_EQ(run.json.at("triggers_after_end"), 50);
    ASSERT_EQ(call({"export", "1", "--table", "stamps", "--out", scratch() / "stamps.csv"}).status, 0);
    const std::vector<std::string> rows = linesOf(scratch() / "stamps.csv");
    ASSERT_EQ(rows.size(), 151U);
    const auto timeIn = [](const std::string& row) { return std::stod(row.substr(row.rfind(',') + 1)); };
    EXPECT_NEAR((timeIn(rows.back()) - timeIn(rows[1])) / 149, 500'000, 150'000);
}

TEST_F(BenchtopRuns, AServedOscilloscopeKeepsItsFrontPanel) {
    const pid_t server = start({"emulate", "keysight", "--port", "0", "--seconds", "60"}, "served");
    ASSERT_TRUE(eventually([&] { return contentOf(scratch() / "served").ends_with("\n"); }));
    const std::string address =
        "digitizer.address=" +
        nlohmann::json::parse(contentOf(scratch() / "served")).at("address").get<std::string>();
    EXPECT_EQ(takeWith("keysight", {address}, "2").status, 0);
    EXPECT_EQ(takeWith("keysight", {address, "scope.mv_per_division=[100]"}, "2").status, 0);
    EXPECT_EQ(takeWith("keysight", {address}, "2").status, 0);
    EXPECT_THAT(call({"runs", "diff", "1", "3"}).json.dump(), testing::HasSubstr(":CHAN1:SCAL"));
    EXPECT_THAT(call({"runs", "diff", "2", "3"}).json.dump(), testing::Not(testing::HasSubstr(":CHAN1:SCAL")));
    EXPECT_THAT(errorOf(takeWith("rigol", {address})), testing::HasSubstr("and not of RIGOL"));
    EXPECT_THAT(call({"doctor", "--set", "digitizer.kind=keysight", "--set", address}).json.dump(),
                testing::HasSubstr("DSO-X"));
    kill(server, SIGINT);
    EXPECT_EQ(finish(server, "served").status, 0);
}

TEST_F(BenchtopRuns, BadWishesAreRefusedWithTheirCause) {
    for (const auto& [kind, setting, cause] :
         {std::tuple{"drs4", "digitizer.trigger=1 and 2 or 3", "digitizer.trigger is"},
          {"drs4", "digitizer.inputs=[5]", "inputs 1 to 4"},
          {"drs4", "digitizer.trigger_mv=900", "outside"},
          {"drs4", "digitizer.address=tcp:127.0.0.1", "not a DRS4 board's address"},
          {"drs4", "crate.amc13=127.0.0.1", "name a crate"},
          {"rigol", "digitizer.trigger=1 and 2", "only one input"},
          {"rigol", "scope.mv_per_division=[0.01]", "refuses"},
          {"lecroy", "scope.centre_mv=[1,2]", "2 values for 4 inputs"}}) {
        const Outcome run = takeWith(kind, {setting});
        EXPECT_EQ(run.status, 2) << setting;
        EXPECT_THAT(errorOf(run), testing::HasSubstr(cause));
    }
}

TEST(Drs4Driver, ItsCalibrationFlattensTheBaselineAndItsEepromStaysUnwritten) {
    emulator::Inputs inputs({.hasDelays = false});
    const auto model = std::make_shared<emulator::Drs4Model>(inputs);
    const std::unique_ptr<benchtop::Device> board =
        benchtop::connectToDrs4(model, {.timeout = std::chrono::seconds(5)});
    EXPECT_THAT(board->setUp({}), testing::IsEmpty());
    board->arm();
    board->force();
    ASSERT_TRUE(board->isReady());
    benchtop::Records records;
    board->fetch(records);
    // The cells' offsets differ by 8 mV rms, and the last input has a stuck cell.
    const auto [least, most] = std::ranges::minmax(std::span(records.samples).last(1024));
    EXPECT_LT((most - least) * records.format.inputs.back().stepMv, 3.5);
    EXPECT_NEAR(std::abs(records.widthsNs.at(1) - records.widthsNs.at(2)), 0.6 / 5.12, 0.04);
    EXPECT_FALSE(model->wasEepromWritten());
}

}  // namespace
}  // namespace beambench::test
