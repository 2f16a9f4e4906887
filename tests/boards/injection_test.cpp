// The emulator's flash at the injection, the sag of the gains after it, and the laser's shots within fills.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "bench/emulation/emulation.hpp"

namespace beambench::test {
namespace {

/// One fill of 50 µs, whose injection is at sample 8000, which is 10 µs.
struct InjectedFill {
    static constexpr std::uint32_t kSamples = 40000;

    explicit InjectedFill(const std::vector<std::string>& settings, std::uint64_t fill = 0,
                          const emulator::Conditions& conditions = {})
        : detector(bench::makeDetector(seeded(settings))) {
        detector.shoot(emulator::ShotKind::Fill, fill, {kSamples}, shot, conditions);
    }

    static bench::Settings seeded(std::vector<std::string> settings) {
        settings.emplace_back("beam.seed=1");
        return bench::loadSettings({}, settings);
    }

    [[nodiscard]] std::vector<std::int16_t> samples(std::size_t channel) const {
        std::vector<std::int16_t> all(kSamples);
        detector.digitize(shot, channel, 0, all);
        return all;
    }

    emulator::CrateDetector detector;
    emulator::Shot shot;
};

TEST(Injection, TheFlashIsAddedToNoiseAndPulsesUpToTheAdcsLimit) {
    const InjectedFill fill({"emulator.flash_mev=8000"});
    const std::vector<std::int16_t> with = fill.samples(20);
    const std::vector<std::int16_t> without = InjectedFill({}).samples(20);
    EXPECT_EQ(with[8000], 2047);
    for (std::size_t t = 0; t < with.size(); ++t) {
        const double us = (static_cast<double>(t) - 8000) / 800;
        const double flash = us < 0 ? 0 : 8000 * fill.detector.truth(20).gain * std::exp(-us / 1.5);
        ASSERT_NEAR(with[t], std::min(without[t] + flash, 2047.0), 1.1) << t;
    }
}

TEST(Injection, TheFlashIsTheSameHoweverTheWaveformIsCut) {
    const InjectedFill fill({"emulator.flash_mev=8000"});
    std::vector<std::int16_t> pieces(InjectedFill::kSamples);
    for (std::size_t first = 0; first < pieces.size(); first += 625) {
        fill.detector.digitize(fill.shot, 20, first, std::span(pieces).subspan(first, 625));
    }
    EXPECT_TRUE(pieces == fill.samples(20));
}

TEST(Injection, ADeadChannelSeesNoFlash) {
    EXPECT_LT(std::ranges::max(InjectedFill({"emulator.flash_mev=8000", "emulator.defects=dead:3"}).samples(3)),
              -1600);
}

TEST(Injection, WithoutBeamThereIsNoFlash) {
    EXPECT_LT(std::ranges::max(InjectedFill({"emulator.flash_mev=8000"}, 0, {.beam = false}).samples(3)), -1600);
}

TEST(Injection, EachChannelsPulsesSagByItsOwnDepth) {
    const InjectedFill steady({});
    const InjectedFill sagging({"emulator.sag_percent=20", "emulator.sag_us=12"});
    EXPECT_NE(sagging.detector.truth(0).sag, sagging.detector.truth(1).sag);
    for (std::size_t c = 0; c < 54; ++c) {
        const double depth = sagging.detector.truth(c).sag;
        EXPECT_NEAR(depth, 0.2, 0.06);
        ASSERT_FALSE(steady.shot.pulses[c].empty());
        for (std::size_t i = 0; const emulator::Pulse& pulse : steady.shot.pulses[c]) {
            const double us = (pulse.timeNs / 1000) - 10;
            EXPECT_NEAR(sagging.shot.pulses[c].at(i++).height,
                        pulse.height * (us < 0 ? 1 : 1 - (depth * std::exp(-us / 12))), 1e-6);
        }
    }
}

TEST(Injection, TheLaserFiresTenTimesInOneFillOfSoMany) {
    const auto laserPulses = [](std::uint64_t fill) {
        return InjectedFill({"beam.positrons_per_fill=0", "beam.in_fill_laser_every=3"}, fill).shot.pulses[5];
    };
    EXPECT_TRUE(laserPulses(1).empty());
    EXPECT_TRUE(laserPulses(2).empty());
    ASSERT_EQ(laserPulses(3).size(), 10);
    EXPECT_GT(laserPulses(3).front().timeNs, 9998);
    EXPECT_GT(std::abs(laserPulses(3).back().timeNs - laserPulses(6).at(9).timeNs), 10);
}

}  // namespace
}  // namespace beambench::test
