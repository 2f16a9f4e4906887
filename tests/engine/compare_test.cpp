// The conformance suite and `speed calo` rely on firstDifference, so it must notice a change in any result.

#include "engine/calo/compare.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace beambench::test {
namespace {

using namespace calo;

/// The memory behind a Result.
struct OwnedResult {
    std::vector<ChannelSummary> channels{{100, 200, 0}, {300, 900, 0}};
    std::vector<Island> islands{{.firstSample = 10, .length = 2, .channelCount = 1}};
    std::vector<std::uint32_t> islandChannels{0, 1};
    std::vector<std::int16_t> islandSamples{5, 6, 5, 6};
    std::vector<std::int64_t> qSum{1, 2};
    std::vector<Pulse> pulses{{.peakSample = 11, .height = 6}};
    bool tooManyPulses = false;
    std::uint32_t fills = 1;  ///< 0 for a result without a histogram
    std::vector<std::int32_t> bins{7, 8};
    std::vector<std::int64_t> pedestalSums{100, 300};
    std::vector<std::uint32_t> channelFills{1, 1};

    [[nodiscard]] Result view() const {
        const auto histogram =
            fills > 0 ? std::optional(Histogram{fills, 1, bins, pedestalSums, channelFills}) : std::nullopt;
        return {channels, islands, islandChannels, islandSamples, qSum, histogram, pulses, tooManyPulses};
    }
};

std::string differenceAfter(void (*change)(OwnedResult&)) {
    OwnedResult changed;
    change(changed);
    return firstDifference(changed.view(), OwnedResult().view());
}

TEST(FirstDifference, IgnoresWhereAnIslandsSamplesAreStored) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { r.islands[0].sampleOffset = 2; }), "");
}

TEST(FirstDifference, NoticesAChannelsSummary) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.channels[1].sum; }), "the pedestals or flags");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.channels[1].sumOfSquares; }), "the pedestals or flags");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { r.channels[1].flags = kSaturated; }), "the pedestals or flags");
}

TEST(FirstDifference, NoticesTheQSum) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.qSum[1]; }), "the Q-sum");
}

TEST(FirstDifference, NoticesThePulses) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { r.pulses[0].offset = 1e-6F; }), "the pulses");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { r.pulses.clear(); }), "the pulses");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { r.tooManyPulses = true; }), "the pulses");
}

TEST(FirstDifference, NoticesTheIslands) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { r.islands.clear(); }), "the islands");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.islands[0].firstSample; }), "the islands");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.islands[0].length; }), "the islands");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.islands[0].channelOffset; }), "the islands");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.islandSamples[1]; }), "the islands");
}

TEST(FirstDifference, NoticesAMissingHistogram) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { r.fills = 0; }), "the time of the histogram's flush");
}

TEST(FirstDifference, NoticesTheHistogramsPedestals) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.fills; }), "the histogram's pedestals");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.pedestalSums[1]; }), "the histogram's pedestals");
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.channelFills[1]; }), "the histogram's pedestals");
}

TEST(FirstDifference, NoticesTheHistogramsBins) {
    EXPECT_EQ(differenceAfter([](OwnedResult& r) { ++r.bins[1]; }), "the histogram's bins");
}

}  // namespace
}  // namespace beambench::test
