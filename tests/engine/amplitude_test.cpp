// What every backend of the matrix elements must do, and the physics that the reference must obey.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <functional>
#include <numeric>

#include "beambench/errors.hpp"
#include "engine/amplitude/reference/diagrams.hpp"
#include "support/amplitude_fixture.hpp"
#include "support/on_backend.hpp"

namespace beambench::test {
namespace {

using namespace amplitude;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double kMass = 173;

double dot(const Momentum& a, const Momentum& b) {
    return (a.e * b.e) - (a.x * b.x) - (a.y * b.y) - (a.z * b.z);
}

/// The reference is slow with several outgoing gluons.
std::size_t few(Process process) {
    return std::array<std::size_t, 4>{120, 120, 12, 3}.at(static_cast<std::size_t>(process));
}

class Amplitudes : public OnBackend {};

class TunedAmplitudes : public Amplitudes {
protected:
    /// Returns the number that f32 handed on.
    static std::size_t expectAsReference(const Collisions& events, Config config, double f64 = 1e-10) {
        config.process = events.process;
        const std::vector<double> expected = evaluate(events, config, Backend::Reference).me2;
        EXPECT_LT(worstError(evaluate(events, config, GetParam()).me2, expected), f64)
            << processName(events.process);
        config.precision = Precision::F32;
        const Evaluated single = evaluate(events, config, GetParam());
        EXPECT_LT(worstError(single.me2, expected), 2e-5) << processName(events.process);
        EXPECT_EQ(single.tally.invalid, 0);
        return single.tally.redone;
    }
};

TEST_P(Amplitudes, TopPairsFollowTheTextbookEvenOnTheBeamAxis) {
    Collisions events = draw({.process = Process::GgTt, .sqrtS = 346.001, .maxSqrtS = 13000, .alphaS = 0.1}, 200);
    for (const double energy : {173.0, 173.001, 750.0, 6500.0}) {
        for (const double sign : {1, -1}) {
            const double z = sign * std::sqrt((energy - kMass) * (energy + kMass));
            events.add({{energy, 0, 0, energy}, {energy, 0, 0, -energy}, {energy, 0, 0, z}, {energy, 0, 0, -z}},
                       0.1);
        }
    }
    std::vector<double> expected;
    for (auto p = events.momenta.begin(); p != events.momenta.end(); p += 4) {
        const double s = 2 * dot(p[0], p[1]);
        const double tau1 = 2 * dot(p[0], p[2]) / s;
        const double tau2 = 2 * dot(p[1], p[2]) / s;
        const double rho = 4 * kMass * kMass / s;
        expected.push_back(std::pow(0.4 * std::numbers::pi, 2) * ((1 / (6 * tau1 * tau2)) - 0.375) *
                           ((tau1 * tau1) + (tau2 * tau2) + rho - (rho * rho / (4 * tau1 * tau2))));
    }
    EXPECT_LT(worstError(evaluate(events, {.topWidth = 0}, GetParam()).me2, expected), 1e-11);
}

TEST_P(Amplitudes, OnlyTheWidthBreaksInvarianceUnderBoosts) {
    for (const Process process : kAllProcesses) {
        const Collisions events = draw({.process = process, .seed = 2}, few(process) / 2);
        const Collisions turned = events.mapped([](const Momentum& p) { return rotated(p, 0.7, 2.1); });
        const Collisions moved =
            turned.mapped([](const Momentum& p) { return rotated(boosted(p, 1.3), 1.9, 0.4); });
        const auto change = [&](const Collisions& other, double width) {
            return worstError(evaluate(other, {.topWidth = width}, GetParam()).me2,
                              evaluate(events, {.topWidth = width}, GetParam()).me2);
        };
        EXPECT_LT(change(moved, 0), 1e-10);
        EXPECT_LT(change(turned, 1.4915), 1e-10);
        EXPECT_GT(change(moved, 1.4915), 1e-8);
    }
}

TEST_P(Amplitudes, AreSymmetricInTheGluons) {
    for (const Process process : {Process::GgTtgg, Process::GgTtggg}) {
        const Collisions events = draw({.process = process}, few(process));
        Collisions swapped = events;
        for (auto p = swapped.momenta.begin(); p != swapped.momenta.end();) {
            const auto end = p + static_cast<std::ptrdiff_t>(particlesOf(process));
            std::swap(p[0], p[1]);
            p = std::rotate(p + 4, p + 5, end) + 1;
        }
        EXPECT_LT(worstError(evaluate(swapped, {}, GetParam()).me2, evaluate(events, {}, GetParam()).me2), 1e-11);
    }
}

TEST_P(Amplitudes, ScaleWithEachEventsCoupling) {
    Collisions events = draw({.process = Process::GgTtgg}, 3);
    std::vector<double> expected = evaluate(events, {}, GetParam()).me2;
    for (std::size_t i = 0; i < 3; ++i) {
        events.alphaS[i] *= static_cast<double>(i + 1);
        expected[i] *= std::pow(i + 1, 4);
    }
    EXPECT_LT(worstError(evaluate(events, {}, GetParam()).me2, expected), 1e-12);
}

TEST_P(Amplitudes, AnInvalidEventSparesItsNeighbours) {
    const Collisions good = draw({}, 13);
    Collisions events = good;
    events.momenta[(5 * 1) + 4] = {100, 0, 0, 100};
    events.momenta[(5 * 3) + 4] = {};
    events.momenta[(5 * 5) + 2].x = NAN;
    events.momenta[(5 * 7) + 3].e *= -1;
    events.momenta[5UL * 9].e = HUGE_VAL;
    events.alphaS[11] = -0.1;
    for (const Precision precision : {Precision::F32, Precision::F64}) {
        const Evaluated result = evaluate(events, {.precision = precision}, GetParam());
        const Evaluated whole = evaluate(good, {.precision = precision}, GetParam());
        EXPECT_EQ(result.tally.invalid, 6);
        for (std::size_t i = 0; i < 13; ++i) {
            EXPECT_TRUE(i % 2 == 1 ? std::isnan(result.me2[i]) : result.me2[i] == whole.me2[i]) << i;
        }
    }
}

/// Spoils the second of three events, and expects that it alone has no result.
void expectInvalid(Backend backend, const std::function<void(std::span<Momentum>)>& spoil) {
    for (const Process process : kAllProcesses) {
        const Collisions good = draw({.process = process, .maxRapidity = 2}, 3);
        Collisions events = good;
        spoil(std::span(events.momenta).subspan(particlesOf(process), particlesOf(process)));
        for (const Precision precision : {Precision::F32, Precision::F64}) {
            const Evaluated result = evaluate(events, {.precision = precision}, backend);
            const std::vector<double> whole = evaluate(good, {.precision = precision}, backend).me2;
            EXPECT_EQ(result.tally.invalid, 1) << processName(process);
            EXPECT_THAT(result.me2, testing::ElementsAre(whole[0], testing::IsNan(), whole[2]));
        }
    }
}

TEST_P(Amplitudes, CountATopInAGluonsPlaceAsInvalid) {
    expectInvalid(GetParam(),
                  [](std::span<Momentum> event) { std::swap(event[2], event[event.size() > 4 ? 4 : 0]); });
}

TEST_P(Amplitudes, CountMomentaInMevAsInvalid) {
    expectInvalid(GetParam(), [](std::span<Momentum> event) {
        for (Momentum& p : event) {
            p = {1000 * p.e, 1000 * p.x, 1000 * p.y, 1000 * p.z};
        }
    });
}

TEST_P(Amplitudes, CountAnUnbalancedEventAsInvalid) {
    expectInvalid(GetParam(), [](std::span<Momentum> event) { event.back() = rotated(event.back(), 0, 0.01); });
}

TEST_P(Amplitudes, CountMassiveGluonsAsInvalid) {
    expectInvalid(GetParam(), [](std::span<Momentum> event) {
        event[0].z -= 1;
        event[1].z += 1;
    });
}

TEST_P(Amplitudes, CountAGluonAlongTheBeamAsInvalid) {
    Collisions events;
    events.add(withGluons({{100, 0, 0, 100}}), 0.118);
    EXPECT_EQ(evaluate(events, {}, GetParam()).tally.invalid, 1);
}

TEST_P(Amplitudes, AcceptMomentaPrintedWithSevenDigits) {
    const auto printed = [](double value) { return std::stod(fmt::format("{:.6e}", value)); };
    for (const Process process : kAllProcesses) {
        const Collisions events =
            draw({process, kMass, 350, 13000, 3}, few(process)).mapped([&](const Momentum& p) {
                return Momentum{printed(p.e), printed(p.x), printed(p.y), printed(p.z)};
            });
        EXPECT_EQ(evaluate(events, {}, GetParam()).tally.invalid, 0) << processName(process);
    }
}

TEST_P(Amplitudes, RefuseWhatDoesNotFit) {
    const auto engine = makeEngine({}, GetParam());
    const Collisions events = draw({.process = Process::GgTt}, 2);
    std::vector<double> me2(2);
    EXPECT_THAT([&] { std::ignore = engine->evaluate({events.momenta, events.alphaS}, me2); },
                ThrowsMessage<InputError>(HasSubstr("gg_ttg has 5 particles")));
    EXPECT_EQ(engine->evaluate({}, {}).invalid, 0);
    EXPECT_THROW(std::ignore = makeEngine({.topMass = 0}, GetParam()), InputError);
    EXPECT_THROW(std::ignore = makeEngine({.topWidth = NAN}, GetParam()), InputError);
}

TEST_P(TunedAmplitudes, MatchTheReferenceForBoostedEventsFromThresholdTo13Tev) {
    for (const Process process : kAllProcesses) {
        for (const auto& [least, most] : {std::pair{346.01, 347.0}, {346.1, 13000.0}, {13000.0, 0.0}}) {
            expectAsReference(draw({process, kMass, least, most, 3.5, 0.13, 5}, few(process)), {});
        }
    }
}

TEST_P(TunedAmplitudes, MatchTheReferenceForOtherQuarks) {
    for (const Process process : kAllProcesses) {
        for (const auto& [mass, width] : {std::pair{4.7, 0.0}, {172.5, 30.0}, {2000.0, 1.0}}) {
            expectAsReference(draw({process, mass, 2.1 * mass, 9000, 1}, few(process) / 2),
                              {.topMass = mass, .topWidth = width});
        }
    }
}

TEST_P(TunedAmplitudes, MatchTheReferenceForEitherTopExactlyOnTheBeamAxis) {
    for (const Process process : kAllProcesses) {
        Collisions events = draw({process, kMass, 350, 13000}, few(process) / 3 * 2);
        const std::size_t particles = particlesOf(process);
        for (std::size_t i = 0; i < events.alphaS.size(); ++i) {
            const std::span event = std::span(events.momenta).subspan(i * particles, particles);
            Momentum& top = event[2 + (i % 2)];
            const double azimuth = std::atan2(top.y, top.x);
            const double polar = std::atan2(std::hypot(top.x, top.y), top.z) + (i % 4 < 2 ? 0 : std::numbers::pi);
            for (Momentum& p : event.subspan(2)) {
                p = rotated(rotated(p, 0, -azimuth), -polar, 0);
            }
            top.x = top.y = 0;
        }
        expectAsReference(events, {});
    }
}

TEST_P(TunedAmplitudes, KeepTheirDigitsNearTheGluonsPoles) {
    for (const double width : {0.0, 1.4915}) {
        for (const Process process : std::span(kAllProcesses).subspan(1)) {
            Collisions soft{process};
            Collisions collinear{process};
            for (const double small : {1e-2, 1e-3, 1e-4}) {
                const auto gluon = [](double e, double polar) { return rotated({e, 0, 0, e}, polar, 0.3); };
                const auto add = [&](Collisions& events, const Momentum& k) {
                    std::vector gluons{k, gluon(90, 1), rotated(gluon(70, 2.5), 0, 2)};
                    gluons.resize(particlesOf(process) - 4);
                    events.add(withGluons(gluons), 0.118);
                };
                add(soft, gluon(small, 2));
                add(collinear, gluon(200, small));
                add(collinear, gluon(30, std::numbers::pi - small));
                if (process != Process::GgTtg) {
                    add(collinear, gluon(150, 1 + small));
                }
            }
            EXPECT_EQ(expectAsReference(soft, {.topWidth = width}), 0);
            // Rounding the momenta to f64 moves the reference itself by 1e-16 over the angle squared.
            EXPECT_EQ(expectAsReference(collinear, {.topWidth = width}, 1e-7), collinear.alphaS.size());
        }
    }
}

TEST_P(TunedAmplitudes, GiveAnEventTheSameBitsHoweverTheWorkIsDivided) {
    const Collisions events = draw({}, GetParam() == Backend::Cuda ? 400001 : 9001);
    const Evaluated all = evaluate(events, {.precision = Precision::F32, .threads = 3}, GetParam());
    EXPECT_GT(all.tally.redone, 0);
    EXPECT_LT(all.tally.redone, all.me2.size() / 500);
    EXPECT_LT(worstError(all.me2, evaluate(events, {}, Backend::Cpu).me2), 2e-5);
    for (const std::size_t count : {1U, 7U, 129U, 2049U}) {
        const Collisions last = draw({}, count, all.me2.size() - count);
        EXPECT_THAT(evaluate(last, {.precision = Precision::F32, .threads = 1}, GetParam()).me2,
                    testing::ElementsAreArray(std::span(all.me2).last(count)));
    }
}

TEST_P(TunedAmplitudes, GiveTheSameBitsToEventsThatThreadsShare) {
    for (const auto& [process, count] : {std::pair{Process::GgTtgg, 5003U}, {Process::GgTtggg, 1003U}}) {
        const Collisions events = draw({.process = process}, count);
        for (const Precision precision : {Precision::F32, Precision::F64}) {
            const Evaluated all = evaluate(events, {.precision = precision, .threads = 2}, GetParam());
            EXPECT_EQ(all.tally.redone > 0, precision == Precision::F32);
            EXPECT_LT(worstError(all.me2, evaluate(events, {}, Backend::Cpu).me2), 2e-5);
            for (const std::size_t some : {1U, 13U}) {
                const Collisions last = draw({.process = process}, some, count - some);
                EXPECT_THAT(evaluate(last, {.precision = precision}, GetParam()).me2,
                            testing::ElementsAreArray(std::span(all.me2).last(some)));
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, Amplitudes, testing::Values(Backend::Reference, Backend::Cpu, Backend::Cuda),
                         OnBackend::name);
INSTANTIATE_TEST_SUITE_P(Each, TunedAmplitudes, testing::Values(Backend::Cpu, Backend::Cuda), OnBackend::name);

TEST(AmplitudeSimd, EachInstructionSetOfThisProcessorMatchesTheReference) {
    for (const Process process : kAllProcesses) {
        const Collisions events = draw({.process = process}, std::min<std::size_t>(19, 2 * few(process)));
        const std::vector<double> expected = evaluate(events, {}, Backend::Reference).me2;
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
            EXPECT_LT(worstError(evaluate(events, {}, Backend::Cpu).me2, expected), 1e-12)
                << hwy::TargetName(target);
            EXPECT_LT(worstError(evaluate(events, {.precision = Precision::F32}, Backend::Cpu).me2, expected),
                      1e-5);
        }
        hwy::SetSupportedTargetsForTest(0);
    }
}

TEST(Diagrams, AreThoseOfMadGraph) {
    EXPECT_EQ(reference::Diagrams({Process::GgTt}).names().size(), 3);
    EXPECT_EQ(reference::Diagrams({Process::GgTtgg}).names().size(), 123);
    EXPECT_EQ(reference::Diagrams({Process::GgTtggg}).names().size(), 1240);
    const reference::Diagrams diagrams({Process::GgTtg});
    ASSERT_EQ(diagrams.names().size(), 16);
    EXPECT_EQ(diagrams.names().front(), "((12)3)");
    EXPECT_EQ(diagrams.names().back(), "(123)");
    EXPECT_THAT(diagrams.flows(), testing::ElementsAre("123", "132", "213", "231", "312", "321"));
}

TEST(Diagrams, TheWardIdentityNeedsAllDiagramsOfAStableTop) {
    for (const Process process : kAllProcesses) {
        const Collisions event = draw({.process = process, .sqrtS = 600, .maxRapidity = 1}, 1);
        const reference::Diagrams stable({.process = process, .topWidth = 0});
        const reference::Diagrams wide({.process = process});
        std::vector<std::size_t> allButOne(stable.names().size() - 1);
        std::iota(allButOne.begin(), allButOne.end(), 1);
        for (std::size_t gluon = 0; gluon < particlesOf(process) - 2; ++gluon) {
            std::array<long double, 3> sums{};
            for (unsigned helicities = 0; helicities < 1U << particlesOf(process);
                 helicities += process == Process::GgTtggg ? 21 : 3) {
                reference::Externals e = reference::externalsOf(event.momenta, kMass, helicities);
                e.polarisations[gluon] = reference::asWave(e.gluons[gluon]);
                sums[0] += stable.sumOverColours(stable.amplitudes(e));
                sums[1] += stable.sumOverColours(stable.amplitudes(e, allButOne));
                sums[2] += wide.sumOverColours(wide.amplitudes(e));
            }
            EXPECT_LT(sums[0], 1e-24 * sums[1]);
            EXPECT_GT(sums[2], 1e-9 * sums[1]);
        }
    }
}

}  // namespace
}  // namespace beambench::test
