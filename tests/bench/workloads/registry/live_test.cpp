// What a window gets from the bench, without the window.

#include <gmock/gmock.h>

#include "support/runs.hpp"

namespace beambench::test {
namespace {

using Live = RunTest;

TEST_F(Live, EnginesRunBesideARunThatShowsItsPickedChannelAndAllItsPositrons) {
    const auto bench = bench::makeLocalBench(bench::LiveFills::On);
    EXPECT_TRUE(bench->send(bench::StartEngine{"me", Backend::Cpu}));
    EXPECT_FALSE(bench->send(bench::StartEngine{"me", Backend::Cpu}));
    EXPECT_TRUE(bench->send(bench::StartEngine{"none", Backend::Cpu}));
    bench->send(bench::PickChannel{1000});
    bench->send(request(20));
    const bench::Snapshot end = awaitEnd(*bench);
    EXPECT_EQ(end.live->picked.channel, 6);
    EXPECT_EQ(end.live->picked.samples.size(), 12000);
    EXPECT_GT(end.wiggle->positrons, 100);
    EXPECT_EQ(end.wiggle->positrons, end.run.value_or(bench::RunStatus{}).count("positrons"));

    ASSERT_TRUE(eventually([&] { return bench->snapshot().engines.front().items > 0; }));
    EXPECT_TRUE(bench->send(bench::StopEngine{"me", Backend::Cpu}));
    ASSERT_TRUE(eventually(
        [&] { return std::ranges::none_of(bench->snapshot().engines, &bench::EngineStatus::running); }));
    const std::vector<bench::EngineStatus> engines = bench->snapshot().engines;
    EXPECT_LT(engines.front().worstError, 1e-10);
    EXPECT_THAT(engines.back().error, testing::StartsWith("there is no workload 'none'"));
}

}  // namespace
}  // namespace beambench::test
