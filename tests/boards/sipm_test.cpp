#include "boards/detector/sipm.hpp"

#include <gtest/gtest.h>

#include "bench/emulation/emulation.hpp"
#include "bench/support/moments.hpp"
#include "boards/detector/random.hpp"

namespace beambench::test {
namespace {

emulator::CrateDetector calorimeterWith(std::vector<std::string> settings) {
    settings.emplace_back("beam.seed=1");
    return bench::makeDetector(bench::loadSettings({}, settings));
}

// The number of cells that one fired cell ends up firing has Borel's distribution.
TEST(Sipm, CrosstalkFollowsBorelsDistribution) {
    emulator::Random random(1, emulator::Purpose::Light);
    std::vector<emulator::Pulse> pulses;
    emulator::Sipm{.cellHeight = 1, .darkKhz = 1000, .crosstalk = 0.2}.addDarkCounts(1e8, random, pulses);
    EXPECT_NEAR(static_cast<double>(pulses.size()), 1e5, 1000);
    for (const double cells : {1, 2, 3, 4}) {
        const double expected =
            1e5 * std::exp(-0.2 * cells) * std::pow(0.2 * cells, cells - 1) / std::tgamma(cells + 1);
        const auto found =
            std::ranges::count(pulses, cells, [](emulator::Pulse own) { return std::round(own.height); });
        EXPECT_NEAR(static_cast<double>(found), expected, 4 * std::sqrt(expected)) << cells;
    }
}

TEST(Sipm, AfterpulsesComeLaterAndAreSmaller) {
    emulator::Random random(1, emulator::Purpose::Light);
    std::vector<emulator::Pulse> pulses;
    for (int flash = 0; flash < 10000; ++flash) {
        emulator::Sipm{.cellHeight = 1, .afterpulse = 0.1}.addFlash(0, 2, random, pulses);
    }
    std::erase_if(pulses, [](emulator::Pulse own) { return own.timeNs == 0; });
    EXPECT_NEAR(static_cast<double>(pulses.size()), 2000, 180);
    EXPECT_LT(std::ranges::max(pulses, {}, &emulator::Pulse::height).height, 1);
}

TEST(Sipm, AFaintLaserHasTheSameStatisticsAsABrightOne) {
    const emulator::CrateDetector detector =
        calorimeterWith({"emulator.laser_mev=6", "emulator.afterpulse_percent=0"});
    bench::Moments mev;
    for (emulator::Shot shot; mev.count() < 20000;) {
        detector.shoot(emulator::ShotKind::Laser, mev.count(), {64}, shot);
        mev.add(shot.pulses[0].empty() ? 0 : shot.pulses[0][0].height / detector.truth(0).gain);
    }
    EXPECT_NEAR(mev.mean(), 6 * detector.truth(0).laserShare, 0.1);
    EXPECT_NEAR(mev.width() * mev.width() / mev.mean(), 1000 * 0.046 * 0.046, 0.1);
}

TEST(TestBeam, TheSpotMovesAgainstTheStage) {
    emulator::Shot shot;
    calorimeterWith({"beam.spot_mm=0"})
        .shoot(emulator::ShotKind::TestBeam, 0, {256, 160}, shot, {.stageXMm = 175, .stageYMm = 100});
    EXPECT_DOUBLE_EQ(shot.positrons.at(0).x, 3.5 / 9);
    EXPECT_DOUBLE_EQ(shot.positrons.at(0).y, 4.5 / 6);
}

}  // namespace
}  // namespace beambench::test
