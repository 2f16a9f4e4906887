// A run with a flash, a sag of the gains and laser shots within fills, from the emulator to the fitted precession.

#include <gmock/gmock.h>

#include "bench/emulation/emulation.hpp"
#include "bench/pipeline/live_spectra.hpp"
#include "bench/workloads/calo/precession_study.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

class SaggingRun : public Cli {
protected:
    /// The fills are short and the sag is deep, so that a few fills show it.
    static std::vector<std::string> planted(const std::vector<std::string>& more = {}) {
        std::vector<std::string> all{"crate.channels=18",       "crate.samples=80000",
                                     "beam.lifetime_us=64.44",  "beam.positrons_per_fill=1500",
                                     "emulator.flash_mev=8000", "emulator.flash_us=0.2",
                                     "emulator.sag_percent=50", "beam.in_fill_laser_every=2"};
        all.insert(all.end(), more.begin(), more.end());
        return all;
    }

    std::filesystem::path takeFills(std::uint64_t fills, const std::vector<std::string>& more = {}) {
        return take(request(fills, planted(more))).files.at(0);
    }

    nlohmann::json fit(const std::filesystem::path& file, const std::string& setting = "calib.sag=on") {
        return call({"fit", file, "--set", "fit.start_us=3", "--set", "fit.model=five", "--set", setting}).json;
    }

    static double number(const nlohmann::json& object, const char* key) { return object.at(key).get<double>(); }

    static void expectPlantedSag(const nlohmann::json& row) {
        const emulator::CrateDetector detector =
            bench::makeDetector(smallSettings(planted({"crate.number=" + row.at("crate").dump()})));
        double percent = 0;
        for (std::size_t c = 0; c < 18; ++c) {
            percent += 100 * detector.truth(c).sag / 18;
        }
        EXPECT_NEAR(number(row, "depth_percent"), percent, 4 * number(row, "depth_err_percent"));
        EXPECT_NEAR(number(row, "recovery_us"), 9, 4 * number(row, "recovery_err_us"));
        EXPECT_LT(number(row, "recovery_err_us"), 0.5);
    }
};

TEST_F(SaggingRun, ThePrecessionIsRightOnlyWithTheCorrection) {
    const auto file = takeFills(500);
    const nlohmann::json corrected = fit(file);
    const nlohmann::json uncorrected = fit(file, "calib.sag=off");
    EXPECT_EQ(corrected.at("fills"), 500);
    expectPlantedSag(corrected.at("sag").at(0));
    EXPECT_FALSE(uncorrected.contains("sag"));
    for (const char* method : {"t_method", "q_method"}) {
        const nlohmann::json& right = corrected.at(method);
        EXPECT_NEAR(number(right, "r_ppm"), 0, 3 * number(right, "r_err_ppm")) << method;
        EXPECT_GT(number(right, "p_value"), 0.001) << method;
        EXPECT_LT(number(uncorrected.at(method), "p_value"), 1e-9) << method;
    }
    EXPECT_GT(std::abs(number(uncorrected.at("t_method"), "r_ppm")),
              4 * number(corrected.at("t_method"), "r_err_ppm"));
}

TEST_F(SaggingRun, EachCrateHasASagOfItsOwn) {
    const nlohmann::json rows =
        fit(takeFills(40, {"experiment.crates=2", "experiment.timeout_seconds=100"})).at("sag");
    ASSERT_EQ(rows.size(), 2);
    EXPECT_EQ(rows.at(1).at("crate"), 2);
    std::ranges::for_each(rows, expectPlantedSag);
}

TEST_F(SaggingRun, ANewFitOfTheIslandsIsCorrectedToo) {
    const auto file = takeFills(40, {"pulses.fit=off"});
    expectPlantedSag(fit(file, "calib.use=latest").at("sag").at(0));
    EXPECT_THAT(errorOf(call({"fit", file})), testing::HasSubstr("at least 10 fills"));
}

