// Each injected fault, through the whole chain: what was kept, and what was reported.

#include <gmock/gmock.h>

#include "support/runs.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
namespace damage = wire::damage;

class Faults : public RunTest {
protected:
    /// Six fills. Those that are stored without damage must be just as in a run without the fault.
    bench::RunStatus takeWith(const std::vector<std::string>& settings) {
        bench::RunStatus run = take(request(6, settings));
        stored_ = storedFills(run.files.at(0));
        clean_ = storedFills(replay(simulate("clean.npy", 6)).files.at(0));
        EXPECT_EQ(run.fills.triggered, 6);
        EXPECT_EQ(run.fills.written, stored_.size());
        for (const auto& [number, fill] : stored_) {
            EXPECT_TRUE(fill.info.damage != 0 || fill.qSum == clean_.at(number).qSum) << "fill " << number;
        }
        return run;
    }

    /// Fill 2 lacks only these channels, is flagged so, and has its raw data for a closer look.
    void expectDamage(const std::string& fault, std::uint32_t flags, const std::vector<std::size_t>& absent) {
        const bench::RunStatus run = takeWith({"emulator.faults=" + fault});
        EXPECT_EQ(run.fills.written, 6);
        EXPECT_EQ(run.fills.damaged, 1);
        EXPECT_EQ(damage::describe(run.damage), damage::describe(flags | damage::kMissingChannels));
        EXPECT_TRUE(run.lostData());
        const StoredFill& fill = stored_.at(2);
        EXPECT_EQ(fill.info.damage, run.damage);
        EXPECT_EQ(fill.absent(), absent);
        EXPECT_TRUE(fill.hasRaw);
        EXPECT_GT(fill.islands, 0);
        EXPECT_EQ(fill.channels.at(0).pedestal, clean_.at(2).channels.at(0).pedestal);
    }

    [[nodiscard]] const std::map<std::int64_t, StoredFill>& stored() const { return stored_; }

private:
    std::map<std::int64_t, StoredFill> stored_;
    std::map<std::int64_t, StoredFill> clean_;
};

TEST_F(Faults, BadCrcCostsOneBoard) {
    expectDamage("bad_crc@2:2", damage::kBoardCrc | damage::kBlockCrc, {5, 6});
}

TEST_F(Faults, MissingBoardCostsOneBoard) {
    expectDamage("missing_board@2:2", 0, {5, 6});
}

TEST_F(Faults, WrongTriggerNumberCostsOneBoard) {
    expectDamage("wrong_trigger@2:2", damage::kTriggerMismatch, {5, 6});
}

TEST_F(Faults, BadChecksumCostsOneChannel) {
    expectDamage("bad_checksum@2:2", damage::kChannelChecksum, {5});
}

TEST_F(Faults, AFillWithNoGoodBoardIsStillWritten) {
    const bench::RunStatus run = takeWith({"emulator.faults=bad_crc@2:1,bad_crc@2:2"});
    EXPECT_EQ(run.fills.damaged, 1);
    EXPECT_EQ(stored().at(2).absent().size(), 7);
}

TEST_F(Faults, SkippedTriggerCostsOnlyItsOwnFill) {
    const bench::RunStatus run = takeWith({"emulator.faults=skip_trigger@2"});
    EXPECT_EQ(run.fills.lost, 1);
    EXPECT_THAT(stored(), ElementsAre(Key(0), Key(1), Key(3), Key(4), Key(5)));
    EXPECT_EQ(stored().at(3).info.lostBefore, 1);
}

TEST_F(Faults, SkippedTriggersAtEitherEndAreFoundFromTheCratesCounters) {
    const bench::RunStatus run = takeWith(
        {"emulator.faults=skip_trigger@0,skip_trigger@5", "trigger.source=local", "crate.give_up_seconds=2"});
    EXPECT_EQ(run.fills.lost, 2);
    EXPECT_THAT(stored(), ElementsAre(Key(1), Key(2), Key(3), Key(4)));
}

TEST_F(Faults, GarbageCostsNoFill) {
    const bench::RunStatus run = takeWith({"emulator.faults=garbage@0:3,garbage@2:700001"});
    EXPECT_EQ(run.source.skippedBytes, 700004);
    EXPECT_FALSE(run.lostData());
}

TEST_F(Faults, StallThrottlesTheTriggerWithoutLoss) {
    const bench::RunStatus run = takeWith({"emulator.faults=stall@2:1.5", "crate.stall_seconds=0.3"});
    EXPECT_GE(run.source.stalls, 1);
    EXPECT_GT(run.source.throttled, 0);
    EXPECT_GT(run.source.deadFraction, 0);
    EXPECT_FALSE(run.lostData());
}

TEST_F(Faults, StallWithoutEndFailsTheRun) {
    const bench::Snapshot end = attempt(request(
        std::nullopt, {"emulator.faults=stall@2:1000", "crate.give_up_seconds=1.5", "crate.buffer_fills=4"}));
    EXPECT_EQ(end.state, bench::State::Failed);
    EXPECT_THAT(end.error, HasSubstr("nothing came"));
    const bench::RunStatus run = end.run.value_or(bench::RunStatus{});
    EXPECT_GE(run.fills.lost, 4);
    EXPECT_THAT(storedFills(run.files.at(0)), ElementsAre(Key(0), Key(1)));
}

TEST_F(Faults, DroppedLinkCostsOnlyTheFillUnderWay) {
    const bench::RunStatus run = takeWith({"emulator.faults=drop_link@2"});
    EXPECT_EQ(run.source.linkDrops, 1);
    EXPECT_EQ(run.fills.lost, 1);
    EXPECT_THAT(stored(), ElementsAre(Key(0), Key(1), Key(3), Key(4), Key(5)));
}

TEST_F(Faults, LostUdpPacketsAreRetried) {
    const bench::RunStatus run = takeWith({"emulator.udp_loss=0.1", "crate.ipbus_timeout_ms=4",
                                           "crate.ipbus_attempts=1000", "trigger.source=local"});
    EXPECT_GT(run.source.ipbusRetries, 10);
    EXPECT_FALSE(run.lostData());
}

TEST_F(Faults, CountersThatWrapGoOnCounting) {
    const bench::RunStatus run =
        takeWith({"emulator.first_trigger=0xFFFFFD", "emulator.first_clock=0xFFFFFFB0000"});
    EXPECT_FALSE(run.lostData());
    EXPECT_EQ(stored().at(5).info.trigger, 0xFFFFFD + 5);
    EXPECT_EQ(stored().at(5).info.clock, 0xFFFFFFB0000 + (5 * std::int64_t{200000}));
}

TEST_F(Faults, InACaptureAreFoundAsOnTheLink) {
    const std::string link =
        contentOf(simulate("a.amc13", 6, {"emulator.faults=missing_board@0:1,skip_trigger@2,garbage@4"}));
    bench::RunRequest start = request(std::nullopt);
    start.replay = scratch().write("cut.amc13", link.substr(0, link.size() - 150000));
    const bench::Snapshot end = attempt(start);
    EXPECT_THAT(end.error, HasSubstr("not whole"));
    const bench::RunStatus run = end.run.value_or(bench::RunStatus{});
    EXPECT_EQ(run.header.map.size(), 7);
    EXPECT_EQ(run.fills.damaged, 1);
    EXPECT_EQ(run.fills.lost, 2);
    EXPECT_THAT(run.source.cut, HasSubstr("mid-event"));
    EXPECT_THAT(storedFills(run.files.at(0)), ElementsAre(Key(0), Key(1), Key(3), Key(4)));
}

}  // namespace
}  // namespace beambench::test
