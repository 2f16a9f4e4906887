// The crate's registers, triggers and IPbus, in made-up time and without sockets.

#include "boards/utca/crate_model.hpp"

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "boards/utca/ipbus_target.hpp"

namespace beambench::test {
namespace {

using namespace emulator;
using testing::ElementsAre;
using testing::IsEmpty;
using Words = std::vector<std::uint32_t>;

CrateModel enabledCrate() {
    CrateModel crate({.slots = {4}});
    crate.write(0, 0x3, 0x1008);  // slot 4, and the first data port
    crate.write(0, 0x0, 0b100);
    crate.advanceTo(1);
    return crate;
}

/// Each waiting trigger as "type@milliseconds".
std::vector<std::string> drain(CrateModel& crate) {
    std::vector<std::string> triggers;
    for (; const Trigger* trigger = crate.front(); crate.pop()) {
        triggers.push_back(testing::PrintToString(static_cast<int>(trigger->type))
                               .append("@")
                               .append(std::to_string((trigger->clock + 20000) / 40000)));
    }
    return triggers;
}

TEST(CrateModel, FollowsTheStandardTriggerPattern) {
    CrateModel crate = enabledCrate();
    crate.advanceTo(5);
    crate.write(0, 0x1, 0x3);
    crate.advanceTo(5.67);
    EXPECT_THAT(drain(crate), ElementsAre("1@0", "1@10", "1@20", "1@30", "1@40", "1@50", "1@60", "1@70", "2@269",
                                          "3@468", "1@667"));
    EXPECT_EQ(crate.read(0, 0x46), 11);
    EXPECT_EQ(crate.read(4, 0x10B), 12);
}

TEST(CrateModel, TriggersHeldBackWhileBusyCountAsDeadTime) {
    CrateModel crate = enabledCrate();
    crate.write(4, 0x83, 150000);  // a little over two fills
    crate.write(0, 0x1, 0x3);
    crate.advanceTo(1.1);
    EXPECT_EQ(crate.read(0, 0x19), 0x11000);
    EXPECT_EQ(crate.throttled(), 5);
    EXPECT_NEAR(crate.read(0, 0x4A).value_or(0) / static_cast<double>(crate.read(0, 0x48).value_or(1)), 0.2, 1e-4);
    EXPECT_THAT(drain(crate), ElementsAre("1@0", "1@10", "1@20"));
    EXPECT_EQ(crate.read(0, 0x19), 0x8000);
}

TEST(CrateModel, TheLocalGeneratorSendsABurstOnRequest) {
    CrateModel crate = enabledCrate();
    crate.write(0, 0x1C, 0x0002006F);  // three triggers, 112 orbits apart
    crate.write(0, 0x1, 0x107);
    crate.advanceTo(1.5);
    EXPECT_THAT(drain(crate), IsEmpty());
    crate.write(0, 0x0, 1U << 10);
    crate.advanceTo(2);
    EXPECT_THAT(drain(crate), ElementsAre("1@1500", "1@1510", "1@1520"));
}

TEST(CrateModel, TheLocalGeneratorCanRunUntilItIsStopped) {
    CrateModel crate = enabledCrate();
    crate.write(0, 0x1C, 0x0002006F);
    crate.write(0, 0x1, 0x107);
    crate.advanceTo(2);
    crate.write(0, 0x0, 1U << 26);
    crate.advanceTo(2.5);
    crate.write(0, 0x0, 1U << 10);
    crate.advanceTo(3);
    EXPECT_EQ(drain(crate).size(), 51);
}

constexpr std::uint32_t kBoardControl = 0x80;

/// Takes one local trigger, and returns what slot 4 recorded.
BoardRecord recordOne(CrateModel& crate, double seconds) {
    crate.advanceTo(seconds);
    crate.write(0, 0x1, 0x7);
    crate.write(0, 0x0, 1U << 10);
    crate.advanceTo(seconds + 0.01);
    const Trigger* trigger = crate.front();
    if (trigger == nullptr) {
        return {};
    }
    const BoardRecord record = trigger->boards.at(3);
    crate.pop();
    return record;
}

void setOffsetOfChannel0(CrateModel& crate, std::uint16_t code) {
    for (const auto& [offset, word] : wire::wfd5::offset_dac::outputsFor(0, code)) {
        crate.write(4, 0x1600000 + offset, word);
    }
    crate.write(4, 0x160001A, 0);
    crate.write(4, 0x160001A, 1);
}

TEST(Wfd5Model, AResetSendsThePowerUpOffsetsIfTheStrobeIsStillSet) {
    CrateModel crate = enabledCrate();
    setOffsetOfChannel0(crate, 0x1234);
    EXPECT_EQ(recordOne(crate, 2).dacSteps[0], 0xFFFF - 0x1234);
    crate.write(4, kBoardControl, 1);
    EXPECT_EQ(recordOne(crate, 3).dacSteps[0], 0);
}

TEST(Wfd5Model, AResetWithTheStrobeClearedWipesOnlyTheRegisters) {
    CrateModel crate = enabledCrate();
    setOffsetOfChannel0(crate, 0x1234);
    crate.write(4, 0x160001A, 0);
    crate.write(4, kBoardControl, 1);
    EXPECT_EQ(crate.read(4, 0x1600009), 0x030FFFF0);
    EXPECT_EQ(recordOne(crate, 2).dacSteps[0], 0xFFFF - 0x1234);
}

TEST(Wfd5Model, StartsAtAQuarterOfTheFullSampleRate) {
    CrateModel crate = enabledCrate();
    EXPECT_THAT(recordOne(crate, 2).dividers, testing::Each(12));
}

TEST(Wfd5Model, AResetZeroesTheClockAndTheTriggerNumber) {
    CrateModel crate = enabledCrate();
    recordOne(crate, 2);
    crate.advanceTo(3);
    crate.write(4, kBoardControl, 1);
    EXPECT_EQ(crate.read(4, 0x10B), 1);
    recordOne(crate, 3.5);
    EXPECT_EQ(crate.read(4, 0x10C), 20'000'000);  // 0.5 s
}

TEST(Wfd5Model, InASlotThatIsNotEnabledItGetsNoClock) {
    CrateModel crate({.slots = {4}});
    crate.advanceTo(1);
    EXPECT_EQ(crate.read(4, 0x105).value_or(1) & 1U, 0);
    EXPECT_EQ(crate.read(4, 0x103), 0b100);
}

TEST(Wfd5Model, AChangeOfModeLoadsTheChannelChipsAgain) {
    CrateModel crate = enabledCrate();
    crate.write(4, kBoardControl, 0x3FE2);
    crate.advanceTo(1.4);
    EXPECT_EQ(crate.read(4, 0x100).value_or(0) >> 29, 0b001);
    crate.advanceTo(1.5);
    EXPECT_EQ(crate.read(4, 0x100).value_or(0) >> 29, 0b011);
}

TEST(Wfd5Model, AChannelThatIsAskedWhileItLoadsHangsTheBoardUntilAReset) {
    CrateModel crate = enabledCrate();
    crate.write(4, kBoardControl, 0x3FE2);
    EXPECT_TRUE(crate.timesOut(4, 0x4000));
    crate.advanceTo(2);
    EXPECT_TRUE(crate.timesOut(4, 0x4000));
    crate.write(4, kBoardControl, 0x3FE3);
    EXPECT_FALSE(crate.timesOut(4, 0x4000));
}

TEST(Wfd5Model, ATriggerDuringARecordingStopsItUntilAReset) {
    CrateModel crate = enabledCrate();
    crate.write(0, 0x1C, 0x80010FA0);  // two triggers, 0.1 ms apart
    recordOne(crate, 2);
    EXPECT_EQ(crate.read(4, 0x101), 0b100);
    EXPECT_EQ(crate.read(0, 0x19), 0x8C000);
    EXPECT_EQ(crate.front(), nullptr);
    crate.write(4, kBoardControl, 1);
    crate.advanceTo(3);
    EXPECT_EQ(crate.read(4, 0x101), 0);
}

TEST(CrateModel, ANewAddressTakesTheDataLinkDownUntilItIsReset) {
    CrateModel crate = enabledCrate();
    crate.write(0, 0x1C1C, 0xC0A83201);
    EXPECT_EQ(crate.read(0, 0x3).value_or(0) >> 28, 1);
    crate.write(0, 0x0, 0b100);
    EXPECT_EQ(crate.read(0, 0x3).value_or(1U << 28) >> 28, 0);
}

TEST(CrateModel, HasTheRegistersThatG2sProgramUses) {
    CrateModel crate = enabledCrate();
    for (const std::uint32_t address : {0x4U, 0x1AU, 0x4CU}) {
        EXPECT_TRUE(crate.read(0, address)) << address;
    }
}

TEST(Fault, ALastingOneNeedsNoFill) {
    const Fault fault = Fault::parse("unlocked:3");
    EXPECT_EQ(fault.kind, Fault::Kind::Unlocked);
    EXPECT_EQ(fault.fill, 0);
    EXPECT_EQ(fault.argument, 3);
}

TEST(Fault, IsParsedFromItsText) {
    const Fault fault = Fault::parse("stall@12:0.5");
    EXPECT_EQ(fault.kind, Fault::Kind::Stall);
    EXPECT_EQ(fault.fill, 12);
    EXPECT_EQ(fault.argument, 0.5);
}

TEST(Fault, BadTextIsRefused) {
    for (const char* text : {"stall", "stall@", "stall@-1", "bad_crc@1:13", "melt@1", "stall@1:nan"}) {
        EXPECT_THROW(Fault::parse(text), InputError) << text;
    }
}

class Ipbus : public testing::Test {
protected:
    Words little(const Words& request) { return target_.answer(std::as_bytes(std::span(request))); }
    Words big(const Words& request) { return swapped(little(swapped(request))); }

private:
    static Words swapped(Words words) {
        std::ranges::transform(words, words.begin(), [](std::uint32_t word) { return __builtin_bswap32(word); });
        return words;
    }

