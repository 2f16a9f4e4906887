#include <gmock/gmock.h>

#include <thread>

#include "beambench/errors.hpp"
#include "bench/multicrate/event_builder.hpp"
#include "bench/multicrate/front_end_port.hpp"
#include "bench/settings/crates.hpp"
#include "db/io/bytes.hpp"
#include "support/mutation.hpp"
#include "support/ports.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using bench::EventBuilder;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
namespace net = bench::net;

/// A fragment with only its CI bank, which holds the trigger number and the clock.
struct Bare {
    Bare(std::uint32_t crate, std::int64_t trigger, std::int64_t clock) {
        const calo::Config config;
        const db::BankWriter writer(config, crate, false);
        const db::EventContent content{
            .info = db::EventInfo{.fill = 0, .trigger = trigger, .triggerType = 1, .clock = clock}};
        banks.resize(writer.sizeOf(content));
        writer.write(content, banks);
    }

    [[nodiscard]] bench::Fragment fragment() const {
        return {.banks = banks, .eventId = db::midas::kFillEvent, .isFill = true};
    }

    std::vector<std::byte> banks;
};

class Builder : public testing::Test {
protected:
    void offer(std::uint32_t crate, std::int64_t trigger, std::int64_t clock = -2, std::uint64_t epoch = 1) {
        ASSERT_TRUE(
            builder_.offer(crate, epoch, Bare(crate, trigger, clock == -2 ? 1000 * trigger : clock).fragment()));
    }

    /// The words of the next event's BE00 bank: fill, trigger, flags, and the missing crates.
    std::vector<std::int64_t> next() {
        const bench::Fragment* event = builder_.next();
        std::vector<std::int64_t> words(event != nullptr ? db::load<std::uint32_t>(&event->banks[16]) / 8 : 0);
        for (std::size_t i = 0; i < words.size(); ++i) {
            words[i] = db::load<std::int64_t>(&event->banks[20 + (8 * i)]);
        }
        return words;
    }

    EventBuilder& builder() { return builder_; }

private:
    EventBuilder builder_{{{1, 2, 3}, std::chrono::milliseconds(50), 1 << 20, 2, 44}};
};

TEST_F(Builder, AMissingFragmentDoesNotShiftLaterEvents) {
    for (const std::int64_t trigger : {7, 8, 9}) {
        offer(1, trigger);
        offer(3, trigger);
    }
    offer(2, 7);
    offer(2, 9);
    EXPECT_THAT(next(), ElementsAre(0, 7, 0));
    EXPECT_THAT(next(), ElementsAre(1, 8, 1, 2));
    EXPECT_THAT(next(), ElementsAre(2, 9, 0));
    EXPECT_EQ(builder().counters().incomplete, 1);
}

TEST_F(Builder, ATriggerThatNoCrateSendsIsALostFill) {
    for (const std::uint32_t crate : {1U, 2U, 3U}) {
        offer(crate, 7);
        offer(crate, 10);
        builder().end(crate);
    }
    EXPECT_THAT(next(), ElementsAre(0, 7, 0));
    EXPECT_THAT(next(), ElementsAre(3, 10, 0));
    EXPECT_THAT(next(), IsEmpty());
    builder().settle(5);
    EXPECT_THAT(builder().counters(), FieldsAre(5, 3, 0, 0, testing::_));
}

TEST_F(Builder, ASilentCrateIsGivenUp) {
    offer(1, 1);
    offer(2, 1);
    EXPECT_THAT(next(), ElementsAre(0, 1, 1, 3));
    EXPECT_TRUE(builder().counters().crates.at(3).silent);
}

TEST_F(Builder, WhatASilentCrateSendsLaterIsKept) {
    for (const std::int64_t trigger : {1, 2, 3}) {
        offer(1, trigger);
        offer(2, trigger);
    }
    ASSERT_THAT(next(), ElementsAre(0, 1, 1, 3));
    ASSERT_THAT(next(), ElementsAre(1, 2, 1, 3));
    offer(3, 2);
    offer(3, 3);
    EXPECT_THAT(next(), ElementsAre(1, 2, 4));
    EXPECT_THAT(next(), ElementsAre(2, 3, 0));
    EXPECT_THAT(builder().counters().crates.at(3), FieldsAre(1, 2, 1, 0, 0, false));
}

