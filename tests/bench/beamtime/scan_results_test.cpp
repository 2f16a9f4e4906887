// The shipped scans find what the emulator was given.

#include "bench/support/moments.hpp"
#include "boards/detector/pulse_shape.hpp"
#include "scan_fixture.hpp"

namespace beambench::test {
namespace {

class Seeded : public Scans, public testing::WithParamInterface<int> {
protected:
    static Texts seeded(Texts more) {
        more.insert(more.begin(),
                    {fmt::format("beam.seed={}", GetParam()), fmt::format("emulator.seed={}", GetParam())});
        return more;
    }
    static emulator::CrateDetector detectorWith(const Texts& settings) {
        return bench::makeDetector(bench::loadSettings({}, testBeam(settings)));
    }
};

INSTANTIATE_TEST_SUITE_P(Scans, Seeded, testing::Values(1, 2));

TEST_P(Seeded, EnergyScanFindsTheStochasticTerm) {
    const double planted = GetParam() == 1 ? 4.6 : 8.3;
    const nlohmann::json report =
        done(scan({"energy_scan"},
                  seeded({fmt::format("emulator.stochastic_percent={}", planted), "procedure.run_events=2000"})));
    EXPECT_NEAR(report.at("results").at("stochastic_percent"), planted, 0.08 * planted);
    EXPECT_LT(report.at("results").at("constant_percent"), 1.5);
    EXPECT_LT(report.at("results").at("nonlinearity_percent"), 1);
    EXPECT_THAT(report.at("runs"), testing::ElementsAre(2, 3, 4, 5, 6, 7));
}

TEST_P(Seeded, TimingResolutionFindsThePhotonsAndTheClock) {
    const double photons = 30 * GetParam();
    const double clock = 20 * GetParam();
    const nlohmann::json report =
        done(scan({"timing_resolution"},
                  seeded({fmt::format("emulator.photon_time_ps={}", photons),
                          fmt::format("emulator.clock_jitter_ps={}", clock), "procedure.run_events=2000"})));
    EXPECT_LT(pull(report, "stochastic_ps", photons), 3) << report;
    EXPECT_LT(pull(report, "constant_ps", clock), 3) << report;
    EXPECT_LT(pull(report, "resolution_at_3_gev_ps", std::hypot(photons / std::sqrt(3), clock)), 3) << report;
}

// The truth is worked out here from the emulator's true pulses, with no samples, fits or stored runs.
TEST_P(Seeded, PositionScanFindsTheUniformityAndTheResolution) {
    const Texts settings = seeded({fmt::format("emulator.shower_wander_mm={}", 2.3 * GetParam())});
    const emulator::CrateDetector detector = detectorWith(settings);
    bench::Moments energies;
    bench::Moments misses;
    for (std::uint64_t index = 0; const double offset : {-12.5, -6.25, 0.0, 6.25, 12.5}) {
        bench::Moments energy;
        for (emulator::Shot shot; energy.count() < 4000; ++index) {
            detector.shoot(emulator::ShotKind::TestBeam, index, {88, 48}, shot, {.stageXMm = 150 + offset});
            std::map<std::size_t, double> heights;
            double sum = 0;
            for (std::size_t c = 0; c < shot.pulses.size(); ++c) {
                if (!shot.pulses[c].empty() && shot.pulses[c].front().height > 12) {
                    sum += heights[c] = shot.pulses[c].front().height;
                }
            }
            double weights = 0;
            double x = 0;
            for (const auto& [c, height] : heights) {
                const double weight = std::max(4.5 + std::log(height / sum), 0.0);
                weights += weight;
                x += weight * detector.places()[c].x;
            }
            energy.add(sum);
            misses.add((25 * (x / weights - 5)) + offset);
        }
        energies.add(energy.mean());
    }
    const nlohmann::json report = done(scan({"position_scan", "--sweep", "stage.y.offset_mm=0"}, settings));
    EXPECT_LT(pull(report, "resolution_mm", misses.rms()), 3) << report << misses.rms();
    EXPECT_LT(pull(report, "uniformity_percent", 100 * energies.width() / energies.mean()), 3) << report;
    EXPECT_LT(pull(report, "crystal_mm", 25), 3) << report;
    EXPECT_NEAR(report.at("results").at("resolution_mm"), GetParam() == 1 ? 2 : 3.4, 0.3);
}

TEST_P(Seeded, IvCurveFindsTheBreakdownVoltage) {
    const double planted = 62.03 + (1.31 * GetParam());
    const nlohmann::json report =
        done(scan({"iv_curve"}, seeded({fmt::format("emulator.breakdown_volts={}", planted)})));
    EXPECT_LT(pull(report, "breakdown_volts", planted), 3.5) << report;
    EXPECT_LT(report.at("results").at("breakdown_volts_error"), 0.01);
}

TEST_P(Seeded, SinglePeFindsEachSensorsGainDarkRateAndCrosstalk) {
    const Texts settings =
        seeded({"crate.channels=10", "emulator.gain=25", fmt::format("emulator.dark_khz={}", 400 * GetParam()),
                fmt::format("emulator.crosstalk_percent={}", 8 * GetParam()), "calo.pedestal_samples=4096"});
    const emulator::CrateDetector detector = detectorWith(settings);
    // A peak's height is its highest sample, which is a little below the top of the pulse.
    bench::Moments sampled;
    for (int i = 0; i < 100; ++i) {
        sampled.add(std::max(emulator::pulseShape(0.0125 * i), emulator::pulseShape((0.0125 * i) - 1.25)));
    }
    const nlohmann::json report = done(scan({"single_pe"}, settings));
    const db::ScanPoint point = pointsOf(1, "single_pe").at(0);
    std::map<std::string, bench::Moments> pulls;
    for (const auto& [c, seen] : point.channels) {
        const emulator::Sipm& truth = detector.truth(c).sipm;
        for (const auto& [name, value] :
             {std::pair<std::string, double>{"gain", truth.cellHeight * sampled.mean()},
              {"dark_rate", truth.darkKhz},
              {"crosstalk", -100 * std::expm1(-truth.crosstalk)}}) {
            pulls[name].add((seen.values.at(name) - value) / seen.values.at(name + "_error"));
        }
    }
    for (const auto& [name, own] : pulls) {
        EXPECT_EQ(own.count(), 10);
        EXPECT_LT(own.rms(), 1.7) << name << " is off by " << own.mean();
    }
    EXPECT_LT(pull(report, "dark_rate_khz", 400 * GetParam()), 3) << report;
    EXPECT_LT(pull(report, "crosstalk_percent", 8 * GetParam()), 3) << report;
}

TEST_F(Scans, SinglePeNamesAThresholdThatHidesTheFirstCell) {
    const Outcome outcome =
        call(scan({"single_pe"}, {"crate.channels=2", "calo.threshold=33", "calo.pedestal_samples=4096"}));
    EXPECT_EQ(outcome.json.at("verdict"), "fail");
    EXPECT_THAT(outcome.json.at("failures").at(0).at("detail"), testing::HasSubstr("lower calo.threshold"));
    EXPECT_TRUE(outcome.json.at("results").at("dark_rate_khz").is_null());
}

TEST_F(Scans, AnIvCurveBelowTheBreakdownGivesNoVoltage) {
    const Outcome outcome = call(scan({"iv_curve"}, {"supply.volts=60"}));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_FALSE(outcome.json.contains("results") && outcome.json.at("results").contains("breakdown_volts"));
    EXPECT_THAT(outcome.json.at("scan_problems").at(0), testing::HasSubstr("shows no breakdown"));
}

}  // namespace
}  // namespace beambench::test
