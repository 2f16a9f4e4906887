#include "engine/fitting/spectrum_fit.hpp"

#include <gmock/gmock.h>
#include <gsl/gsl_randist.h>

#include <map>
#include <memory>

#include "engine/fitting/bumps.hpp"
#include "engine/fitting/line_match.hpp"

namespace beambench::test {
namespace {

using fitting::Shape;
using fitting::Spectrum;

/// Draws single entries with GSL's generators, which share nothing with the fits' models.
class MadeSpectrum {
public:
    MadeSpectrum(unsigned seed, std::size_t bins, double low, double high)
        : spectrum_{low, (high - low) / static_cast<double>(bins), std::vector<double>(bins)} {
        gsl_rng_set(random_.get(), seed + 1);
    }

    MadeSpectrum& add(double entries, const std::function<double(gsl_rng*)>& draw) {
        for (unsigned left = gsl_ran_poisson(random_.get(), entries); left > 0; --left) {
            const double bin = (draw(random_.get()) - spectrum_.low) / spectrum_.binWidth;
            if (bin >= 0 && bin < static_cast<double>(spectrum_.counts.size())) {
                ++spectrum_.counts[static_cast<std::size_t>(bin)];
            }
        }
        return *this;
    }

    MadeSpectrum& addLine(double entries, double mean, double sigma) {
        return add(entries, [=](gsl_rng* r) { return mean + gsl_ran_gaussian(r, sigma); });
    }
    MadeSpectrum& addFlat(double entries, double low, double high) {
        return add(entries, [=](gsl_rng* r) { return gsl_ran_flat(r, low, high); });
    }
    MadeSpectrum& addDecay(double entries, double start, double lifetime) {
        return add(entries, [=](gsl_rng* r) { return start + gsl_ran_exponential(r, lifetime); });
    }

    /// Each fired cell fires a Poisson number of others. With a `light` of 0 they are dark counts, of one cell.
    MadeSpectrum& addSipm(double entries, double light, double crosstalk, double gain, double noise) {
        return add(entries, [=](gsl_rng* r) {
            unsigned cells = light > 0 ? gsl_ran_poisson(r, light) : 1;
            for (unsigned done = 0; done < cells; ++done) {
                cells += gsl_ran_poisson(r, -std::log(1 - crosstalk));
            }
            return (gain * cells) + gsl_ran_gaussian(r, std::hypot(noise, 0.05 * gain * std::sqrt(cells)));
        });
    }