TEST_F(Builder, FlagsTheCrateWhoseClockDiffersButNotOneThatHasWrapped) {
    constexpr std::int64_t kWrap = std::int64_t{1} << 44;
    offer(1, 1, kWrap + 503);
    offer(2, 1, kWrap + 500);
    offer(3, 1, 500);
    EXPECT_THAT(next(), ElementsAre(0, 1, 2));
    EXPECT_EQ(builder().counters().crates.at(1).clockMismatches, 1);
    EXPECT_EQ(builder().counters().crates.at(3).clockMismatches, 0);
}

TEST_F(Builder, ACrateThatWasSetUpAgainIsInStepAfterATimeStampReset) {
    for (const std::uint32_t crate : {1U, 2U}) {
        offer(crate, 100);
        offer(crate, 101);
        offer(crate, 102, 40);
        offer(crate, 103, 1040);
    }
    offer(3, 100);
    offer(3, 1, 777, 2);  // its own clock, since its reset
    EXPECT_THAT(next(), ElementsAre(0, 100, 0));
    EXPECT_THAT(next(), ElementsAre(-1, -1, 4));
    EXPECT_THAT(next(), ElementsAre(1, 101, 1, 3));
    EXPECT_THAT(next(), ElementsAre(2, 102, 1, 3));
    offer(3, 3, 1040, 2);
    EXPECT_THAT(next(), ElementsAre(3, 103, 0));
    EXPECT_EQ(builder().counters().crates.at(3).rejoins, 1);
}

