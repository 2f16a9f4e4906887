// The five kernels against the reference engine, and the emulator's FIFOs, clock and deadlocks.

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "boards/vck190/emulator/array.hpp"
#include "drivers/vck190/self_test.hpp"
#include "engine/amplitude/reference/diagrams.hpp"
#include "support/amplitude_fixture.hpp"

namespace beambench::test {
namespace {

using namespace vck190;
namespace reference = amplitude::reference;
using reference::Number;
using reference::Wave;
using testing::HasSubstr;

constexpr Number kI{0, 1};

Point pointOf(const Collisions& event) {
    Point point{static_cast<float>(event.alphaS[0]), 173, 1.4915F};
    for (std::size_t i = 0; i < point.momenta.size(); ++i) {
        const Momentum& p = event.momenta[i / 4];
        point.momenta.at(i) = static_cast<float>(std::array{p.e, p.x, p.y, p.z}.at(i % 4));
    }
    return point;
}

Wave lightCone(const Wave& v) {
    return {{v[0] + v[3], v[0] - v[3], v[1] + (kI * v[2]), v[1] - (kI * v[2])}};
}

/// The largest difference, over the largest expected value.
double distance(std::span<const Vector> beats, std::span<const Number> expected) {
    long double largest = 0;
    long double worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const long double difference =
            std::abs(Number(beats[i / 4].at(2 * (i % 4)), beats[i / 4].at((2 * (i % 4)) + 1)) - expected[i]);
        worst = std::isnan(difference) ? HUGE_VALL : std::max(worst, difference);
        largest = std::max(largest, std::abs(expected[i]));
    }
    return static_cast<double>(worst / largest);
}

void expectWavefunction(const Wavefunction& own, const reference::FourMomentum& p, const Wave& wave) {
    EXPECT_LT(distance({&own.momentum, 1}, std::array{Number(p[0] + p[3], p[0] - p[3]), Number(p[1], p[2])}),
              1e-6);
    EXPECT_LT(distance({&own.wave, 1}, wave), 2e-5);
}

class Tokens : public testing::Test {
protected:
    /// Checks the 32 tokens on a cascade, which must hold these diagrams, and leaves them there.
    template <class Token>
    void expectTokens(CascadeIn cascade, const Collisions& event, const std::vector<std::size_t>& numbers) {
        ASSERT_EQ(cascade.size(), 32 * (std::is_same_v<Token, LongToken> ? 18 : 12));
        std::vector<std::size_t> places;
        std::ranges::transform(numbers, std::back_inserter(places), [](std::size_t number) { return number - 1; });
        std::vector<Vector> flows;
        std::vector<Number> expected;
        for (unsigned helicity = 0; helicity < 32; ++helicity) {
            const auto token = readToken<Token>(&cascade);
            const reference::Externals e = reference::externalsOf(event.momenta, 173, helicity);
            expectWavefunction(token.externals[kTop], e.top, e.topWave);
            expectWavefunction(token.externals[kAntitop], e.antitop, e.antitopWave);
            for (const auto& [place, g] : {std::pair{kG1, 0U}, {kG2, 1U}, {kG3, 2U}}) {
                expectWavefunction(token.externals.at(place), e.gluons[g], lightCone(e.polarisations[g]));
            }
            if constexpr (std::is_same_v<Token, LongToken>) {
                expectCurrents(token, e);
            }
            if (places.empty()) {
                EXPECT_EQ(token.flows, Flows{});
                continue;
            }
            flows.insert(flows.end(), token.flows.begin(), token.flows.end());
            std::ranges::copy(diagrams_.amplitudes(e, places), std::back_inserter(expected));
            expected.resize(expected.size() + 2);
        }
        EXPECT_TRUE(places.empty() || distance(flows, expected) < 1e-5) << numbers.size() << " diagrams";
    }

private:
    static void expectCurrents(const LongToken& token, const reference::Externals& e) {
        for (const auto& [place, a, b] : {std::tuple{kG12, 0U, 1U}, {kG13, 0U, 2U}, {kG23, 1U, 2U}}) {
            const reference::FourMomentum k = e.gluons[a] + e.gluons[b];
            const Wave vertex =
                reference::threeGluonVertex(e.polarisations[a], e.gluons[a], e.polarisations[b], e.gluons[b]);
            const Wavefunction& own = token.currents.at(place);
            // Some helicities have no current at all, so the scale is that of those which do.
            const Wave scaledUp = lightCone(Number(1 / dot(k, k)) * vertex);
            for (std::size_t i = 0; i < 4; ++i) {
                EXPECT_LT(std::abs(Number(own.wave.at(2 * i), own.wave.at((2 * i) + 1)) - scaledUp[i]),
                          1e-5 * std::abs(e.gluons[0][0] / dot(k, k)));
            }
            EXPECT_NEAR(own.momentum[0], static_cast<double>(k[0] + k[3]), 1e-2);
        }
    }

