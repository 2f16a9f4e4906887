#include <gmock/gmock.h>
#include <sys/stat.h>

#include "bench/alarms/run_watch.hpp"
#include "bench/pipeline/channel_watch.hpp"
#include "db/inspect.hpp"
#include "support/cli.hpp"
#include "support/supply.hpp"

namespace beambench::test {
namespace {

using bench::ChannelHealth;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Alarms : public Cli {
protected:
    static std::vector<std::string> activeOn(const bench::AlarmBoard& board) {
        std::vector<std::string> names;
        for (const bench::Alarm& alarm : board.alarms()) {
            if (alarm.active) {
                names.push_back(alarm.name);
            }
        }
        return names;
    }
};

TEST_F(Alarms, StayUntilAcknowledgedEvenWhenOver) {
    bench::AlarmBoard board;
    EXPECT_TRUE(board.raise("a", "first", "", ""));
    board.acknowledge("a");
    EXPECT_FALSE(board.raise("a", "still", "", ""));
    EXPECT_TRUE(board.alarms().at(0).acknowledged);
    board.clear("a");
    EXPECT_THAT(board.alarms(), IsEmpty());
    EXPECT_TRUE(board.raise("a", "again", "", ""));
    board.clear("a");
    EXPECT_FALSE(board.alarms().at(0).acknowledged);
    board.acknowledge("");
    EXPECT_THAT(board.alarms(), IsEmpty());
}

TEST_F(Alarms, TheCommandGetsItsMessageAsText) {
    const std::string message = "it's $(echo no) `echo no` \"quoted\"";
    bench::AlarmBoard().raise("a", message, "",
                              R"(printf %s "$BEAMBENCH_MESSAGE" >)" + (scratch() / "said").string());
    EXPECT_TRUE(eventually([&] { return contentOf(scratch() / "said") == message; }));
}

TEST_F(Alarms, ARunsStatusRaisesOneOnlyPastItsLimit) {
    take(request(1));
    bench::AlarmBoard board;
    bench::AlarmLog log(board, "", scratch() / "bench.sqlite", 1);
    bench::RunWatch watch(log, {});
    bench::RunStatus status{.header = {.run = 1}, .fills = {5, 5}};
    const auto at = [&](double seconds) {
        status.seconds = seconds;
        watch.look(status);
        return activeOn(board);
    };
    EXPECT_THAT(at(10), IsEmpty());
    EXPECT_THAT(at(69), IsEmpty());
    EXPECT_THAT(at(71), ElementsAre("no_data"));
    status.source.stalled = true;
    EXPECT_THAT(at(72), ElementsAre("stall"));
    status = {.header = {.run = 1}, .fills = {6, 6}, .storedBytes = 1'000'000'000, .diskBytes = 50'000'000'000};
    EXPECT_THAT(at(100), IsEmpty());
    status.diskBytes = 10'000'000'000;
    EXPECT_THAT(at(101), ElementsAre("disk"));
    EXPECT_TRUE(eventually([&] { return count("SELECT count(*) FROM alarms") == 3; }));
}

TEST_F(Alarms, ACrateThatDoesNotAnswerRaisesOne) {
    const std::string gone = bench::CrateAtHand(smallSettings()).address.amc13.text();
    const bench::Snapshot end = attempt(request(1, {"crate.amc13=" + gone, "crate.ipbus_attempts=1"}));
    ASSERT_EQ(end.alarms.size(), 1);
    EXPECT_EQ(end.alarms[0].name, "run_failed");
}

TEST_F(Alarms, ABadSettingRaisesNone) {
    EXPECT_THAT(attempt(request(1, {"crate.samples=-1"})).alarms, IsEmpty());
}

TEST_F(Alarms, AHeadlessRunReportsItsBadChannels) {
    const std::vector<std::string> crate{"crate.channels=54", "beam.positrons_per_fill=150",
                                         "alarms.window_fills=20"};
    EXPECT_THAT(call(run({"--fills", "40"}, crate)).json.at("alarms"), IsEmpty());
    std::vector<std::string> broken = crate;
    broken.insert(
        broken.end(),
        {"emulator.defects=dead:22",
         "calo.thresholds=" +
             [] {
                 std::string thresholds = "6";
                 for (int c = 1; c < 54; ++c) {
                     thresholds += ",60";
                 }
                 return thresholds;
             }(),
         "pulses.fit=off", "alarms.command=echo $BEAMBENCH_ALARM | tee -a " + (scratch() / "said").string()});
    const Outcome outcome = call(run({"--fills", "20"}, broken));
    EXPECT_EQ(outcome.status, 0) << outcome.json;
    EXPECT_THAT(outcome.json.at("alarms").get<std::vector<std::string>>(),
                ElementsAre(testing::MatchesRegex("dead_channels: .*channel 22"),
                            testing::MatchesRegex("hot_channels: .*channel 0")));
    EXPECT_TRUE(eventually([&] { return linesOf(scratch() / "said").size() == 2; }));
    EXPECT_THAT(call({"settings", "--from", outcome.json.at("file")}).json.dump(), testing::Not(HasSubstr("tee")));
}

TEST_F(Alarms, StartTheCommandOutsideRunsToo) {
    const auto touching = [&](const char* name) {
        return std::vector<std::string>{"slow.max_celsius=20",
                                        "alarms.command=[ -e x ] || touch " + (scratch() / name).string()};
    };
    EXPECT_EQ(call(withSettings({"slow", "watch", "--seconds", "0.1"}, touching("watched"))).status, 1);
    EXPECT_EQ(call(procedure({"link"}, touching("tested"))).status, 0);
    for (const char* name : {"watched", "tested"}) {
        EXPECT_TRUE(eventually([&] { return std::filesystem::exists(scratch() / name); })) << name;
    }
}

TEST_F(Alarms, TheCommandIsStoredNowhere) {
    const std::vector<std::string> secret{"alarms.command=: hunter2", "record.compression=none"};
    ASSERT_EQ(call(procedure({"link"}, secret)).status, 0);
    ASSERT_EQ(call(run({"--fills", "1"}, secret)).status, 0);
    for (const auto& file : std::filesystem::recursive_directory_iterator(scratch() / "")) {
        EXPECT_FALSE(file.is_regular_file() && contentOf(file).find("hunter2") != std::string::npos) << file;
    }
}

TEST_F(Alarms, ARunWithoutAnyHitRaisesOne) {
    EXPECT_THAT(call(run({"--fills", "2"}, {"beam.positrons_per_fill=0"})).json.at("alarms").dump(),
                HasSubstr("no_hits"));
}

TEST_F(Alarms, ARunWhoseSupplyIsOffRaisesOne) {
    const WatchedSupply supply;
    EXPECT_THAT(call(run({"--fills", "2"}, {supply.setting()})).json.at("alarms").dump(), HasSubstr("bias_off"));
}

TEST_F(Alarms, FrontPanelTriggersThatOverflowAreCounted) {
    const Outcome outcome =
        call(run({"--fills", "30000"}, {"trigger.source=front_panel", "crate.channels=5",
                                        "beam.front_panel_hz=200000", "trigger.readout_hz=4", "pulses.fit=off"}));
    EXPECT_GT(outcome.json.at("triggers_overflowed"), 30000);
    EXPECT_GE(outcome.json.at("triggers_throttled"), outcome.json.at("triggers_overflowed"));
    EXPECT_GT(outcome.json.at("dead_time_fraction"), 0.5);
    EXPECT_THAT(outcome.json.at("alarms").dump(), HasSubstr("trigger_overflow"));
}

TEST_F(Alarms, NeitherTheyNorAStopWaitForTheDatabaseOrTheCommand) {
    const auto fifo = scratch() / "never";
    ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
    const auto bench = bench::makeLocalBench(bench::LiveFills::Off);
    bench->send(request(std::nullopt, {"emulator.faults=bad_crc@200", "alarms.command=cat " + fifo.string()}));
    ASSERT_TRUE(eventually([&] { return bench->snapshot().run.has_value(); }));
    {
        db::Database writer(scratch() / "bench.sqlite");
        writer.connection().executeScript("BEGIN IMMEDIATE");
        ASSERT_TRUE(eventually([&] {
            return std::ranges::count(bench->snapshot().alarms, "damaged_data", &bench::Alarm::name) == 1;
        }));
        bench->send(bench::StopRun{});
        EXPECT_TRUE(eventually([&] { return db::inspect(firstFile()).cut.empty(); }));
    }
    EXPECT_EQ(awaitEnd(*bench).error, "");
    EXPECT_EQ(count("SELECT count(*) FROM alarms WHERE name = 'damaged_data'"), 1);
    std::ofstream(fifo) << "";  // lets the command end
}

TEST_F(Alarms, AReaderOfTheDatabaseHoldsUpNoRun) {
    db::Database reader(scratch() / "bench.sqlite");
    reader.connection().executeScript("BEGIN; SELECT * FROM runs");
    EXPECT_EQ(call(run({"--fills", "2"})).status, 0);
    EXPECT_EQ(count("SELECT fills_written FROM runs"), 2);
}

TEST(ChannelWatch, SeesAPedestalDriftButNotItsNoise) {
    const calo::Config config{.channels = {{.x = 1}, {.x = 2}, {.x = 3, .masked = true}}};
    bench::ChannelWatch watch(config, {.windowFills = 2});
    const auto add = [&](std::int64_t pedestal) {
        const auto summary = [&](std::int64_t noise) {
            return calo::ChannelSummary{100 * pedestal, 100 * ((pedestal * pedestal) + (noise * noise))};
        };
        const std::array channels{summary(2), summary(20), summary(2)};
        watch.add({channels});
        watch.add({channels});
        return watch.channels();
    };
    EXPECT_EQ(add(-1700).at(0).pedestal, -1700);
    EXPECT_EQ(add(-1698).at(0).health, ChannelHealth::Ok);
    const auto health = [](ChannelHealth own) { return testing::Field(&bench::ChannelStatus::health, own); };
    EXPECT_THAT(add(-1695), ElementsAre(health(ChannelHealth::Drifting), health(ChannelHealth::Ok),
                                        health(ChannelHealth::Masked)));
}

}  // namespace
}  // namespace beambench::test
