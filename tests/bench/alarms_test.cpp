#include <gmock/gmock.h>

#include "bench/alarms/run_watch.hpp"
#include "bench/pipeline/channel_watch.hpp"
#include "support/cli.hpp"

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

TEST_F(Alarms, StayUntilTheyAreBothOverAndAcknowledged) {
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

TEST_F(Alarms, APauseOfTheBeamIsNoneUntilItIsTooLongAndADiskWarnsAhead) {
    take(request(1));
    bench::AlarmBoard board;
    bench::RunWatch watch(board, {}, scratch() / "bench.sqlite");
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
    status.diskBytes.reset();
    status.instrumentAlarms["bias_trip"] = {"at its limit", 1, true};
    EXPECT_THAT(at(102), ElementsAre("bias_trip"));
    status.instrumentAlarms["bias_trip"].active = false;
    EXPECT_THAT(at(103), IsEmpty());
    board.acknowledge("");
    status.instrumentAlarms["bias_trip"].times = 2;  // it came and went between two looks
    EXPECT_THAT(at(104), IsEmpty());
    EXPECT_EQ(board.alarms().size(), 1);
    EXPECT_EQ(call({"slow", "history"}).json.at("alarms").size(), 3);
}

TEST_F(Alarms, ACrateThatDoesNotAnswerRaisesOneAndABadSettingNone) {
    const std::string gone = bench::CrateAtHand(smallSettings()).address.amc13.text();
    const bench::Snapshot end = attempt(request(1, {"crate.amc13=" + gone, "crate.ipbus_attempts=1"}));
    ASSERT_EQ(end.alarms.size(), 1);
    EXPECT_EQ(end.alarms[0].name, "run_failed");
    EXPECT_THAT(attempt(request(1, {"crate.samples=-1"})).alarms, IsEmpty());
}

TEST_F(Alarms, AHeadlessRunNamesDeadAndHotChannelsAndRunsTheCommand) {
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