TEST_F(Builder, AFragmentFromBeforeATimeStampResetHoldsUpNoLaterOne) {
    for (const std::uint32_t crate : {1U, 2U}) {
        offer(crate, 100, 40);
        offer(crate, 101, 1040);
    }
    offer(3, 100, 40);
    offer(3, 1, 900'000, 2);
    offer(3, 2, 1040, 2);
    EXPECT_THAT(next(), ElementsAre(0, 100, 0));
    EXPECT_THAT(next(), ElementsAre(-1, -1, 4));
    EXPECT_THAT(next(), ElementsAre(1, 101, 0));
}

TEST_F(Builder, CratesThatWereAllSetUpAgainGoOnWithTheirNewClocks) {
    for (const std::uint32_t crate : {1U, 2U, 3U}) {
        offer(crate, 100);
    }
    EXPECT_THAT(next(), ElementsAre(0, 100, 0));
    std::this_thread::sleep_for(std::chrono::milliseconds(60));  // longer than the builder waits for a crate
    for (const std::uint32_t crate : {1U, 2U, 3U}) {
        offer(crate, 1, 40, 2);
    }
    EXPECT_THAT(next(), ElementsAre(1, 101, 0));
}

TEST(BuilderProperty, TheCountersAddUpWhateverIsMissing) {
    EXPECT_TRUE(rc::check([] {
        EventBuilder builder({{1, 2, 3}, std::chrono::milliseconds(1), 1 << 20, 2});
        std::map<std::uint32_t, std::uint64_t> offered;
        for (const std::uint32_t crate : {1U, 2U, 3U}) {
            std::uint64_t epoch = 1;
            std::int64_t number = 0;
            for (std::int64_t trigger = 1; trigger < 20; ++trigger) {
                number = below(15) == 0 ? (++epoch, 1) : number + 1;
                if (below(5) != 0) {
                    builder.offer(crate, epoch,
                                  Bare(crate, number, below(9) == 0 ? -1 : 1000 * trigger).fragment());
                    ++offered[crate];
                }
            }
            builder.end(crate);
        }
        std::uint64_t written = 0;
        while (const bench::Fragment* event = builder.next()) {
            written += event->isFill ? 1 : 0;
        }
        const EventBuilder::Counters counters = builder.counters();
        RC_ASSERT(counters.triggered == written + counters.lost);
        for (const auto& [crate, counts] : counters.crates) {
            RC_ASSERT(counts.joined + counts.late == offered[crate]);
            RC_ASSERT(counts.joined + counts.missing == written);
        }
    }));
}

/// The test plays front end 1, which has crate 1.
class BuildersPort : public testing::Test {
protected:
    void say(const net::FromFrontEnd& message) {
        ASSERT_TRUE(eventually([&] { return caller_.send(net::encode(message)); }));
    }

    net::RunOrder ask(const net::Heartbeat& heartbeat) {
        say(heartbeat);
        return net::decodeRunOrder(caller_.receive(std::chrono::seconds(100)).value_or(net::Packet{}));
    }

    /// Returns the run's token.
    std::uint64_t join() { return ask({.frontEnd = 1, .process = 9}).run; }

    net::RunOrder report(std::uint64_t run, net::Heartbeat::Crate crate) {
        crate.report.status.number = 1;
        return ask({.frontEnd = 1, .process = 9, .run = run, .crates = {crate}});
    }

    [[nodiscard]] bench::CrateStatus status() const { return port_.reportOf(1).status; }

private:
    bench::Settings settings_ = smallSettings(
        {"experiment.front_ends=1", "network.address=" + freeAddress(), "network.silence_seconds=600"});
    EventBuilder builder_{{{1}, std::chrono::seconds(1), 1 << 20, 2}};
    bench::FrontEndPort port_{settings_, std::nullopt, bench::LiveFills::Off, builder_};
    net::Caller caller_{settings_.network, net::Port::FrontEnds, net::kFrontEnd};
};

TEST_F(BuildersPort, EveryNumberedMessageIsReceivedOrLost) {
    const std::uint64_t run = join();
    for (const std::uint64_t number : {1U, 2U, 2U, 5U}) {
        say(net::FragmentMessage{9, run, 1, number, 1, Bare(1, static_cast<std::int64_t>(number), 0).fragment()});
    }
    say(net::FragmentMessage{9, run, 1, 6, 1, {.eventId = db::midas::kFillEvent}});
    EXPECT_EQ(report(run, {.sent = 8}).taken.at(1), 5);
    EXPECT_EQ(status().messages, 3);
    EXPECT_EQ(status().messagesLost, 5);
}

TEST_F(BuildersPort, ASecondProcessOfAFrontEndIsKeptOut) {
    ASSERT_NE(join(), 0);
    EXPECT_THAT(ask({.frontEnd = 1, .process = 10}).refusal, HasSubstr("another process"));
}

TEST_F(BuildersPort, AHeaderIsAskedForUntilItHasCome) {
    const std::uint64_t run = join();
    EXPECT_THAT(report(run, {}).headersWanted, ElementsAre(1));
    EXPECT_THAT(report(run, {{.header = std::make_shared<db::RunHeader>()}}).headersWanted, IsEmpty());
    EXPECT_THAT(report(run, {}).headersWanted, IsEmpty());
}

TEST_F(BuildersPort, ChannelsThatTheHeaderLacksAreNotShown) {
    report(join(), {{.status = {.channels = std::vector<bench::ChannelStatus>(3)},
                     .header = std::make_shared<db::RunHeader>()}});
    EXPECT_TRUE(status().channels.empty());
}

TEST(Layout, EachCrateGetsItsReaderWithItsOwnAddress) {
    const bench::Settings settings =
        smallSettings({"experiment.crates=5", "experiment.front_ends=1-2,4", "crate.amc13=10.0.{crate}.13"});
    EXPECT_THAT(bench::cratesOf(settings, 0), ElementsAre(3, 5));
    EXPECT_THAT(bench::cratesOf(settings, 1), ElementsAre(1, 2));
    EXPECT_EQ(bench::forCrate(settings, 4).crate.amc13, "10.0.4.13");
}

TEST(Layout, OneThatCannotWorkIsRefused) {
    for (const char* bad : {"experiment.front_ends=1-2,2", "experiment.front_ends=3-9", "experiment.front_ends=x",
                            "crate.amc13=one", "trigger.source=local", "experiment.link=a", "crate.number=98"}) {
        EXPECT_THROW(static_cast<void>(bench::cratesOf(smallSettings({"experiment.crates=5", bad}), 0)),
                     InputError)
            << bad;
    }
}

class Crates : public RunTest {};

TEST_F(Crates, TheFirstGivesWhatItGivesAloneAcrossTheWrapOfBothCounters) {
    const std::vector<std::string> wrap{"emulator.first_trigger=16777200", "emulator.first_clock=17592183000000"};
    std::vector<std::string> three = wrap;
    three.insert(three.end(), {"experiment.crates=3", "experiment.timeout_seconds=100"});
    const bench::RunStatus run = take(request(40, three));
    EXPECT_THAT(run.fills, FieldsAre(40, 40, 0, 0));
    EXPECT_FALSE(run.lostData());
    std::vector<std::string> first = table(run.files.at(0), "islands");
    const std::size_t all = first.size() - 1;
    EXPECT_EQ(all, run.count("islands"));
    std::erase_if(first, [](const std::string& row) {
        return row.substr(row.find(','), 3) != ",1," && !row.starts_with("fill");
    });
    EXPECT_NE(3 * (first.size() - 1), all) << "each has a beam of its own";
    EXPECT_EQ(first, table(take(request(40, wrap)).files.at(0), "islands"));
    EXPECT_GT(storedFills(run.files.at(0)).at(39).info.trigger, 1 << 24);
    EXPECT_EQ(db::RunReader(run.files.at(0))
                  .header()
                  .value_or(db::RunHeader{})
                  .crates.at(2)
                  .constants.channels.at(0)
                  .sensor,
              "calo3:x1y1");
    EXPECT_EQ(db::Database(scratch() / "bench.sqlite")
                  .connection()
                  .queryInteger("SELECT count(DISTINCT crate) FROM pedestals"),
              3);
}

TEST_F(Crates, OneCratesFaultsCostOnlyItsOwnFragments) {
    const bench::RunStatus run =
        take(request(12, {"experiment.crates=3", "experiment.timeout_seconds=100", "emulator.faulty_crates=2",
                          "emulator.faults=skip_trigger@3,bad_crc@6"}));
    EXPECT_THAT(run.fills, FieldsAre(12, 12, 0, 2));
    EXPECT_EQ(run.fillsIncomplete, 1);
    EXPECT_THAT(table(run.files.at(0), "missing"), ElementsAre("fill,crate,trigger", testing::StartsWith("3,2,")));
    EXPECT_EQ(table(run.files.at(0), "fills").size(), 1 + 35);
}

TEST_F(Crates, TheFragmentsOfALateCrateAreStoredAsLate) {
    const bench::RunStatus run =
        take(request(30, {"experiment.crates=2", "emulator.faulty_crates=2", "emulator.faults=stall@5:3",
                          "experiment.timeout_seconds=1", "crate.buffer_fills=100"}));
    EXPECT_THAT(run.alarms, testing::Contains(HasSubstr("crate_late: crate 2")));
    EXPECT_GT(run.crates.at(1).built.late, 0);
    EXPECT_EQ(run.crates.at(1).built.late, run.crates.at(1).built.missing);
    EXPECT_EQ(table(run.files.at(0), "fills").size(), 1 + 60);
}

TEST_F(Crates, EventsFromMemoryGoThroughTheSameChain) {
    const bench::RunStatus run =
        take(request(20, {"experiment.crates=4", "emulator.memory_fills=3", "experiment.timeout_seconds=100"}));
    EXPECT_EQ(run.header.source, "memory");
    EXPECT_THAT(run.fills, FieldsAre(20, 20, 0, 0));
    EXPECT_EQ(storedFills(run.files.at(0)).at(2).qSum, storedFills(take(request(1)).files.at(0)).at(0).qSum);
}

TEST_F(Crates, AFrontEndThatNeverComesFailsTheRunByName) {
    const bench::Snapshot end =
        attempt(request(5, {"experiment.crates=3", "experiment.front_ends=2-3", "experiment.join_seconds=0.2",
                            "network.address=" + freeAddress()}));
    EXPECT_THAT(end.error, HasSubstr("2, 3 did not join"));
}

}  // namespace
}  // namespace beambench::test
