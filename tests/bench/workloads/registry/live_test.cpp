// Live engines, as a window gets them from the bench.

#include <gmock/gmock.h>

#include "support/runs.hpp"

namespace beambench::test {
namespace {

class Live : public RunTest {
protected:
    bench::Bench& local() { return *bench_; }
    bool startEngine(const char* workload) { return bench_->send(bench::StartEngine{workload, Backend::Cpu}); }
    bench::EngineStatus engine() { return bench_->snapshot().engines.at(0); }

private:
    std::unique_ptr<bench::Bench> bench_ = bench::makeLocalBench(bench::LiveFills::On);
};

TEST_F(Live, TheBenchListsTheWorkloadsThatHaveALiveEngine) {
    using testing::Field;
    constexpr auto kName = &bench::WorkloadInfo::name;
    EXPECT_THAT(local().snapshot().workloads,
                testing::ElementsAre(Field(kName, "infer"), Field(kName, "me"), Field(kName, "vertex")));
}

TEST_F(Live, AnEngineStartsOnlyOnce) {
    EXPECT_TRUE(startEngine("me"));
    EXPECT_FALSE(startEngine("me"));
}

TEST_F(Live, AnEngineStopsWhenTold) {
    ASSERT_TRUE(startEngine("me"));
    EXPECT_TRUE(local().send(bench::StopEngine{"me", Backend::Cpu}));
    ASSERT_TRUE(eventually([&] { return !engine().running; }));
    EXPECT_EQ(engine().error, "");
}

TEST_F(Live, AnEngineGivesRightResultsBesideARun) {
    ASSERT_TRUE(startEngine("me"));
    local().send(request(20));
    EXPECT_EQ(awaitEnd(local()).run.value_or(bench::RunStatus{}).fills.written, 20);
    ASSERT_TRUE(eventually([&] { return engine().items > 0; }));
    EXPECT_THAT(engine().errors, testing::Contains(testing::Gt(0)));
    EXPECT_LT(engine().worstError, 1e-10);
}

TEST_F(Live, AnUnknownWorkloadIsTheEnginesError) {
    ASSERT_TRUE(startEngine("none"));
    ASSERT_TRUE(eventually([&] { return !engine().running; }));
    EXPECT_THAT(engine().error, testing::StartsWith("there is no workload 'none'"));
}

TEST_F(Live, AWorkloadWithoutALiveEngineSaysSo) {
    ASSERT_TRUE(startEngine("calo"));
    ASSERT_TRUE(eventually([&] { return !engine().running; }));
    EXPECT_EQ(engine().error, "the workload calo has no live engine");
}

TEST_F(Live, PickingAChannelBeyondTheLastShowsTheLast) {
    local().send(bench::PickChannel{1000});
    local().send(request(20));
    const bench::Snapshot end = awaitEnd(local());
    EXPECT_EQ(end.live->picked.channel, 6);
    EXPECT_EQ(end.live->picked.samples.size(), 12000);
}

TEST_F(Live, TheWigglePlotHasAllPositronsOfARun) {
    local().send(request(20));
    const bench::Snapshot end = awaitEnd(local());
    EXPECT_GT(end.wiggle->positrons, 100);
    EXPECT_EQ(end.wiggle->positrons, end.run.value_or(bench::RunStatus{}).count("positrons"));
}

}  // namespace
}  // namespace beambench::test
