#include <gmock/gmock.h>

#include "bench/workloads/registry/workload.hpp"

namespace beambench::test {
namespace {

void expectRecordRefused(const bench::Workload& workload, const char* cause) {
    EXPECT_THAT([&] { registerWorkload(workload); },
                testing::ThrowsMessage<std::logic_error>(testing::HasSubstr(cause)));
}

TEST(WorkloadRegistry, RefusesANameThatIsTaken) {
    expectRecordRefused(bench::workloadNamed("me"), "two workloads have the name me");
}

TEST(WorkloadRegistry, RefusesAJobsNameThatIsTaken) {
    bench::Workload copy = bench::workloadNamed("vertex");
    copy.name = "copy";
    expectRecordRefused(copy, "a job with the name vertex");
}

TEST(WorkloadRegistry, RefusesARecordWithoutASpeedMeasurement) {
    expectRecordRefused({.name = "bare", .backends = {Backend::Cpu}}, "needs a backend and a speed measurement");
}

}  // namespace
}  // namespace beambench::test
