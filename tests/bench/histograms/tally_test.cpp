#include "bench/histograms/tally.hpp"

#include <gmock/gmock.h>

#include <random>

#include "support/mutation.hpp"

namespace beambench::test {
namespace {

constexpr std::uint32_t kFineBins = 8192;

bench::Histogram tallyOf(const std::vector<double>& values, const bench::Binning& binning = {}) {
    bench::Tally tally(binning, std::nullopt, kFineBins);
    std::ranges::for_each(values, [&](double value) { tally.fill(value, 0); });
    return tally.histogram();
}

/// Counts the values again, in the bins that the histogram says it has.
void expectRightCounts(const bench::Histogram& histogram, std::vector<double> values) {
    std::ranges::sort(values);
    const auto below = [&](double edge) {
        return static_cast<std::uint64_t>(std::ranges::lower_bound(values, edge) - values.begin());
    };
    EXPECT_EQ(histogram.underflow, below(histogram.low));
    EXPECT_EQ(histogram.overflow, values.size() - below(histogram.high));
    for (std::size_t bin = 0; bin < histogram.bins(); ++bin) {
        ASSERT_EQ(histogram.counts[bin], below(histogram.edge(bin + 1)) - below(histogram.edge(bin))) << bin;
    }
}

std::vector<double> drawn(std::size_t count, auto distribution) {
    std::mt19937 random(7);
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return distribution(random); });
    return values;
}

TEST(Tally, AValueOnAnEdgeIsInTheBinAbove) {
    std::vector<double> whole(101);
    std::iota(whole.begin(), whole.end(), 0);
    const bench::Histogram histogram = tallyOf(whole, {100, {{0, 100}}});
    EXPECT_THAT(histogram.counts, testing::Each(1));
    EXPECT_EQ(histogram.overflow, 1);
}

TEST(Tally, AChosenRangeHugsTheData) {
    for (const std::size_t count : {30U, 1000U, 100000U}) {
        const std::vector<double> values = drawn(count, std::normal_distribution(-5e-3, 1e-5));
        const bench::Histogram histogram = tallyOf(values);
        expectRightCounts(histogram, values);
        EXPECT_EQ(histogram.underflow + histogram.overflow, 0);
        EXPECT_LT(histogram.high - histogram.low, 1.1e-4);
        EXPECT_GE(histogram.bins(), 12);
    }
}

TEST(Tally, ANarrowLineGetsNarrowBins) {
    std::vector<double> values = drawn(20000, std::exponential_distribution(0.001));
    std::ranges::copy(drawn(4000, std::normal_distribution(1500.0, 4.0)), std::back_inserter(values));
    const bench::Histogram histogram = tallyOf(values);
    expectRightCounts(histogram, values);
    EXPECT_LE(histogram.edge(1) - histogram.low, 4);
}

TEST(Tally, FewEntriesInTwoNarrowLinesGetNarrowBins) {
    std::vector<double> values = drawn(90, std::normal_distribution(511.0, 8.0));
    std::ranges::copy(drawn(60, std::normal_distribution(1275.0, 12.0)), std::back_inserter(values));
    const bench::Histogram histogram = tallyOf(values);
    expectRightCounts(histogram, values);
    EXPECT_LE(histogram.edge(1) - histogram.low, 8);
}

TEST(Tally, AWildValueDoesNotSpoilTheRange) {
    std::vector<double> values = drawn(50000, std::normal_distribution(100.0, 3.0));
    values[0] = 1e12;
    values[40000] = -1e9;
    const bench::Histogram histogram = tallyOf(values);
    expectRightCounts(histogram, values);
    EXPECT_LT(histogram.high - histogram.low, 40);
}

TEST(Tally, LongTailsLeaveThePeakItsBins) {
    const std::vector<double> values = drawn(1000000, std::cauchy_distribution<double>());
    const bench::Histogram histogram = tallyOf(values);
    expectRightCounts(histogram, values);
    EXPECT_LE(histogram.edge(1) - histogram.low, 0.25);
}

TEST(Tally, FollowsValuesThatKeepGrowing) {
    std::vector<double> values(300000);
    std::iota(values.begin(), values.end(), 0);
    const bench::Histogram histogram = tallyOf(values, {.bins = 70});
    expectRightCounts(histogram, values);
    EXPECT_EQ(histogram.bins(), 70);
    EXPECT_EQ(histogram.overflow, 0);
    EXPECT_LT(histogram.high, 330000);
}

TEST(Tally, ChosenBinsAreAWholeNumberOfSteps) {
    std::vector<double> volts = drawn(20000, std::normal_distribution(50.0, 5.0));
    std::ranges::for_each(volts, [](double& value) { value = 0.003 * (std::round(value) + 0.3); });
    const bench::Histogram histogram = tallyOf(volts, {.step = 0.003});
    EXPECT_NEAR(histogram.edge(1) - histogram.low, 0.003, 1e-12);
}

TEST(Tally, TwoChosenAxesKeepEveryEntryInItsCell) {
    const std::vector<double> xs = drawn(30000, std::exponential_distribution(0.01));
    bench::Tally tally({}, bench::Binning{.bins = 10}, kFineBins);
    for (double y = 0; const double x : xs) {
        tally.fill(x, ++y);
    }
    const bench::Histogram histogram = tally.histogram();
    const bench::SecondAxis y = histogram.y.value_or(bench::SecondAxis{});
    std::vector<std::uint64_t> cells(histogram.counts.size());
    for (double value = 0; const double x : xs) {
        const auto row = static_cast<std::size_t>((++value - y.low) * y.bins / (y.high - y.low));
        if (x < histogram.high) {
            ++cells.at(
                (static_cast<std::size_t>((x - histogram.low) / (histogram.edge(1) - histogram.low)) * y.bins) +
                row);
        }
    }
    EXPECT_EQ(histogram.counts, cells);
    EXPECT_EQ(histogram.entries(), xs.size());
}

TEST(Tally, PropertyAnyValuesAreCountedRightly) {
    EXPECT_TRUE(rc::check([] {
        std::vector<double> values;
        for (std::size_t groups = below(5); groups > 0; --groups) {
            const double centre =
                (static_cast<double>(below(21)) - 10) * std::pow(10, static_cast<double>(below(40)) - 20);
            const double width = static_cast<double>(below(3)) * std::pow(10, static_cast<double>(below(40)) - 20);
            std::ranges::transform(drawn(below(3000), std::normal_distribution<double>()),
                                   std::back_inserter(values),
                                   [&](double normal) { return centre + (width * normal); });
        }
        const bench::Histogram histogram = tallyOf(values, {static_cast<std::uint32_t>(below(2) * below(300))});
        RC_ASSERT(histogram.entries() == values.size());
        RC_ASSERT(histogram.low < histogram.high);
        expectRightCounts(histogram, values);
    }));
}

}  // namespace
}  // namespace beambench::test
