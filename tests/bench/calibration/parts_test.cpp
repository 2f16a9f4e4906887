// Run control, rings, dates and settings, each by itself.

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "beambench/errors.hpp"
#include "bench/api/run_control.hpp"
#include "bench/pipeline/ring.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/host_clock.hpp"
#include "support/files.hpp"

namespace beambench::test {
namespace {

using namespace bench;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(RunControl, AllowsOnlyTheseTransitions) {
    std::vector<std::string> rows;
    for (const State state : {State::Idle, State::Configuring, State::Running, State::Stopping, State::Failed}) {
        std::string& row = rows.emplace_back();
        for (const Transition transition : {Transition::Start, Transition::Stop, Transition::Configured,
                                            Transition::InputEnded, Transition::Finished, Transition::Fail}) {
            const auto next = nextState(state, transition);
            row += next ? stateName(*next).front() : '-';
        }
    }
    EXPECT_THAT(rows, ElementsAre("c-----", "-sr--f", "-s-s-f", "----if", "c-----"));
}

TEST(Ring, PassesRecordsOfEverySizeUnchanged) {
    constexpr std::size_t kRecords = 20000;
    Ring<std::span<std::byte>> ring(allocateBuffer(Backend::Cpu, 1000));
    const std::jthread producer([&] {
        std::mt19937 random(1);
        for (std::size_t i = 0; i < kRecords; ++i) {
            const auto room = ring.reserve(random() % (i % 50 == 0 ? 1001 : 200));
            std::ranges::fill(room, static_cast<std::byte>(i));
            ring.push(room);
        }
        ring.close();
    });
    std::size_t count = 0;
    for (; const auto* record = ring.front(); ring.pop(), ++count) {
        EXPECT_EQ(std::ranges::count(*record, static_cast<std::byte>(count)), record->size());
        EXPECT_GT(ring.level(), 0);
    }
    EXPECT_EQ(count, kRecords);
    EXPECT_EQ(ring.level(), 0);
    EXPECT_THROW(ring.reserve(1001), std::length_error);
}

TEST(TriggerDates, FollowTheCratesClockWhileEventsWait) {
    constexpr std::int64_t kMs = 1'000'000;
    TriggerDates dates(25);
    EXPECT_EQ(dates.unixNs(0, 5000 * kMs), 5000 * kMs);
    EXPECT_EQ(dates.unixNs(400000, 5400 * kMs), (5010 * kMs) + 2000);
    EXPECT_EQ(dates.unixNs(800000, 5019 * kMs), 5019 * kMs);
    EXPECT_EQ(dates.unixNs(0, 9000 * kMs), 9000 * kMs);
}

TEST(Settings, TheShippedFileIsTheDefaults) {
    EXPECT_EQ(contentOf(inSource("resources/default.toml")), toToml({})) << "renew it with: beambench settings";
}

TEST(Settings, SurviveARoundTripThroughText) {
    const Settings settings = loadSettings(
        {}, {"calo.thresholds=1,2.5e-7", "calo.polarity=negative", "beam.seed=9007199254740993",
             "emulator.faults=stall@1,garbage@2", "crate.wfd5=a\"b\\c\t{slot}", "crate.samples = 8e2"});
    EXPECT_THAT(settings.calo.thresholds, ElementsAre(1, 2.5e-7));
    EXPECT_EQ(settings.seed, 9007199254740993);
    EXPECT_EQ(settings.crate.samples, 800);
    const Scratch scratch;
    EXPECT_EQ(listSettings(loadSettings(scratch.write("a.toml", toToml(settings)), {})), listSettings(settings));
    EXPECT_EQ(toToml(loadSettings({}, assignmentsOf(listSettings(settings)))), toToml(settings));
}

TEST(Settings, AssignmentsWinOverTheFileWhoseMapIsBesideIt) {
    const Scratch scratch;
    const auto file = scratch.write(
        "a.toml", "\xEF\xBB\xBF[calo]\r\nthreshold = 5\r\npresamples = 3\r\n[crate]\r\nchannel_map = 'map.csv'");
    const Settings settings = loadSettings(file, {"calo.threshold=6"});
    EXPECT_EQ(settings.calo.engine.threshold, 6);
    EXPECT_EQ(settings.calo.engine.presamples, 3);
    EXPECT_EQ(settings.crate.channelMap, scratch / "map.csv");
}

TEST(Settings, ErrorsSayWhatToCorrect) {
    const Scratch scratch;
    for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
             {"[calo]\n\ntreshold = 1",
              "a.toml:3: there is no setting calo.treshold; the nearest is calo.threshold"},
             {"polarity = 'negative'", "the nearest is calo.polarity"},
             {"calo.polarity = 'up'", "there is no calo.polarity 'up'; the nearest is"},
             {"crate.samples = 1001", "a multiple of 8"},
             {"calo.presamples = -1", "a whole number from 0"},
             {"calo.presamples = 1.5", "a whole number"},
             {"calo.threshold = nan", "a number from"},
             {"calo.threshold = true", "a number from"},
             {"calo.thresholds = 5", "a list"},
             {"\n[calo", "a.toml:2: "},
             {"version = 2", "version 1 to 1"},
             {std::string(9000, 'a'), "8192 bytes"}}) {
        const auto file = scratch.write("a.toml", text);
        EXPECT_THAT([&] { std::ignore = loadSettings(file, {}); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    }
    EXPECT_THAT(
        [] { std::ignore = loadSettings({}, {"calo.threshold=high"}); },
        ThrowsMessage<InputError>(HasSubstr("--set calo.threshold=high: calo.threshold must be a number")));
    for (const char* assignment : {"calo.thresholds=1,2", "calo.masked_channels=5"}) {
        EXPECT_THROW(std::ignore = engineConfigOf(loadSettings({}, {assignment}), wire::standardMap(5), 800),
                     InputError);
    }
}

}  // namespace
}  // namespace beambench::test