    reference::Diagrams diagrams_{{}};
};

TEST_F(Tokens, OfEveryStageAreTheReferenceEngines) {
    for (std::uint64_t number = 0; number < 8 && !HasFailure(); ++number) {
        const Collisions event =
            draw({.sqrtS = 400, .maxSqrtS = 3000, .maxRapidity = 1, .alphaS = 0.1}, 1, number);
        const Record record = recordOf(pointOf(event), 0x89ABCDEF);
        PacketIn packet{{headerOf(0)}};
        std::ranges::transform(record, std::back_inserter(packet),
                               [](std::uint32_t word) { return StreamWord{word}; });
        packet.back().last = true;
        std::array<CascadeIn, 4> cascades;
        PacketOut out{headerOf(0)};
        meStage1(&packet, cascades.data());
        expectTokens<LongToken>(cascades[0], event, {});
        meStage2(cascades.data(), &cascades[1]);
        expectTokens<LongToken>(cascades[1], event, {2, 3, 4, 5, 6, 7});
        meStage3(&cascades[1], &cascades[2]);
        expectTokens<LongToken>(cascades[2], event, {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14});
        meStage4(&cascades[2], &cascades[3]);
        expectTokens<ShortToken>(cascades[3], event, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
        meStage5(&cascades[3], &out);
        EXPECT_THAT(cascades, testing::Each(testing::IsEmpty()));
        ASSERT_EQ(out.words.size(), 4);
        EXPECT_TRUE(answers({out.words[0].data, out.words[1].data, out.words[2].data, out.words[3].data}, record));
        EXPECT_NEAR(sameBits<float>(out.words[2].data) / evaluate(event, {}, Backend::Reference).me2[0], 1, 5e-6);
    }
}

TEST(PacketHeaders, FollowAmdsFormat) {
    EXPECT_EQ(headerOf(0), 0x8FFF0000);
    EXPECT_EQ(headerOf(1), 0x0FFF0001);
    EXPECT_EQ(headerOf(3, 24, 7), 0x03070003);
}

std::vector<Record> records(std::size_t count) {
    return std::vector(count, recordOf(knownPoint(0).point, 0));
}

/// Each stage passes on a single beat for a point.
Kernels kernelsWithoutWork() {
    const auto pass = [](CascadeIn* in, CascadeOut* out) { writeBeat(out, readBeat(in)); };
    return {[](PacketIn* in, CascadeOut* out) {
                for (bool last = false; !last;) {
                    readWord(in, last);
                }
                writeBeat(out, {});
            },
            {pass, pass, pass},
            [](CascadeIn* in, PacketOut* out) {
                readBeat(in);
                writeWord(out, out->header, true);
            }};
}

Timing timingWith(const ArraySetup& setup, std::size_t rounds = 6) {
    EmulatedArray array(setup);
    EXPECT_EQ(array.launch(records(rounds * kPipelines)).replies.size(), rounds * kPipelines);
    return array.timing();
}

TEST(TimingModel, GivesTheAuthorsRateWithTheStagesOverlapped) {
    const Timing timing = timingWith({}, 20);
    EXPECT_NEAR(1.25e9 * static_cast<double>(timing.results) / timing.cycles, 1.1e6, 0.05 * 1.1e6);
    EXPECT_GT(timing.firstLatency, timing.period);
    EXPECT_LT(timing.firstLatency, 1.15 * timing.period);
    ASSERT_EQ(timing.tiles.size(), 400);
    for (const TileTime& tile : timing.tiles) {
        EXPECT_NEAR(tile.busy / 20 / kPublishedCycles.at(tile.stage), 1, 1e-6);
        EXPECT_NEAR((tile.busy + tile.starved + tile.blocked) / timing.cycles, 1, 0.02);
        // Four beats hold no token, so the slowest stage holds back all before it.
        EXPECT_TRUE(tile.stage == 4 ? tile.blocked == 0 : tile.blocked > 0.3 * timing.cycles);
    }
}

TEST(TimingModel, FollowsWhicheverIsSlowest) {
    const Timing second = timingWith({.tiles = {.stageCycles = {9000, 50000, 9000, 9000, 9000}}});
    EXPECT_NEAR(second.period, 50000, 500);
    EXPECT_GT(second.tiles[0].blocked, 0.6 * second.cycles);
    EXPECT_GT(second.tiles[2].starved, 0.6 * second.cycles);
    // A splitter's stream carries 25 words for each of its eight pipelines.
    EXPECT_NEAR(timingWith({.cyclesPerWord = 1000}).period, 8 * 25 * 1000, 1000);
}

TEST(TimingModel, TheMoversRunAtThePlatformsDefaultClock) {
    const Timing timing = timingWith({.tiles = {.stageCycles = {1, 1, 1, 1, 1}, .kernels = kernelsWithoutWork()}});
    // Eight packets of 25 words, at 312.5 MHz, in cycles of 1.25 GHz.
    EXPECT_NEAR(timing.period, 8 * 25 * 4, 1);
}

TEST(TimingModel, StartsFromZeroInEachLaunch) {
    EmulatedArray array({});
    std::ignore = array.launch(records(160));
    const double first = array.timing().cycles;
    std::ignore = array.launch(records(160));
    EXPECT_EQ(array.timing().cycles, first);
}

TEST(EmulatedArray, NamesEachStuckStage) {
    for (unsigned column = 10; column < 15; ++column) {
        EmulatedArray array({.faults = {{Fault::Kind::HungTile, column, 3}}});
        const Harvest harvest = array.launch(records(400));
        EXPECT_THAT(harvest.diagnosis, testing::StartsWith("tile (" + std::to_string(column) + ", 3), stage " +
                                                           std::to_string(15 - column) + ", has stopped"));
    }
}

TEST(EmulatedArray, AHungTileBlocksItsGroupUntilAReset) {
    EmulatedArray array({.faults = {{Fault::Kind::HungTile, 12, 3}}});
    // The tile's full FIFOs block the splitter, and so the neighbouring pipelines.
    EXPECT_LT(array.launch(records(400)).replies.size(), 400 - 5);
    EXPECT_EQ(array.launch(records(80)).replies.size(), 72);
    array.reset();
    EXPECT_EQ(array.launch(records(80)).replies.size(), 80);
}

TEST(EmulatedArray, ALateResultTakesAPlaceInEveryLaterLaunch) {
    EmulatedArray array({.faults = {Fault::parse("late_result@0")}});
    const auto tagsAfterSending = [&](std::uint32_t tag) {
        std::vector<std::uint32_t> tags;
        const Harvest harvest = array.launch(std::vector(1, recordOf(knownPoint(0).point, tag)));
        std::ranges::transform(harvest.replies, std::back_inserter(tags), &Reply::tag);
        return tags;
    };
    EXPECT_THAT(tagsAfterSending(1), testing::IsEmpty());
    EXPECT_THAT(tagsAfterSending(2), testing::ElementsAre(1));
    EXPECT_THAT(tagsAfterSending(3), testing::ElementsAre(2));
}

TEST(EmulatedArray, EnablingTheCoresKeepsWhatIsUnderWay) {
    const ArraySetup setup{.faults = {Fault::parse("hung_tile@2:0")}};
    Group group(setup, 0);
    std::array<std::uint32_t, 1 + kReplyWords> buffer{};
    const auto repliesNow = [&] {
        group.advance();
        group.receive(buffer.data(), 1);
        return buffer[0];
    };
    group.send(records(1).front().data(), 1, packetIdsOf(0), 0);
    EXPECT_EQ(repliesNow(), 0);
    group.enableCores();
    EXPECT_EQ(repliesNow(), 1);
}

TEST(EmulatedArray, AStuckTileLeavesItsSenderRunningThroughAReset) {
    EmulatedArray array({.faults = {Fault::parse("stuck_tile@12:3")}});
    std::ignore = array.launch(records(400));
    array.reset();
    const Harvest harvest = array.launch(records(80));
    EXPECT_EQ(harvest.replies.size(), 72);
    EXPECT_THAT(harvest.diagnosis, HasSubstr("pointsIn_2 of columns 10 to 14 is still running"));
}

/// Its third stage writes one beat too few.
ArraySetup setupThatDeadlocks() {
    ArraySetup setup;
    setup.tiles.kernels.middle[1] = [](CascadeIn* in, CascadeOut* out) {
        for (unsigned beat = 0; beat < 32 * 18; ++beat) {
            if (const Vector value = readBeat(in); beat > 0) {
                writeBeat(out, value);
            }
        }
    };
    return setup;
}

TEST(EmulatedArray, AResetDoesNotClearADeadlock) {
    EmulatedArray array(setupThatDeadlocks());
    std::ignore = array.launch(records(1));
    array.reset();
    EXPECT_THAT(array.launch({}).diagnosis, HasSubstr("tile (3, 0)"));
}

TEST(EmulatedArray, FindsTheDeadlockOfAKernelThatWritesTooFewBeats) {
    const Harvest harvest = EmulatedArray(setupThatDeadlocks()).launch(records(1));
    EXPECT_THAT(harvest.replies, testing::IsEmpty());
    EXPECT_THAT(harvest.diagnosis, HasSubstr("tile (3, 0), stage 4, waits for beats"));
}

TEST(EmulatedArray, PassesTheSelfTestHoweverItRounds) {
    EmulatedArray plain({});
    EmulatedArray fused({.tiles = {.arithmetic = {true, false}}});
    const double worst = selfTest(plain);
    EXPECT_LT(worst, 2e-6);
    EXPECT_THAT(selfTest(fused), testing::AllOf(testing::Lt(2e-6), testing::Ne(worst)));
}

TEST(EmulatedArray, FailsTheSelfTestIfAResultIsLost) {
    EmulatedArray lossy({.faults = {Fault::parse("lose_result@7")}});
    EXPECT_THROW(selfTest(lossy), DeviceError);
}

TEST(EmulatedArray, CanFlushTinyNumbersToZero) {
    const Vector small = splat(1e-20F);
    for (const bool flushes : {false, true}) {
        core().arithmetic = {false, flushes};
        EXPECT_EQ(times(small, small)[0] == 0, flushes);
    }
}

TEST(EmulatedArray, TheSelfTestsPointsAreTheReferenceEngines) {
    for (const std::size_t number : {0U, 1U, 319U}) {
        const auto [point, me2] = knownPoint(number);
        Collisions event{.alphaS = {point.alphaS}};
        for (const auto* p = point.momenta.begin(); p != point.momenta.end(); p += 4) {
            event.momenta.push_back({p[0], p[1], p[2], p[3]});
        }
        EXPECT_NEAR(
            evaluate(event, {.topMass = point.topMass, .topWidth = point.topWidth}, Backend::Reference).me2[0] /
                me2,
            1, 1e-9);
    }
}

TEST(EmulatedArray, RefusesFaultsThatItDoesNotHave) {
    for (const char* text : {"stuck_tile@50:0", "stuck_tile@3", "corrupt_result@1:4", "lose_point",
                             "late_result@1:1", "reorder@1", ""}) {
        EXPECT_THROW(Fault::parse(text), InputError) << text;
    }
}

}  // namespace
}  // namespace beambench::test
