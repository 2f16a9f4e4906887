#include <gmock/gmock.h>

#include "bench/api/run_counters.hpp"

namespace beambench::test {
namespace {

using Kind = bench::Counter::Kind;

bench::RunStatus runAt(double seconds, std::uint64_t fills) {
    return {.seconds = seconds, .fills = {.written = fills}};
}

TEST(Monitoring, CountsOfTwoCratesAreAddedUp) {
    bench::Monitoring both{{{"hits", "", Kind::Count, 3}}};
    both.add({{{"hits", "", Kind::Count, 4}, {"other", "", Kind::Count, 1}}});
    EXPECT_EQ(both.valueOf("hits"), 7);
    EXPECT_EQ(both.valueOf("other"), 1);
}

TEST(Monitoring, OfTwoLevelsTheHigherStays) {
    bench::Monitoring both{{{"ring", "", Kind::Level, 0.5}}};
    both.add({{{"ring", "", Kind::Level, 0.25}}});
    EXPECT_EQ(both.valueOf("ring"), 0.5);
}

TEST(Monitoring, HistogramsAreAddedBinByBin) {
    bench::Monitoring both{.histograms = {{"h", "", "", 0, 1, {1, 2}}}};
    both.add({.histograms = {{"h", "", "", 0, 1, {10, 20}}}});
    EXPECT_THAT(both.histogram("h").counts, testing::ElementsAre(11, 22));
}

TEST(EventCounts, AFillThatSaturatesTwoCratesCountsOnce) {
    bench::EventCounts part;
    for (const bench::EventCounter* counter : bench::EventCounter::all()) {
        part[*counter] = 1;
    }
    bench::EventCounts event = part;
    event.join(part);
    const bench::Monitoring named{event.named()};
    EXPECT_EQ(named.valueOf("fills_saturated"), 1);
    EXPECT_EQ(named.valueOf("islands"), 2);
}

TEST(RunHistory, ARateIsThatOfTheLastFewSeconds) {
    std::shared_ptr<const bench::RunHistory> history;
    for (std::uint64_t second = 1; second <= 20; ++second) {
        history =
            extended(history, runAt(static_cast<double>(second), second <= 10 ? 5 * second : (12 * second) - 70));
    }
    EXPECT_EQ(history->perSecond("fills_written", 0), 5);
    EXPECT_EQ(history->perSecond("fills_written", 9), 5);
    EXPECT_EQ(history->perSecond("fills_written", 19), 12);
}

TEST(RunHistory, KeepsOnlyTheLastFiveMinutes) {
    std::shared_ptr<const bench::RunHistory> history;
    for (std::uint64_t second = 0; second <= 1000; second += 10) {
        history = extended(history, runAt(static_cast<double>(second), second));
    }
    EXPECT_EQ(history->seconds.front(), 700);
    EXPECT_EQ(history->at("fills_written", 0), 700);
}

}  // namespace
}  // namespace beambench::test
