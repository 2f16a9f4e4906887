// Both methods give back the frequency that went in: from the beam's hits, and through the whole chain.

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "bench/analysis/spectra.hpp"
#include "bench/emulation/hits.hpp"
#include "bench/workloads/calo/precession_study.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using namespace precession;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Short fills of a strong beam, with a strong CBO, keep this quick.
TEST(HitLevel, PullsAreStandardForADistortedBeam) {
    const bench::Settings settings =
        bench::loadSettings({}, {"beam.seed=1", "beam.r_ppm=300", "beam.positrons_per_fill=2000",
                                 "beam.cbo_amplitude=0.15", "crate.samples=240000", "fit.bin_ns=596.8"});
    const bench::PrecessionStudy study = bench::studyPrecession(settings, 100, 400);
    for (const bench::Pulls* pulls : {&study.tMethod, &study.qMethod}) {
        EXPECT_EQ(pulls->withCbo, 400);
        EXPECT_NEAR(pulls->r.mean(), 0, 0.2);
        EXPECT_NEAR(pulls->r.width(), 1, 0.15);
        EXPECT_NEAR(pulls->lifetime.mean(), 0, 0.25);
        EXPECT_NEAR(pulls->reducedChi2.mean(), 1, 0.03);
    }
    // Weighted by energy, the asymmetry is 1/7; a bin averages it down.
    const double halfBin = kNominalRadPerUs * 0.5968 / 2;
    EXPECT_NEAR(study.qMethod.asymmetry.mean(), std::sin(halfBin) / halfBin / 7, 0.002);
    EXPECT_LT(study.tMethodWithPileup.lifetime.mean(), -1);
}

TEST(HitLevel, AHundredMillionPositronsNeedThePileUpSubtraction) {
    const TSpectrum spectrum = bench::simulateHits(bench::loadSettings({}, {"beam.seed=2"}), 192500);
    EXPECT_NEAR(static_cast<double>(spectrum.hits()), 1e8, 1e6);
    const Fit clean = fitHistogram(spectrum.bins(Pileup::Subtract), {});
    const Fit piled = fitHistogram(spectrum.bins(Pileup::Keep), {});
    EXPECT_GT(clean.pValue, 0.002);
    EXPECT_NEAR(clean.rPpm.value, 0, 3 * clean.rPpm.error);
    EXPECT_NEAR(clean.lifetimeUs.value, 64.44, 3 * clean.lifetimeUs.error);
    EXPECT_GT(piled.chi2, clean.chi2 + 150);
    EXPECT_LT(piled.lifetimeUs.value, 64.44 - (10 * piled.lifetimeUs.error));
}

class Chain : public Cli {
protected:
    std::filesystem::path beam(std::uint64_t fills, std::vector<std::string> settings) {
        settings.insert(settings.begin(), {"crate.channels=18", "crate.samples=240000", "beam.lifetime_us=64.44",
                                           "beam.positrons_per_fill=1500", "beam.injection_sample=8000"});
        return take(request(fills, settings)).files.at(0);
    }

    bench::Spectra spectraOf(const std::vector<std::filesystem::path>& runs) {
        return bench::readSpectra(runs, {}, scratch() / "bench.sqlite");
    }
};

TEST_F(Chain, ReturnsTheInjectedFrequencyFromJoinedRunsByBothMethods) {
    for (const auto& [r, polarity] :
         {std::pair{20000, "calo.polarity=positive"}, {-20000, "calo.polarity=negative"}}) {
        const std::string injected = "beam.r_ppm=" + std::to_string(r);
        const Outcome outcome = call({"fit", beam(25, {injected, polarity}),
                                      beam(25, {injected, polarity, "beam.seed=6", "emulator.faults=bad_crc@3"})});
        ASSERT_EQ(outcome.status, 0);
        EXPECT_EQ(outcome.json.at("fills"), 49);
        for (const char* method : {"t_method", "q_method"}) {
            const auto value = [&](const char* key) { return outcome.json.at(method).at(key).get<double>(); };
            EXPECT_NEAR(value("r_ppm"), r, 3 * value("r_err_ppm")) << method;
            EXPECT_LT(value("r_err_ppm"), 1000) << method;
            EXPECT_NEAR(value("phase"), 2.08, 4 * value("phase_err")) << method;
            EXPECT_GT(value("p_value"), 0.001) << method;
            EXPECT_NEAR(value("chi2") / value("ndf"), 1, 0.15) << method;
        }
    }
}

TEST_F(Chain, ARunWithoutPulsesGivesTheQMethodUntilItsIslandsAreFitted) {
    const auto file = beam(20, {"pulses.fit=off"});
    EXPECT_FALSE(call({"fit", file}).json.contains("t_method"));
    EXPECT_EQ(call({"fit", file, "--set", "calib.use=latest"}).json.at("t_method"),
              call({"fit", beam(20, {})}).json.at("t_method"));
}

TEST_F(Chain, AMethodThatFailsLeavesTheOthersResult) {
    const auto file = beam(20, {"pulses.fit=off"});
    const Outcome half = call({"fit", file, "--set", "calib.use=latest", "--set", "fit.energy_cut_mev=9000"});
    EXPECT_EQ(half.status, 1);
    EXPECT_TRUE(half.json.contains("q_method") && !half.json.contains("t_method"));
    EXPECT_THAT(half.json.at("error").get<std::string>(), HasSubstr("t_method: no precession"));
}

TEST_F(Chain, RefusesRunsThatCannotBeJoined) {
    const auto first = beam(2, {});
    const auto refuses = [&](const std::filesystem::path& second, const char* cause) {
        EXPECT_THAT([&] { spectraOf({first, second}); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    };
    refuses(first, "is also in");
    refuses(beam(2, {}), "different seeds");
    refuses(beam(2, {"beam.seed=6", "calo.sum_decimation=64"}), "decimation");
}

TEST_F(Chain, ARecordingIsFittedOnlyWithASamplePeriod) {
    const auto waveforms = simulate("a.npy", 1);
    EXPECT_THAT([&] { spectraOf(replay(waveforms).files); },
                ThrowsMessage<InputError>(HasSubstr("calo.sample_ns")));
    EXPECT_EQ(spectraOf(replay(waveforms, {"calo.sample_ns=1.25"}).files).q.fills(), 1);
}

TEST_F(Chain, OneDamagedFillIsLeftOutInTheSingular) {
    EXPECT_THAT(spectraOf({take(request(2, {"emulator.faults=bad_crc@1"})).files.at(0)}).leftOut,
                testing::Contains(testing::EndsWith(": 1 damaged fill is left out")));
}

TEST_F(Chain, TheQMethodRefusesTooFewFills) {
    const auto first = beam(2, {});
    EXPECT_THAT([&] { std::ignore = spectraOf({first}).q.bins({}); },
                ThrowsMessage<FitError>(HasSubstr("there are 2")));
}

}  // namespace
}  // namespace beambench::test
