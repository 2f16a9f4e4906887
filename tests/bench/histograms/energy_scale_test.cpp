#include "support/spectra_fixture.hpp"

namespace beambench::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// Sodium's two lines and caesium's, at 0.8 keV for each count of height.
class EnergyScales : public Spectra {
protected:
    void SetUp() override {
        file_ = writeLines({511 / 0.8, 661.7 / 0.8, 1274.5 / 0.8}, 3000);
        process(file_);
    }

    json calibrate(Arguments more) {
        more.insert(more.begin(), {"calib", "energy", "1"});
        return succeeded(call(more));
    }

    double caesiumOf(const std::string& run, const std::vector<std::string>& settings = {}) {
        return histogram(with({run, "--x", "energy_kev(0)", "--cut", "abs(energy_kev(0) - 660) < 60"}, settings))
            .at("mean");
    }

    [[nodiscard]] const std::string& file() const { return file_; }

private:
    std::string file_;
};

TEST_F(EnergyScales, AScaleIsWithdrawnAndRestoredWithItsOffset) {
    calibrate({"--energies", "511,1274.5"});
    calibrate({"--energies", "600,1274.5", "--near", "640,1590"});
    succeeded(call({"calib", "withdraw", "3", "--why", "a wrong energy"}));
    EXPECT_NEAR(caesiumOf("1"), 661.7, 2);
    succeeded(call({"calib", "restore", "4", "--why", "to see"}));
    EXPECT_EQ(count("SELECT count(*) FROM withdrawals WHERE set_id IN (3, 4)"), 4);
    EXPECT_EQ(count("SELECT count(*) FROM withdrawals"), 4);
}

TEST_F(EnergyScales, LinesAreOnlyListedUntilTheyAreNamed) {
    const json lines = calibrate({}).at("lines");
    ASSERT_EQ(lines.size(), 3);
    EXPECT_NEAR(lines.at(1).at("position"), 661.7 / 0.8, 2);
    EXPECT_EQ(count("SELECT count(*) FROM calibration_sets"), 0);
    EXPECT_THAT(refusal({"histogram", "1", "--x", "energy_kev(0)"}), HasSubstr("beambench calib energy"));
}

TEST_F(EnergyScales, GiveLaterHistogramsKevAndMev) {
    EXPECT_NEAR(calibrate({"--energies", "1.2745MeV,511"}).at("kev_per_unit"), 0.8, 0.002);
    EXPECT_NEAR(caesiumOf("1"), 661.7, 1.5);
    EXPECT_EQ(histogram({"1", "--x", "energy_mev"}).at("axis"), "energy_mev (MeV)");
    EXPECT_EQ(histogram({"1"}).at("histograms").at(2).at("name"), "energy_kev_0");
}

TEST_F(EnergyScales, CanBeOfCharges) {
    EXPECT_NEAR(calibrate({"--of", "charge", "--energies", "511,1274.5"}).at("kev_per_unit"), 0.1, 0.001);
    EXPECT_NEAR(caesiumOf("1"), 661.7, 1.5);
}

TEST_F(EnergyScales, AreKeptInTheFilesOfLaterRuns) {
    calibrate({"--energies", "511,1274.5"});
    const json later = process(file(), {"histogram.e.x=energy_kev"});
    EXPECT_EQ(later.at("calibration_sets"), json({1, 2}));
    const json elsewhere = histogram({later.at("file"), "--db", scratch() / "none.sqlite"}).at("histograms").at(0);
    EXPECT_THAT(later.at("histograms"), testing::Contains(elsewhere));
}

TEST_F(EnergyScales, DoNotApplyToChargesOfAnotherGate) {
    calibrate({"--of", "charge", "--energies", "511,1274.5"});
    process(file(), {"calo.sample_ns=2", "peaks.gate=peak", "peaks.long_samples=3"});
    EXPECT_THAT(refusal({"histogram", "2", "--x", "energy_kev"}), HasSubstr("before the peak to 3 after"));
}

TEST_F(EnergyScales, ApplyToAnotherFileOnlyIfItsDetectorIsNamed) {
    calibrate({"--energies", "511,1274.5"});
    process(writeLines({661.7 / 0.8}, 500, "sample.npy"));
    EXPECT_THAT(refusal({"histogram", "2", "--x", "energy_kev"}), HasSubstr("calib.detector"));
    EXPECT_NEAR(caesiumOf("2", {"calib.detector=made"}), 661.7, 2);
}

TEST_F(EnergyScales, AnAmbiguousLineNeedsItsPlace) {
    const Outcome unsure = call({"calib", "energy", "1", "--energies", "661.7"});
    EXPECT_EQ(unsure.status, 1);
    EXPECT_THAT(errorOf(unsure), HasSubstr("--near"));
    EXPECT_EQ(count("SELECT count(*) FROM calibration_sets"), 0);
    EXPECT_NEAR(calibrate({"--energies", "661.7", "--near", "820"}).at("kev_per_unit"), 0.8, 0.002);
}

TEST_F(EnergyScales, TravelInAnExport) {
    calibrate({"--of", "charge", "--energies", "511,1274.5"});
    succeeded(call({"calib", "export", "--out", scratch() / "scale.csv"}));
    const std::string other = scratch() / "other.sqlite";
    succeeded(call({"calib", "import", scratch() / "scale.csv", "--db", other}));
    const Arguments energies{firstFile(), "--x", "energy_kev"};
    EXPECT_EQ(histogram({firstFile(), "--x", "energy_kev", "--db", other}).at("mean"),
              histogram(energies).at("mean"));
}

}  // namespace
}  // namespace beambench::test