    std::array<std::uint32_t, 2> registers_{10, 20};
    IpbusTarget target_{
        {.read = [this](std::uint32_t a) { return a < 2 ? std::optional(registers_.at(a)) : std::nullopt; },
         .write = [this](std::uint32_t a, std::uint32_t v) { return a < 2 && (registers_.at(a) = v, true); }}};
};

TEST_F(Ipbus, AnswersEveryTransactionInTheRequestsByteOrder) {
    EXPECT_THAT(little({0x200000F0, 0x2001020F, 0, 0x2002015F, 1, 5}),
                ElementsAre(0x200000F0, 0x20010200, 10, 20, 0x20020150, 20));
    EXPECT_THAT(big({0x200000F0, 0x2003014F, 1, 0xF, 0x100, 0x2004023F, 0, 7, 8, 0x2005022F, 1, 0x2006010F, 0}),
                ElementsAre(0x200000F0, 0x20030140, 25, 0x20040230, 0x20050220, 0x109, 0x109, 0x20060100, 8));
}

TEST_F(Ipbus, AReplyEndsAtTheFirstError) {
    EXPECT_THAT(little({0x200000F0, 0x2001030F, 1, 0x2002010F, 0}), ElementsAre(0x200000F0, 0x20010104, 20));
    EXPECT_THAT(little({0x200000F0, 0x2001011F, 2, 0}), ElementsAre(0x200000F0, 0x20010015));
    EXPECT_THAT(little({0x200000F0, 0x2001021F, 0, 1}), ElementsAre(0x200000F0, 0x20010011));
}

Words statusRequest() {
    Words status(16);
    status[0] = 0x200000F1;
    return status;
}

TEST_F(Ipbus, TakesPacketIdsOnlyInSequence) {
    EXPECT_THAT(big({0x200002F0, 0x2000015F, 0, 1}), IsEmpty());
    EXPECT_THAT(big({0x200001F0, 0x2000015F, 0, 1}), ElementsAre(0x200001F0, 0x20000150, 10));
    EXPECT_THAT(big({0x200001F0, 0x2000015F, 0, 1}), IsEmpty());
    EXPECT_EQ(big(statusRequest()).at(3), 0x200002F0);
}

TEST_F(Ipbus, ResendsAReplyWithoutExecutingItsRequestAgain) {
    const Words reply = big({0x200001F0, 0x2000015F, 0, 1});
    EXPECT_EQ(big({0x200001F2}), reply);
    EXPECT_THAT(big({0x200002F2}), IsEmpty());
    EXPECT_EQ(big({0x200002F0, 0x2000010F, 0}).at(2), 11);
}

TEST_F(Ipbus, IgnoresALittleEndianStatusRequest) {
    EXPECT_THAT(little(statusRequest()), IsEmpty());
}

TEST_F(Ipbus, PacketIdsWrapAroundToOne) {
    for (std::uint32_t id = 1; id <= 0xFFFF; ++id) {
        ASSERT_EQ(big({0x200000F0 | (id << 8), 0x2000010F, 0}).at(2), 10);
    }
    EXPECT_EQ(big(statusRequest()).at(3), 0x200001F0);
}

}  // namespace
}  // namespace beambench::test
