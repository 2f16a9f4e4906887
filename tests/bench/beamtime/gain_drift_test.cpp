// The laser's shots follow each channel's gain through a run.

#include "bench/analysis/stored_run.hpp"
#include "bench/calibration/gain_drifts.hpp"
#include "records_fixture.hpp"

namespace beambench::test {
namespace {

class GainDrifts : public Records {
protected:
    /// The gains fall by about a fifth in the run's 2 s. A laser event after every four fills has 200 shots.
    std::filesystem::path takeWith(std::vector<std::string> more) {
        more.insert(more.begin(), {"emulator.gain_drift_percent_per_hour=-40000", "trigger.rate_hz=100",
                                   "trigger.train_length=4", "crate.laser_samples=64", "crate.laser_waveforms=200",
                                   "calib.laser_shots=200", "crate.samples=40000", "record.raw_prescale=1"});
        return take(request(200, more)).files.at(0);
    }

    /// The mean energy in the last 50 fills, over that of the same fills without a drift.
    double lateEnergyIn(const std::filesystem::path& file, const std::vector<std::string>& settings = {}) {
        const auto meanOf = [&](const std::filesystem::path& own) {
            return done(withSettings({"histogram", own, "--x", "energy", "--cut", "fill >= 150 && energy > 0"},
                                     settings))
                .at("mean")
                .get<double>();
        };
        return meanOf(file) / meanOf(takeWith({"emulator.gain_drift_percent_per_hour=0", "calib.laser_shots=0"}));
    }
};

TEST_F(GainDrifts, TheEnergiesFallWithoutTheCorrection) {
    EXPECT_LT(lateEnergyIn(takeWith({"calib.laser_shots=0"})), 0.9);
}

TEST_F(GainDrifts, TheLaserKeepsTheEnergiesLevel) {
    EXPECT_NEAR(lateEnergyIn(takeWith({})), 1, 0.03);
}

TEST_F(GainDrifts, EachChannelsStoredFactorIsItsTrueDrift) {
    const std::filesystem::path file = takeWith({});
    const bench::StoredRun run(file);
    const emulator::CrateDetector detector = bench::makeDetector(run.settings);
    std::vector<float> last;
    double seconds = 0;
    run.forEachFill([&](std::int64_t /*fill*/, const db::BankReader& banks) {
        db::TableFollower follower(bench::kDriftTable);
        if (const db::StoredTable* table = banks.table(follower)) {
            last = bench::driftsIn(*table);
            seconds = static_cast<double>(banks.info().value_or(db::EventInfo{}).clock) * 25e-9;
        }
        return true;
    });
    ASSERT_EQ(last.size(), run.header.map.size());
    for (std::size_t c = 0; c < last.size(); ++c) {
        EXPECT_NEAR(last[c], std::exp(detector.truth(c).gainDriftPerSecond * seconds), 0.025) << c;
    }
}

TEST_F(GainDrifts, FittingOrProcessingAgainKeepsTheCorrection) {
    const std::filesystem::path file = takeWith({});
    const std::vector<std::string> stored = table(file, "positrons");
    done({"export", file, "--table", "positrons", "--out", scratch() / "again.csv", "--set", "calib.use=latest"});
    EXPECT_EQ(linesOf(scratch() / "again.csv"), stored);
    const nlohmann::json again = done({"process", file, "--out", scratch() / "again"});
    EXPECT_EQ(table(again.at("file").get<std::string>(), "positrons"), stored);
    EXPECT_GT(again.at("gain_correction_percent"), 15);
}

TEST_F(GainDrifts, WhatTheMonitorSeesIsTakenForTheLasersOwnChange) {
    const std::vector<std::string> rows = table(takeWith({"calib.laser_monitor=2"}), "gain_drifts");
    EXPECT_THAT(rows, testing::Contains("199,1,2,1"));
}

}  // namespace
}  // namespace beambench::test
