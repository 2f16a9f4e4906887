// Templates from data to database to run, and the reconstruction against the emulator's truth.

#include <gmock/gmock.h>

#include "bench/analysis/stored_run.hpp"
#include "bench/workloads/calo/island_study.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

using Pulses = Cli;

Arguments pulseStudy() {
    return {"study", "pulses", "--fills", "1", "--seed", "9", "--set", "crate.channels=7"};
}

void expectTargetsMet(const nlohmann::json& study) {
    const auto value = [&](const char* trial, const char* key) { return study.at(trial).at(key).get<double>(); };
    EXPECT_GT(value("single", "trials"), 400);
    for (const char* trial : {"single", "saturated"}) {
        EXPECT_LT(value(trial, "time_rms_ps"), 20);
        EXPECT_LT(value(trial, "height_rms_percent"), 0.6);
        EXPECT_GT(value(trial, "resolved"), 0.99);
    }
    EXPECT_GT(value("pairs", "resolved"), 0.95);
}

TEST_F(Pulses, MeetTheirTargetsWithTheBuiltInTemplate) {
    expectTargetsMet(call(pulseStudy()).json);
}

TEST_F(Pulses, MeetTheirTargetsWithLearntTemplates) {
    ASSERT_EQ(call(run({"--fills", "40"})).status, 0);
    const Outcome learnt = call({"template", "learn", "1", "--out", scratch() / "runs"});
    EXPECT_EQ(learnt.json.at("channels"), 7);
    EXPECT_NEAR(learnt.json.at("residual_rms").get<double>(), 2.4, 0.2);
    const Outcome after = call(pulseStudy());
    EXPECT_EQ(after.json.at("calibration_sets"), nlohmann::json::array({1}));
    expectTargetsMet(after.json);
}

TEST_F(Pulses, LearningKeepsAnOlderReportOfTheSameNumber) {
    ASSERT_EQ(call(run({"--fills", "40"})).status, 0);
    const auto older = scratch().write("runs/templates00001.html", "of another database");
    const Outcome learnt = call({"template", "learn", "1", "--out", scratch() / "runs"});
    EXPECT_EQ(contentOf(older), "of another database");
    EXPECT_THAT(learnt.json.at("report").get<std::string>(), testing::EndsWith("templates00001_2.html"));
}

TEST_F(Pulses, PositronsMatchTheTruth) {
    const auto positrons = call({"study", "pulses", "--fills", "1", "--seed", "9", "--set",
                                 "emulator.gain_spread=0", "--set", "emulator.delay_spread_ns=0"})
                               .json.at("positrons");
    EXPECT_EQ(positrons.at("found"), 1);
    EXPECT_NEAR(positrons.at("energy_mean_percent").get<double>(), -2.5, 2);
    EXPECT_NEAR(positrons.at("energy_width_percent").get<double>(), 3.7, 1);
    EXPECT_NEAR(positrons.at("time_width_ps").get<double>(), 30, 8);
    EXPECT_LT(positrons.at("position_rms_crystals").get<double>(), 0.1);
}

TEST_F(Pulses, NewerConstantsApplyToAnOlderRunOnlyOnRequest) {
    const auto first = take(request(3, {"record.raw_prescale=1"})).files.at(0);
    db::Database database(scratch() / "bench.sqlite");
    db::CalibrationSet gains = bench::beginSet("gain", {}, {}, true, 0);
    for (const db::ChannelConstants& channel : bench::StoredRun(first).header.constants.channels) {
        gains.constants.push_back({channel.sensor, 2});
    }
    const std::int64_t id = db::Calibrations(database).add(gains);
    const bench::RunStatus second = take(request(3));
    EXPECT_THAT(bench::StoredRun(second.files.at(0)).header.constants.sets, testing::ElementsAre(id));
    EXPECT_EQ(database.connection().queryInteger("SELECT set_id FROM run_calibrations WHERE run = 2"), id);
    EXPECT_EQ(table(first, "pulses"), table(second.files.at(0), "pulses"));
    EXPECT_NE(table(first, "positrons"), table(second.files.at(0), "positrons"));

    const auto out = scratch() / "again.csv";
    ASSERT_EQ(call({"export", "1", "--table", "positrons", "--out", out, "--set", "calib.use=latest"}).status, 0);
    EXPECT_EQ(linesOf(out), table(second.files.at(0), "positrons"));
    EXPECT_TRUE(replay(first).header.constants.sets.empty());
    EXPECT_THAT(replay(first, {"calib.use=latest"}).header.constants.sets, testing::ElementsAre(id));
    // A recording is not known to be the emulator's, even under the same name.
    EXPECT_TRUE(replay(simulate("a.amc13", 1), {"calib.detector=calo1"}).header.constants.sets.empty());
}

TEST_F(Pulses, ATemplateLearntFromARecordedSipmFitsIt) {
    const auto file = outsideData("waveforms/toward_sipm_single_wave0.dat");
    SKIP_WITHOUT(file)
    EXPECT_EQ(replay(file).count("pulses"), 0);
    const Outcome learnt = call({"template", "learn", file, "--out", scratch() / "runs"});
    ASSERT_EQ(learnt.status, 0);
    EXPECT_LT(learnt.json.at("residual_rms").get<double>(), 1.5 * learnt.json.at("noise_rms").get<double>());
    EXPECT_THAT(contentOf(learnt.json.at("report")), HasSubstr("<svg"));
    const bench::RunStatus fitted = replay(file);
    EXPECT_GE(fitted.count("pulses"), fitted.count("islands"));
    EXPECT_LT(fitted.count("pulses"), 2.5 * static_cast<double>(fitted.count("islands")));
}

TEST_F(Pulses, NothingIsLearntFromTooFewPulses) {
    ASSERT_EQ(call(run({"--fills", "1"}, {"beam.positrons_per_fill=3"})).status, 0);
    const Outcome outcome = call({"template", "learn", "1", "--out", scratch() / "runs"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.json.at("error").get<std::string>(), HasSubstr("take more fills"));
}

TEST(ThresholdScan, TradesFakesForLosses) {
    const auto scans = bench::scanThresholds(smallSettings({"crate.samples=80000", "beam.lifetime_us=30"}),
                                             Backend::Cpu, std::array{9.0, 25.0, 800.0}, 20);
    EXPECT_GT(scans[0].fakesPerFill(), 20);
    EXPECT_EQ(scans[1].fakesPerFill(), 0);
    EXPECT_GT(scans[1].efficiency(), 0.94);
    EXPECT_LT(scans[2].efficiency(), 0.6);
    EXPECT_NEAR(static_cast<double>(scans[1].fills.back().found), static_cast<double>(scans[1].fills.back().truth),
                3);
}

}  // namespace
}  // namespace beambench::test