    [[nodiscard]] const Spectrum& spectrum() const { return spectrum_; }

private:
    std::unique_ptr<gsl_rng, decltype(&gsl_rng_free)> random_{gsl_rng_alloc(gsl_rng_mt19937), gsl_rng_free};
    Spectrum spectrum_;
};

struct PullCase {
    const char* name;
    Shape shape;
    Spectrum (*make)(unsigned seed);
    std::map<std::string, double> truth;
};

class FitPulls : public testing::TestWithParam<PullCase> {};

// With 200 seeds a right width would scatter by 5 %, so more are taken.
TEST_P(FitPulls, HaveAWidthOfOneAndNoBias) {
    constexpr unsigned kSeeds = 800;
    std::map<std::string, std::pair<double, double>> sums;
    double pValues = 0;
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
        SCOPED_TRACE(seed);
        fitting::SpectrumFit fit;
        ASSERT_NO_THROW(fit = fitSpectrum(GetParam().make(seed), GetParam().shape));
        pValues += fit.goodness.pValue;
        for (const auto& [name, truth] : GetParam().truth) {
            const double pull = (fit[name].value - truth) / fit[name].error;
            sums[name].first += pull / kSeeds;
            sums[name].second += pull * pull / kSeeds;
        }
    }
    for (const auto& [name, moments] : sums) {
        const double width = std::sqrt(moments.second - (moments.first * moments.first));
        RecordProperty(name, std::to_string(moments.first) + " " + std::to_string(width));
        EXPECT_NEAR(moments.first, 0, 0.2) << name;
        EXPECT_NEAR(width, 1, 0.1) << name;
    }
    EXPECT_NEAR(pValues / kSeeds, 0.5, 0.06);
}

INSTANTIATE_TEST_SUITE_P(
    Shapes, FitPulls,
    testing::Values(
        PullCase{"Gauss",
                 Shape::Gauss,
                 [](unsigned seed) { return MadeSpectrum(seed, 100, 0, 1000).addLine(3000, 431, 37).spectrum(); },
                 {{"mean", 431}, {"sigma", 37}, {"area", 3000}}},
        PullCase{"GaussInSparseBins",
                 Shape::Gauss,
                 [](unsigned seed) { return MadeSpectrum(seed, 400, -2, 2).addLine(400, -0.3, 0.25).spectrum(); },
                 {{"mean", -0.3}, {"sigma", 0.25}}},
        PullCase{"GaussInWideBins",
                 Shape::Gauss,
                 [](unsigned seed) { return MadeSpectrum(seed, 40, 0, 40).addLine(5000, 20.3, 1.1).spectrum(); },
                 {{"mean", 20.3}, {"sigma", 1.1}}},
        PullCase{"GaussOnASlope",
                 Shape::GaussOnLine,
                 [](unsigned seed) {
                     const auto falling = [](gsl_rng* r) { return 1000 * (1 - std::sqrt(gsl_rng_uniform(r))); };
                     return MadeSpectrum(seed, 500, 0, 1000).add(30000, falling).addLine(2000, 662, 9).spectrum();
                 },
                 {{"mean", 662}, {"sigma", 9}, {"area", 2000}}},
        PullCase{
            "Exponential",
            Shape::Exponential,
            [](unsigned seed) { return MadeSpectrum(seed, 100, 0, 20000).addDecay(3000, 330, 2197).spectrum(); },
            {{"lifetime", 2197}}},
        PullCase{"ExponentialOnAccidentals",
                 Shape::ExponentialOnFlat,
                 [](unsigned seed) {
                     return MadeSpectrum(seed, 100, 0, 20000)
                         .addDecay(5000, 330, 2197)
                         .addFlat(2000, 330, 20000)
                         .spectrum();
                 },
                 {{"lifetime", 2197}}},
        PullCase{"Landau",
                 Shape::Landau,
                 [](unsigned seed) {
                     const auto loss = [](gsl_rng* r) {
                         return 200 + (12 * (gsl_ran_landau(r) + 0.22278)) + gsl_ran_gaussian(r, 20);
                     };
                     return MadeSpectrum(seed, 100, 0, 1000).add(6000, loss).spectrum();
                 },
                 {{"mpv", 200}, {"width", 12}, {"sigma", 20}}},
        PullCase{"Photoelectrons",
                 Shape::Photoelectrons,
                 [](unsigned seed) {
                     return MadeSpectrum(seed, 200, -50, 350).addSipm(10000, 1.6, 0.12, 40, 5).spectrum();
                 },
                 {{"gain", 40}, {"noise", 5}, {"crosstalk", 0.12}, {"photoelectrons", 1.6}, {"pedestal", 0}}}),
    [](const auto& info) { return info.param.name; });

TEST(SpectrumFit, FindsTheGainOfDarkCountsWithoutAPedestalPeak) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        const auto fit = fitSpectrum(MadeSpectrum(seed, 200, 0, 250).addSipm(50000, 0, 0.2, 40, 4).spectrum(),
                                     Shape::Photoelectrons);
        EXPECT_NEAR(fit["gain"].value, 40, 0.3);
        EXPECT_NEAR(fit["crosstalk"].value, 0.2, 4 * fit["crosstalk"].error);
    }
}

TEST(SpectrumFit, CountsPhotoelectronsFromThePedestalEvenIfItsPeakIsEmpty) {
    const auto fit =
        fitSpectrum(MadeSpectrum(1, 400, 0, 1000).addSipm(50000, 9, 0.1, 40, 4).spectrum(), Shape::Photoelectrons);
    EXPECT_NEAR(fit["gain"].value, 40, 0.2);
    EXPECT_NEAR(fit["photoelectrons"].value, 9, 0.2);
}

TEST(SpectrumFit, TakesTheLargestOfSeveralLines) {
    const auto made = MadeSpectrum(1, 300, 0, 600)
                          .addLine(2000, 100, 4)
                          .addLine(5000, 300, 12)
                          .addLine(3000, 370, 12)
                          .spectrum();
    EXPECT_NEAR(fitSpectrum(made, Shape::Gauss)["mean"].value, 300, 1);
    EXPECT_NEAR(fitSpectrum(made, Shape::Gauss, {{80, 120}})["mean"].value, 100, 0.5);
}

TEST(SpectrumFit, ConvergesWhereTheBackgroundIsZero) {
    for (unsigned seed = 0; seed < 100; ++seed) {
        const auto made = MadeSpectrum(seed, 100, 0, 1000).addLine(1000, 500, 30).spectrum();
        EXPECT_NEAR(fitSpectrum(made, Shape::GaussOnLine)["sigma"].value, 30, 4);
        EXPECT_NEAR(fitSpectrum(made, Shape::GaussOnLine, {{0, 1000}})["sigma"].value, 30, 4);
    }
}

TEST(SpectrumFit, ALandauNeedsNoSmearing) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        const auto loss = [](gsl_rng* r) { return 200 + (12 * (gsl_ran_landau(r) + 0.22278)); };
        EXPECT_NEAR(
            fitSpectrum(MadeSpectrum(seed, 200, 0, 1000).add(5000, loss).spectrum(), Shape::Landau)["mpv"].value,
            200, 2.5);
    }
}

