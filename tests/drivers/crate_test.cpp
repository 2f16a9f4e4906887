// The drivers against the emulator, over real sockets on loopback.

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "bench/settings/derived.hpp"
#include "drivers/utca/data_link.hpp"
#include "support/files.hpp"
#include "support/link.hpp"

namespace beambench::test {
namespace {

using namespace utca;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr RetryPolicy kQuickRetries{std::chrono::milliseconds(4), 1000};

TEST(Crate, ItsBoardsAreDiscovered) {
    const bench::Settings settings = smallSettings();
    const bench::CrateAtHand where(settings);
    Crate crate(where.address, {});
    EXPECT_THAT(crate.slots(), ElementsAre(1, 2));
    EXPECT_TRUE(crate.isEmulated());
}

TEST(Crate, SetUpWritesTheRegisters) {
    const bench::Settings settings = smallSettings();
    const bench::CrateAtHand where(settings);
    Crate crate(where.address, {});
    EXPECT_EQ(crate.board(2).readChannel(1, 2), 70000);
    EXPECT_EQ(crate.setUp(bench::crateSetupOf(settings.crate, settings.trigger)), 1);
    EXPECT_EQ(crate.board(2).readChannel(1, 2), 1500);
    EXPECT_EQ(crate.board(2).read("acquisition.channels"), 0b11);
    EXPECT_EQ(crate.amc13().read("control"), 0x813F0007);
}

TEST(Crate, SetUpNamesASlotWithoutABoard) {
    const bench::Settings settings = smallSettings();
    const bench::CrateAtHand where(settings);
    Crate crate(where.address, {});
    EXPECT_THAT(
        [&] {
            crate.setUp(bench::crateSetupOf(smallSettings({"crate.channels=11"}).crate,
                                            smallSettings({"crate.channels=11"}).trigger));
        },
        ThrowsMessage<DeviceError>(HasSubstr("no board in slot 3")));
}

TEST(Crate, RefusesARecordThatTheLengthFieldCannotHold) {
    EXPECT_NO_THROW(std::ignore = bench::crateSetupOf(smallSettings({"crate.samples=838824"}).crate,
                                                      smallSettings({"crate.samples=838824"}).trigger));
    EXPECT_THAT(
        [] {
            std::ignore = bench::crateSetupOf(smallSettings({"crate.samples=838832"}).crate,
                                              smallSettings({"crate.samples=838832"}).trigger);
        },
        ThrowsMessage<InputError>(HasSubstr("record fewer samples")));
}

TEST(Crate, AddressesFollowAPatternOrTheAmc13) {
    const auto named = CrateAddress::parse("amc13", "ten-gig", "wfd5-{slot}.crate:50002");
    EXPECT_EQ(named.amc13.text(), "amc13:50001");
    EXPECT_EQ(named.link.text(), "ten-gig:4660");
    EXPECT_EQ(named.boards.at(11).text(), "wfd5-12.crate:50002");
    EXPECT_EQ(CrateAddress::parse("localhost:100", "", "").boards.at(2).text(), "localhost:103");
}

TEST(Crate, BadAddressesAreRefused) {
    EXPECT_THROW(CrateAddress::parse("host:99999", "", ""), InputError);
    EXPECT_THROW(CrateAddress::parse("host:", "", ""), InputError);
    EXPECT_THROW(CrateAddress::parse("host", "", "wfd5"), InputError);
}

TEST(DataLink, GetsAnEmptyEventForADisabledTriggerType) {
    const bench::Settings settings = smallSettings({"trigger.source=local"});
    const bench::CrateAtHand where(settings);
    Crate crate(where.address, {});
    crate.setUp(bench::crateSetupOf(settings.crate, settings.trigger));
    crate.board(2).write("control.trigger_types", 0b110);
    DataLink link(where.address.link);
    crate.startTriggers();
    crate.sendTrain(2, std::chrono::milliseconds(1));
    std::vector<std::byte> room(1 << 20);
    for (const std::uint32_t trigger : {1U, 2U}) {
        const auto event = link.next([&](std::size_t bytes) { return std::span(room).first(bytes); })
                               .value_or(wire::CrateEvent{});
        EXPECT_EQ(event.trigger, trigger);
        EXPECT_EQ(event.board(2).bytes, 32);
        EXPECT_EQ(samplesOf(event, {1, 0}), trueSamples(*where.ownEmulator->detector(), trigger - 1, 0, 12000));
    }
    EXPECT_EQ(crate.counters().triggers, 2);
}

TEST(Board, WritesOnlyWithinARegistersMask) {
    const bench::CrateAtHand where(smallSettings());
    Board board(where.address.boards[0], AddressTable::wfd5(), {});
    board.write("control.channels", 0b10101);
    EXPECT_EQ(board.read("control"), 0x3EA0);
    EXPECT_THAT([&] { board.write("control.channels", 32); },
                ThrowsMessage<InputError>(HasSubstr("at most 0x1f")));
}

TEST(Board, RefusesToWriteAReadOnlyRegister) {
    const bench::CrateAtHand where(smallSettings());
    Board board(where.address.boards[0], AddressTable::wfd5(), {});
    EXPECT_THAT([&] { board.write("errors", 0); }, ThrowsMessage<InputError>(HasSubstr("read-only")));
}

TEST(Board, ReportsABusErrorWithItsAddress) {
    const bench::CrateAtHand where(smallSettings());
    Board board(where.address.boards[0], AddressTable::wfd5(), {});
    EXPECT_THAT([&] { board.client().read(0x999, 1); },
                ThrowsMessage<DeviceError>(HasSubstr("0x999: bus error on read")));
}

TEST(Board, AChannelsRefusalLeavesThePortUsable) {
    const bench::CrateAtHand where(smallSettings());
    Board board(where.address.boards[0], AddressTable::wfd5(), {});
    EXPECT_THAT([&] { board.readChannel(0, 0x77); }, ThrowsMessage<DeviceError>(HasSubstr("refused")));
    EXPECT_EQ(board.readChannel(4, 1), 4);
}

// A channel's port is a queue: a packet that ran twice, or not at all, would put it out of step.
TEST(IpbusClient, RunsEachTransactionOnceThoughPacketsAreLost) {
    const bench::CrateAtHand where(smallSettings({"emulator.udp_loss=0.25"}));
    Board board(where.address.boards[0], AddressTable::wfd5(), kQuickRetries);
    for (std::uint32_t value = 0; value < 20; ++value) {
        board.writeChannel(3, 2, value);
        ASSERT_EQ(board.readChannel(3, 2), value);
    }
    EXPECT_GT(board.client().retries(), 20);
}

TEST(IpbusClient, SharesABoardWithAnotherClient) {
    const bench::CrateAtHand where(smallSettings());
    Board first(where.address.boards[0], AddressTable::wfd5(), kQuickRetries);
    Board second(where.address.boards[0], AddressTable::wfd5(), kQuickRetries);
    for (std::uint32_t value = 1; value < 5; ++value) {
        first.write("trigger_delay", value);
        EXPECT_EQ(second.read("trigger_delay"), value);
    }
}

TEST(IpbusClient, SaysThatABoardHasRestarted) {
    const bench::CrateAtHand where(smallSettings());
    Board board(where.address.boards[0], AddressTable::wfd5(), kQuickRetries);
    board.write("trigger_delay", 1);
    EXPECT_THAT(
        [&] {
            board.write("control.reset", 1);
            board.write("control.reset", 0);
        },
        ThrowsMessage<DeviceError>(HasSubstr("has restarted")));
}

TEST(IpbusClient, ResetsABoardThoughPacketsAreLost) {
    const bench::CrateAtHand where(smallSettings({"emulator.udp_loss=0.4"}));
    Board board(where.address.boards[0], AddressTable::wfd5(), kQuickRetries);
    for (int round = 0; round < 8; ++round) {
        board.write("trigger_delay", 7);
        board.client().requestRestart(0x80, 1);
        ASSERT_TRUE(board.client().awaitRestart(std::chrono::seconds(60)));
        ASSERT_EQ(board.read("trigger_delay"), 0);
    }
}

TEST(IpbusClient, SaysWhoDoesNotAnswer) {
    const bench::CrateAtHand where(smallSettings({"emulator.udp_loss=1"}));
    const auto discover = [&] { Crate(where.address, {std::chrono::milliseconds(2), 3}).slots().clear(); };
    EXPECT_THAT(discover,
                ThrowsMessage<DeviceError>(AllOf(HasSubstr(where.address.amc13.text()), HasSubstr("3 tries"))));
}

TEST(AddressTable, AddsAddressesDownTheTree) {
    const auto table = AddressTable::parse(R"(<node id="top">
        <node id="a" address="0x100"><node id="b" address="16" mask="0xF0" permission="read"/></node></node>)",
                                           "top.xml");
    EXPECT_EQ(table.at("a.b").address, 0x110);
    EXPECT_EQ(table.at("a.b").mask, 0xF0);
    EXPECT_FALSE(table.at("a.b").writable);
}

TEST(AddressTable, FollowsModules) {
    const Scratch scratch;
    scratch.write("part.xml", R"(<node><node id="fifo" address="0x2" mode="non-incremental" size="8"/></node>)");
    const auto table = AddressTable::load(scratch.write("top.xml", R"(<node id="top">
        <node id="m" address="0x1000" module="file://part.xml"/></node>)"));
    EXPECT_EQ(table.at("m.fifo").address, 0x1002);
    EXPECT_TRUE(table.at("m.fifo").isPort);
}

TEST(AddressTable, PassesOverANodeWithoutABit) {
    const auto table =
        AddressTable::parse("<node><node id='none' mask='0'/><node id='a' address='1'/></node>", "t.xml");
    EXPECT_THAT(table.registers(), ElementsAre(testing::Field(&Register::name, "a")));
}

TEST(AddressTable, NamesTheLineOfAFault) {
    EXPECT_THAT([] { AddressTable::parse("<node>\n<node id='a' address='0xZ'/></node>", "t.xml"); },
                ThrowsMessage<InputError>(HasSubstr("t.xml:2: address: '0xZ'")));
}

TEST(AddressTable, RefusesALoopOfModules) {
    const Scratch scratch;
    const auto loop = scratch.write("loop.xml", "<node><node id='again' module='file://loop.xml'/></node>");
    EXPECT_THAT([&] { AddressTable::load(loop); }, ThrowsMessage<InputError>(HasSubstr("nested 32 deep")));
}

}  // namespace
}  // namespace beambench::test