TEST_F(SaggingRun, AnExportHasTheCorrectedEnergies) {
    const auto meanMev = [&](const std::filesystem::path& file, const char* setting) {
        const auto out = scratch() / "positrons.csv";
        EXPECT_EQ(call({"export", file, "--table", "positrons", "--out", out, "--force", "--set", setting}).status,
                  0);
        const std::vector<std::string> lines = linesOf(out);
        const std::string& names = lines.at(0);
        const auto column = std::ranges::count(names.substr(0, names.find("energy_mev")), ',');
        double sum = 0;
        for (const std::string& line : std::span(lines).subspan(1)) {
            std::size_t start = 0;
            for (auto left = column; left > 0; --left) {
                start = line.find(',', start) + 1;
            }
            sum += std::stod(line.substr(start));
        }
        return sum / static_cast<double>(lines.size() - 1);
    };
    const auto file = takeFills(40);
    const double steady = meanMev(takeFills(40, {"emulator.sag_percent=0"}), "calib.sag=off");
    EXPECT_NEAR(meanMev(file, "calib.sag=on") / steady, 1, 0.015);
    EXPECT_LT(meanMev(file, "calib.sag=off") / steady, 0.96);
}

TEST_F(SaggingRun, ALaterSubrunAloneIsCorrectedAsInTheWholeRun) {
    const auto files = take(request(40, planted({"record.subrun_mb=2"}))).files;
    ASSERT_GT(files.size(), 3);
    const auto whole = scratch() / "whole.csv";
    const auto part = scratch() / "part.csv";
    ASSERT_EQ(call({"export", files.front(), "--table", "positrons", "--out", whole}).status, 0);
    ASSERT_EQ(call({"export", files.at(2), "--single", "--table", "positrons", "--out", part}).status, 0);
    ASSERT_GT(linesOf(part).size(), 1);
    EXPECT_THAT(linesOf(whole), testing::Contains(linesOf(part).back()));
}

TEST_F(SaggingRun, TheFitSaysWhyItMadeNoCorrection) {
    for (const auto& [setting, cause] : {std::pair{"emulator.sag_percent=0", "show no sag"},
                                         {"emulator.laser_mev=0", "no laser shot within a fill"}}) {
        const nlohmann::json report = fit(takeFills(60, {setting}));
        EXPECT_EQ(report.at("sag").at(0).at("corrected"), false);
        EXPECT_THAT(report.at("left_out").dump(), testing::HasSubstr(cause));
    }
}

TEST(LivePlots, SayThatTheyLackTheCorrectionOnlyIfTheLaserMeasuresTheSag) {
    const auto lacksIt = [](const char* setting) {
        return bench::LiveSpectra(bench::loadSettings({}, {setting}), 80000, 1.25)
            .latest(true)
            ->lacksSagCorrection;
    };
    EXPECT_TRUE(lacksIt("beam.in_fill_laser_every=2"));
    EXPECT_FALSE(lacksIt("beam.in_fill_laser_every=0"));
}

TEST(SaggingHits, PullsAreStandardOnlyWithTheCorrection) {
    const auto study = [](const char* setting) {
        return bench::studyPrecession(
            bench::loadSettings({}, {"beam.seed=1", "beam.positrons_per_fill=2000", "crate.samples=100000",
                                     "fit.start_us=3", "fit.model=five", "beam.cbo_amplitude=0",
                                     "emulator.sag_percent=30", "beam.in_fill_laser_every=4", setting}),
            400, 30);
    };
    const bench::PrecessionStudy corrected = study("calib.sag=on");
    const bench::PrecessionStudy uncorrected = study("calib.sag=off");
    EXPECT_EQ(corrected.sagPercent.count(), 30);
    EXPECT_NEAR(corrected.tMethod.r.mean(), 0, 0.6);
    EXPECT_NEAR(corrected.tMethod.reducedChi2.mean(), 1, 0.05);
    EXPECT_NEAR(corrected.qMethod.reducedChi2.mean(), 1, 0.05);
    EXPECT_GT(std::abs(uncorrected.tMethod.r.mean()), 1.5);
    EXPECT_GT(uncorrected.tMethod.reducedChi2.mean(), 1.5);
}

}  // namespace
}  // namespace beambench::test
