#include "engine/precession/t_method.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace beambench::test {
namespace {

using namespace precession;

TEST(TSpectrum, HitsWithinTheDeadTimeCountAsOne) {
    TSpectrum spectrum({.binNs = 100, .energyCutMev = 1700}, 300, 0.1);
    spectrum.add(std::array<Hit, 6>{{{-50, 2000}, {10, 1000}, {14, 1000}, {150, 1000}, {155, 1000}, {400, 2000}}});
    const std::vector<Bin> bins = spectrum.bins(Pileup::Keep);
    ASSERT_EQ(bins.size(), 3);
    EXPECT_DOUBLE_EQ(bins[0].us, 0.05);
    EXPECT_EQ(bins[0].counts, 1);
    EXPECT_EQ(bins[1].counts + bins[2].counts, 0);
    EXPECT_EQ(spectrum.energies().at(20).seen, 2);
    EXPECT_EQ(spectrum.energies().at(40).seen, 0);
}

// With hits of 1000 MeV alone, whatever passes the cut is pile-up. The rate differs from fill to fill.
TEST(TSpectrum, SubtractsPileUpWithoutKnowingTheRate) {
    constexpr double kEndNs = 1e6;
    std::mt19937 bits(1);
    TSpectrum spectrum({.binNs = 1000}, kEndNs, 0);
    for (int fill = 0; fill < 400; ++fill) {
        std::exponential_distribution gap(fill % 2 == 0 ? 0.002 : 0.008);
        std::vector<Hit> hits{{gap(bits), 1000}};
        while (hits.back().ns < kEndNs) {
            hits.push_back({hits.back().ns + gap(bits), 1000});
        }
        spectrum.add(hits);
    }
    const auto all = static_cast<double>(spectrum.hits());
    const std::vector<EnergyBin> energies = spectrum.energies();
    EXPECT_LT(energies[20].seen, 0.95 * all);
    EXPECT_NEAR(energies[20].corrected, all, 0.001 * all);
    EXPECT_NEAR(energies[40].corrected, 0, 0.015 * energies[40].seen);
    EXPECT_NEAR(energies[60].corrected, 0, 0.0006 * all);  // pairs alone would leave 0.002
}

TEST(TSpectrum, GivesTheVarianceOfItsCorrectedCounts) {
    constexpr double kEndNs = 1e6;
    std::mt19937 bits(2);
    std::exponential_distribution gap(0.008);
    std::uniform_real_distribution energy(0.0, 1900.0);
    TSpectrum spectrum({.binNs = 250}, kEndNs, 0);
    for (int fill = 0; fill < 300; ++fill) {
        std::vector<Hit> hits{{gap(bits), 0}};
        while (hits.back().ns < kEndNs) {
            hits.push_back({hits.back().ns + gap(bits), energy(bits)});
        }
        spectrum.add(hits);
    }
    const double expected = 300 * 250 * 0.008 * 200 / 1900;
    double chi2 = 0;
    const std::vector<Bin> bins = spectrum.bins(Pileup::Subtract);
    for (const Bin& bin : bins) {
        chi2 += std::pow(bin.counts - expected, 2) / bin.varianceAt(expected);
    }
    EXPECT_GT(bins[100].dispersion, 1.15);
    EXPECT_NEAR(chi2 / static_cast<double>(bins.size()), 1, 0.07);
}

}  // namespace
}  // namespace beambench::test
