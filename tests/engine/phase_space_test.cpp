#include <gmock/gmock.h>

#include <numeric>

#include "beambench/errors.hpp"
#include "support/amplitude_fixture.hpp"

namespace beambench::test {
namespace {

using namespace amplitude;
using std::numbers::pi;

double mean(const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

TEST(PhaseSpace, IsOnShellToRounding) {
    for (const Process process : kAllProcesses) {
        const Collisions events = draw({process, 173, 346.000001, 13000, 4}, 20000);
        for (std::size_t i = 0; i < events.momenta.size(); ++i) {
            const Momentum& p = events.momenta[i];
            const double mass = i % particlesOf(process) / 2 == 1 ? 173 : 0;
            ASSERT_NEAR(std::hypot(std::hypot(p.x, p.y, p.z), mass) / p.e, 1, 1e-14)
                << processName(process) << ' ' << i;
        }
    }
}

TEST(PhaseSpace, IsBalancedToRounding) {
    for (const Process process : kAllProcesses) {
        const Collisions events = draw({process, 173, 346.000001, 13000, 4}, 20000);
        const std::size_t particles = particlesOf(process);
        for (std::size_t first = 0; first < events.momenta.size(); first += particles) {
            Momentum left;
            for (std::size_t i = 0; i < particles; ++i) {
                const Momentum& p = events.momenta[first + i];
                const double sign = i < 2 ? 1 : -1;
                left = {left.e + (sign * p.e), left.x + (sign * p.x), left.y + (sign * p.y),
                        left.z + (sign * p.z)};
            }
            // The hypot of three numbers can turn a NaN into 0, so the squares are added here.
            const double missing =
                std::sqrt((left.e * left.e) + (left.x * left.x) + (left.y * left.y) + (left.z * left.z));
            ASSERT_LT(missing / (events.momenta[first].e + events.momenta[first + 1].e), 1e-14)
                << processName(process) << ' ' << first;
        }
    }
}

// The volume is an integral over the mass of the pair, which the gluons recoil against.
TEST(PhaseSpace, ItsWeightsAddUpToItsVolume) {
    constexpr double kS = 500 * 500;
    constexpr double kLeast = 346 * 346;
    const auto pair = [](double s) { return std::sqrt(1 - (kLeast / s)) / (8 * pi); };
    double withOne = 0;
    double withTwo = 0;
    double withThree = 0;
    constexpr int kSteps = 2000;
    constexpr double kStep = (kS - kLeast) / kSteps;
    for (int i = 0; i < kSteps; ++i) {
        const double s = kLeast + ((i + 0.5) * kStep);
        const double share = pair(s) * kStep / (2 * pi);
        withOne += share * (1 - (s / kS)) / (8 * pi);
        withTwo += share * ((kS * kS) - (s * s) - (2 * kS * s * std::log(kS / s))) / (256 * pi * pi * pi * kS);
        withThree += share *
                     (std::pow(kS, 3) + (9 * kS * s * (kS - s)) - std::pow(s, 3) -
                      (6 * kS * s * (kS + s) * std::log(kS / s))) /
                     (24576 * std::pow(pi, 5) * kS);
    }
    EXPECT_THAT(draw({.process = Process::GgTt, .sqrtS = 500}, 10).weights,
                testing::Each(testing::DoubleNear(pair(kS), 1e-14)));
    EXPECT_NEAR(mean(draw({.process = Process::GgTtg, .sqrtS = 500}, 100000).weights) / withOne, 1, 0.005);
    EXPECT_NEAR(mean(draw({.process = Process::GgTtgg, .sqrtS = 500}, 100000).weights) / withTwo, 1, 0.01);
    EXPECT_NEAR(mean(draw({.process = Process::GgTtggg, .sqrtS = 500}, 100000).weights) / withThree, 1, 0.015);
}

TEST(PhaseSpace, AnEventDoesNotDependOnItsBatch) {
    EXPECT_EQ(draw({}, 10).momenta.back().x, draw({}, 1, 9).momenta.back().x);
}

TEST(PhaseSpace, AnotherSeedGivesOtherEvents) {
    EXPECT_NE(draw({}, 1).momenta.back().x, draw({.seed = 2}, 1).momenta.back().x);
}

TEST(PhaseSpace, RefusesAnEnergyAtTheThreshold) {
    EXPECT_THROW(draw({.sqrtS = 346}, 1), InputError);
}

TEST(PhaseSpace, EventsMadeInGpuMemoryGiveTheCpusResults) {
    if (!cuda::probe().usable) {
        GTEST_SKIP() << cuda::probe().text;
    }
    constexpr std::size_t kCount = 1001;
    for (const Process process : kAllProcesses) {
        const Source source{process, 173, 400, 5000, 2};
        const Collisions expected = draw(source, kCount, 77);
        const Buffer momenta = cuda::allocateDevice(expected.momenta.size() * sizeof(Momentum));
        const Buffer memory = cuda::allocateDevice(3 * kCount * sizeof(double));
        const std::span numbers(memory.as<double>(), 3 * kCount);
        const Points points{{momenta.as<Momentum>(), expected.momenta.size()},
                            numbers.first(kCount),
                            numbers.subspan(kCount, kCount),
                            true};
        generate(source, 77, points);
        EXPECT_EQ(makeEngine({process}, Backend::Cuda)->evaluate(points.events(), numbers.last(kCount)).invalid,
                  0);
        std::vector<double> back(3 * kCount);
        cuda::copyToHost(numbers.data(), std::as_writable_bytes(std::span(back)));
        EXPECT_LT(worstError(std::span(back).subspan(kCount, kCount), expected.weights), 1e-10);
        EXPECT_LT(worstError(std::span(back).last(kCount), evaluate(expected, {}, Backend::Cpu).me2), 1e-9);
    }
}

}  // namespace
}  // namespace beambench::test