TEST(SpectrumFit, IsNotThrownOffByAStrayCountInTheRange) {
    Spectrum made = MadeSpectrum(1, 100, 0, 1000).addLine(20000, 500, 20).spectrum();
    made.counts[70] = 1;
    EXPECT_NEAR(fitSpectrum(made, Shape::Gauss, {{0, 1000}})["sigma"].value, 20, 0.4);
}

TEST(SpectrumFit, GivesNoNumbersForAFlatSpectrum) {
    for (unsigned seed = 0; seed < 4; ++seed) {
        const Spectrum flat = MadeSpectrum(seed, 100, 0, 1000).addFlat(20000, 0, 1000).spectrum();
        for (const Shape shape :
             {Shape::Gauss, Shape::GaussOnLine, Shape::Exponential, Shape::Landau, Shape::Photoelectrons}) {
            EXPECT_THROW(std::ignore = fitSpectrum(flat, shape), fitting::FitError)
                << seed << ' ' << static_cast<int>(shape);
        }
    }
}

TEST(SpectrumFit, GivesNoNumbersForTooFewCountsOrBins) {
    Spectrum spike{0, 1, std::vector<double>(50)};
    for (const double counts : {0, 5, 1000}) {
        spike.counts[20] = counts;
        for (std::size_t shape = 0; shape < fitting::kShapeNames.size(); ++shape) {
            EXPECT_THROW(std::ignore = fitSpectrum(spike, static_cast<Shape>(shape)), fitting::FitError) << shape;
        }
    }
}

TEST(Bumps, AreRarelyMadeByNoise) {
    std::size_t found = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        found +=
            fitting::findBumps(MadeSpectrum(seed, 1000, 0, 1000).addDecay(20000, 0, 400).spectrum().counts).size();
    }
    EXPECT_LE(found, 1);
}

/// Potassium, cobalt's pair, caesium and an X-ray line over a falling background, at 0.4 keV for each count.
Spectrum gammaSpectrum() {
    MadeSpectrum made(3, 4096, 0, 4096);
    made.addDecay(300000, 0, 900);
    for (const auto& [kev, entries] :
         {std::pair{75.0, 9000}, {661.7, 8000}, {1173.2, 5000}, {1332.5, 4500}, {1460.8, 400}}) {
        made.addLine(entries, (kev - 3) / 0.4, 2 + (kev / 1000));
    }
    return made.spectrum();
}

TEST(EnergyLines, AreAllFoundOnceAndGiveTheScale) {
    const std::vector<fitting::SpectrumFit> lines = findLines(gammaSpectrum());
    ASSERT_EQ(lines.size(), 5);
    const std::vector<double> energies{661.7, 1173.2, 1332.5};
    EXPECT_THAT(matchLines(lines, energies), testing::ElementsAre(1, 2, 3));
    const std::vector<fitting::Measured> places{lines[1]["mean"], lines[2]["mean"], lines[3]["mean"]};
    const fitting::StraightScale scale = fitting::fitScale(places, energies);
    EXPECT_NEAR(scale.slope.value, 0.4, 4 * scale.slope.error);
    EXPECT_NEAR(scale.offset.value, 3, 4 * scale.offset.error);
    EXPECT_LT(scale.offset.error, 0.2);
}

TEST(EnergyLines, TheEdgeOfAThresholdIsNone) {
    const Spectrum made =
        MadeSpectrum(1, 1000, 0, 4000).addDecay(200000, 100, 900).addLine(1500, 1654, 6).spectrum();
    EXPECT_EQ(findLines(made).size(), 1);
    EXPECT_NEAR(fitSpectrum(made, Shape::GaussOnLine)["mean"].value, 1654, 1.5);
}

TEST(EnergyLines, AWeakLineAtTheEndOfTheRangeIsFound) {
    Spectrum made = MadeSpectrum(1, 228, 400, 1312).addLine(90, 511, 8).addLine(60, 1275, 12).spectrum();
    made.counts.back() = 0;
    EXPECT_EQ(findLines(made).size(), 2);
}

TEST(EnergyLines, APairIsToldByItsSpacing) {
    EXPECT_THAT(matchLines(findLines(gammaSpectrum()), std::vector{1173.2, 1332.5}), testing::ElementsAre(2, 3));
}

TEST(EnergyLines, OneEnergyIsRefusedIfSeveralLinesAreAlike) {
    EXPECT_THROW(std::ignore = matchLines(findLines(gammaSpectrum()), std::vector{661.7}), fitting::FitError);
}

TEST(EnergyLines, EnergiesThatNoLinesHaveAreRefused) {
    EXPECT_THROW(std::ignore = matchLines(findLines(gammaSpectrum()), std::vector{122.0, 344.3, 1408.0}),
                 fitting::FitError);
}

}  // namespace
}  // namespace beambench::test
