// The Q-method gives back the frequency that went in: from the beam's hits, and through the whole chain.

#include <gmock/gmock.h>

#include <cmath>

#include "beambench/errors.hpp"
#include "bench/q_spectrum.hpp"
#include "boards/utca/random.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using namespace precession;
using testing::HasSubstr;
using testing::ThrowsMessage;

Fit fitOf(const QSpectrum& spectrum) {
    return fitHistogram(spectrum.bins({}), {});
}

TEST(QMethod, PullsAreStandardWithNoiseAndPedestalErrors) {
    constexpr std::uint64_t kSeeds = 400;
    constexpr QLayout kLayout{.firstEdgeUs = -10, .binUs = 0.64, .bins = 700};
    double sum = 0;
    double squares = 0;
    double reducedChi2 = 0;
    double asymmetry = 0;
    std::vector<emulator::Positron> positrons;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
        emulator::Random noise(seed, emulator::Purpose::NoisePool);
        QSpectrum spectrum(kLayout, kLayout.binUs);
        for (std::uint64_t fill = 0; fill < 60; ++fill) {
            // In MeV, about the default detector's noise and pedestal error.
            const double offset = 250 * noise.normal();
            std::vector<std::int64_t> qSum(kLayout.bins);
            std::ranges::generate(qSum, [&] { return std::llround(offset + (110 * noise.normal())); });
            emulator::drawFill({.positronsPerFill = 1000, .rPpm = 300}, seed, fill, 700 * 640, positrons);
            for (const emulator::Positron& positron : positrons) {
                qSum.at(static_cast<std::size_t>(positron.timeNs / 640)) += std::llround(positron.energyMev);
            }
            spectrum.add(qSum);
        }
        const Fit fit = fitOf(spectrum);
        const double pull = (fit.rPpm.value - 300) / fit.rPpm.error;
        sum += pull;
        squares += pull * pull;
        reducedChi2 += fit.chi2 / static_cast<double>(fit.ndf);
        asymmetry += fit.asymmetry.value;
    }
    RecordProperty("pull_mean", std::to_string(sum / kSeeds));
    RecordProperty("pull_width", std::to_string(std::sqrt(squares / kSeeds)));
    EXPECT_NEAR(sum / kSeeds, 0, 0.2);
    EXPECT_NEAR(std::sqrt(squares / kSeeds), 1, 0.15);
    EXPECT_NEAR(reducedChi2 / kSeeds, 1, 0.05);
    const double halfBin = kNominalRadPerUs * kLayout.binUs / 2;
    EXPECT_NEAR(asymmetry / kSeeds, std::sin(halfBin) / halfBin / 7, 0.002);
}

class QMethodChain : public RunTest {
protected:
    std::filesystem::path run(std::uint64_t fills, std::vector<std::string> settings) {
        settings.insert(settings.begin(), {"crate.channels=9", "crate.samples=240000", "beam.lifetime_us=64.44",
                                           "beam.positrons_per_fill=1500", "beam.injection_sample=8000"});
        return take(request(fills, settings)).files.at(0);
    }
};

TEST_F(QMethodChain, ReturnsTheInjectedFrequencyFromJoinedRuns) {
    for (const auto& [r, polarity] :
         {std::pair{20000, "calo.polarity=positive"}, {-20000, "calo.polarity=negative"}}) {
        const std::string injected = "beam.r_ppm=" + std::to_string(r);
        const std::array runs{run(25, {injected, polarity}),
                              run(25, {injected, polarity, "beam.seed=6", "emulator.faults=bad_crc@3"})};
        const QSpectrum spectrum = bench::readQSpectrum(runs, 149.2);
        EXPECT_EQ(spectrum.fills(), 49);
        const Fit fit = fitOf(spectrum);
        EXPECT_NEAR(fit.rPpm.value, r, 3 * fit.rPpm.error);
        EXPECT_LT(fit.rPpm.error, 1000);
        EXPECT_NEAR(fit.phase.value, 2.08, 4 * fit.phase.error);
        EXPECT_NEAR(fit.chi2 / static_cast<double>(fit.ndf), 1, 0.15);
    }
}

TEST_F(QMethodChain, RefusesRunsThatCannotBeJoinedAndTooFewFills) {
    const auto first = run(2, {});
    const auto refuses = [&](const std::filesystem::path& second, const char* cause) {
        EXPECT_THAT([&] { std::ignore = bench::readQSpectrum(std::array{first, second}, 149.2); },
                    ThrowsMessage<InputError>(HasSubstr(cause)));
    };
    refuses(first, "is also in");
    const auto waveforms = simulate("a.npy", 1);
    refuses(replay(waveforms).files.at(0), "calo.sample_ns");
    EXPECT_EQ(bench::readQSpectrum(replay(waveforms, {"calo.sample_ns=1.25"}).files, 149.2).fills(), 1);
    refuses(run(2, {}), "different seeds");
    refuses(run(2, {"beam.seed=6", "calo.sum_decimation=64"}), "decimation");
    EXPECT_THAT([&] { fitOf(bench::readQSpectrum(std::array{first}, 149.2)); },
                ThrowsMessage<FitError>(HasSubstr("there are 2")));
}

}  // namespace
}  // namespace beambench::test
