// The fit on Poisson counts drawn from the formula, which is written out again here.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "engine/precession/fit.hpp"

namespace beambench::test {
namespace {

using namespace precession;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Truth {
    double positrons = 1e8;
    double rPpm = 0;
    double asymmetry = 0.36;
    double cbo = 0;
    double cboRadPerUs = 2.34;
    double binUs = 0.1492;
};

std::vector<Bin> draw(const Truth& truth, unsigned seed) {
    std::mt19937_64 bits(seed);
    std::vector<Bin> bins;
    for (int i = 0; i * truth.binUs < 700; ++i) {
        const double t = (i + 0.5) * truth.binUs;
        const double omega = 2 * std::numbers::pi * 0.2291 * (1 + truth.rPpm * 1e-6);
        const double expected = truth.positrons * truth.binUs / 64.44 * std::exp(-t / 64.44) *
                                (1 + truth.asymmetry * std::cos((omega * t) + 2.08)) *
                                (1 + truth.cbo * std::exp(-t / 150) * std::cos((truth.cboRadPerUs * t) + 1));
        bins.push_back({t, static_cast<double>(std::poisson_distribution<std::int64_t>(expected)(bits))});
    }
    return bins;
}

void expectNear(Measured measured, double truth) {
    EXPECT_NEAR(measured.value, truth, 4 * measured.error);
}

TEST(Precession, FiveParametersComeBackWhereverRIs) {
    for (const double r : {0.0, 20000.0, -20000.0, 99000.0}) {
        const Fit fit = fitHistogram(draw({.rPpm = r}, 1), {});
        EXPECT_FALSE(fit.cbo);
        expectNear(fit.rPpm, r);
        expectNear(fit.lifetimeUs, 64.44);
        expectNear(fit.asymmetry, 0.36);
        expectNear(fit.phase, 2.08);
        expectNear(fit.counts, 1e8 * 0.1492 / 64.44);
        EXPECT_GT(fit.pValue, 1e-3);
        EXPECT_EQ(fit.ndf, fit.residuals.size() - 5);
        // The textbook error, sqrt(2) / (omega tau A sqrt(N)), for the counts after the start.
        EXPECT_NEAR(fit.rPpm.error,
                    1e6 * std::sqrt(2 / (1e8 * std::exp(-30.2 / 64.44))) / (1.43948 * 64.44 * 0.36), 0.2);
    }
}

TEST(Precession, CboTermsAreTakenWhenTheDataNeedThem) {
    for (const double omega : {2.34, 2.60}) {
        const std::vector<Bin> bins = draw({.positrons = 1e9, .cbo = 0.004, .cboRadPerUs = omega}, 2);
        const Fit fit = fitHistogram(bins, {});
        const CboTerms cbo = fit.cbo.value_or(CboTerms{});
        expectNear(cbo.amplitude, 0.004);
        expectNear(cbo.radPerUs, omega);
        expectNear(cbo.decayPerUs, 1.0 / 150);
        expectNear(cbo.phase, 1);
        EXPECT_GT(fit.pValue, 1e-3);

        const Fit plain = fitHistogram(bins, {.model = Model::FiveParameters});
        EXPECT_LT(plain.pValue, 1e-9);
        EXPECT_NEAR(std::ranges::max(residualSpectrum(plain), {}, &SpectrumPoint::power).mhz,
                    omega / (2 * std::numbers::pi), 0.002);
    }
}

TEST(Precession, PullsAreStandardAtAnyNumberOfCounts) {
    constexpr unsigned kSeeds = 200;
    for (const double positrons : {2e4, 1e8}) {
        double sum = 0;
        double squares = 0;
        double reducedChi2 = 0;
        for (unsigned seed = 0; seed < kSeeds; ++seed) {
            const Fit fit =
                fitHistogram(draw({.positrons = positrons, .rPpm = 40, .cbo = 0.004, .binUs = 0.5968}, seed), {});
            const double pull = (fit.rPpm.value - 40) / fit.rPpm.error;
            sum += pull;
            squares += pull * pull;
            reducedChi2 += fit.chi2 / static_cast<double>(fit.ndf);
        }
        EXPECT_NEAR(sum / kSeeds, 0, 0.2);
        EXPECT_NEAR(std::sqrt(squares / kSeeds), 1, 0.15);
        EXPECT_NEAR(reducedChi2 / kSeeds, 1, 0.03);
    }
}

TEST(Precession, LaterStartsStayWithinTheAllowedDrift) {
    const std::vector<Bin> bins = draw({}, 3);
    const std::vector<StartScanPoint> scan = scanStart(bins, {}, fitHistogram(bins, {}));
    ASSERT_EQ(scan.size(), 21);
    EXPECT_NEAR(scan.back().rPpm.error / scan.front().rPpm.error, std::exp(50 / 64.44), 0.05);
    for (const StartScanPoint& point : scan) {
        EXPECT_NEAR(point.rPpm.value, scan.front().rPpm.value, 4 * point.allowedDriftPpm);
    }
}

TEST(Precession, EmptyBinsPastTheDataAreLeftOut) {
    std::vector<Bin> bins = draw({}, 4);
    for (Bin& bin : bins) {
        bin.counts = bin.us > 40 && bin.us < 300 ? bin.counts : 0;
    }
    const Fit fit = fitHistogram(bins, {});
    EXPECT_NEAR(fit.residuals.front().us, 40, 0.15);
    EXPECT_NEAR(fit.residuals.back().us, 300, 0.15);
    EXPECT_GT(fit.pValue, 1e-3);
}

TEST(Precession, DataWithoutAFrequencyAreRefusedWithTheReason) {
    const auto refuses = [](const std::vector<Bin>& bins, const FitOptions& options, const char* cause) {
        EXPECT_THAT([&] { std::ignore = fitHistogram(bins, options); }, ThrowsMessage<FitError>(HasSubstr(cause)));
    };
    refuses({}, {}, "only 0 bins");
    refuses(draw({}, 5), {.startUs = 100, .endUs = 50}, "only 0 bins");
    refuses(draw({.positrons = 1e-9}, 5), {}, "from 0 counts");
    refuses(draw({.positrons = 200}, 5), {}, "take more data");
    refuses(draw({.asymmetry = 0}, 5), {}, "no precession");
    refuses(draw({.rPpm = 300000}, 5), {}, "within 10 %");
    refuses(draw({.binUs = 2}, 5), {}, "too wide");
}

TEST(Blinding, APhraseAlwaysGivesTheSameOffset) {
    EXPECT_EQ(blindingOffsetPpm("a phrase"), blindingOffsetPpm("a phrase"));
}

TEST(Blinding, OffsetsSpreadAsTheExperimentsDo) {
    constexpr int kPhrases = 5000;
    double sum = 0;
    double inTails = 0;
    for (int i = 0; i < kPhrases; ++i) {
        const double offset = blindingOffsetPpm(std::to_string(i));
        ASSERT_LT(std::abs(offset), 29);
        sum += offset;
        inTails += std::abs(offset) > 24 ? 1 : 0;
    }
    EXPECT_NEAR(sum / kPhrases, 0, 0.8);
    EXPECT_NEAR(inTails / kPhrases, 0.0496, 0.012);
}

}  // namespace
}  // namespace beambench::test
