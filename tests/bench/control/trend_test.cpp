#include "bench/control/trend.hpp"

#include <gtest/gtest.h>

namespace beambench::test {
namespace {

TEST(Trend, HasEachStretchsOwnRateAndDeadTime) {
    bench::Trend trend;
    const auto follow = [&](std::uint32_t run, double seconds, std::uint64_t events, double dead) {
        trend.follow({.header = {.run = run},
                      .seconds = seconds,
                      .fills = {.written = events},
                      .source = {.deadFraction = dead}},
                     (1000 * run) + seconds);
    };
    follow(1, 0, 0, 0);
    follow(1, 10, 100, 0);
    follow(1, 20, 400, 0.25);
    follow(2, 0, 0, 0);
    follow(2, 10, 50, 0);
    using Row = bench::Table::Row;
    EXPECT_EQ(trend.since(0).rows,
              (std::vector{Row{1010.0, std::int64_t{1}, 10.0, 0.0}, Row{1020.0, std::int64_t{1}, 30.0, 50.0},
                           Row{2010.0, std::int64_t{2}, 5.0, 0.0}}));
}

TEST(Trend, ADayOfDataGivesAShortTableOfTwelveHours) {
    bench::Trend trend;
    for (std::uint64_t second = 0; second < 86400; second += 5) {
        trend.follow({.seconds = static_cast<double>(second), .fills = {.written = 12 * second}},
                     static_cast<double>(second));
    }
    const bench::Table table = trend.since(0);
    EXPECT_LE(table.rows.size(), 1001);
    EXPECT_NEAR(std::get<double>(table.rows.front().at(0)), 43200, 60);
    EXPECT_EQ(table.rows.back().at(2), bench::Cell(12.0));
}

}  // namespace
}  // namespace beambench::test
