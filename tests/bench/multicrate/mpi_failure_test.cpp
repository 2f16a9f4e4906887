// An MPI job in which something is wrong must end, and say why.

#include <gmock/gmock.h>

#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class FailingJob : public Cli {
protected:
    void SetUp() override {
        SKIP_WITHOUT(std::filesystem::path(BEAMBENCH_PROGRAM).replace_filename("libbeambench_mpi.so"));
    }

    Arguments processTwoFiles() {
        return withSettings(
            {"process", simulate("a.amc13", 1, {}), simulate("b.amc13", 1, {}), "--out", scratch() / "runs"});
    }

    /// The exit status. Open MPI leaks at exit, from plug-ins that are unloaded by then.
    int statusUnder(const std::string& shell, const Arguments& arguments) {
        return finish(start(arguments, "out",
                            fmt::format("export LSAN_OPTIONS=detect_leaks=0; exec 2>'{}'; {}",
                                        (scratch() / "log").string(), shell)))
            .status;
    }

    /// Runs two ranks, each with further arguments of its own. A job that hangs is killed, and its status is
    /// not 2.
    int statusOfRanks(const Arguments& arguments, const std::string& first, const std::string& second) {
        return statusUnder(fmt::format("set -- mpirun --allow-run-as-root --oversubscribe --mca btl self,vader "
                                       "--timeout 100 -n 1 \"$@\" {} : -n 1 \"$@\" {}",
                                       first, second),
                           arguments);
    }

    [[nodiscard]] std::string absentSettings() const {
        return fmt::format("--settings '{}'", (scratch() / "absent.toml").string());
    }
    [[nodiscard]] std::string log() const { return contentOf(scratch() / "log"); }
};

TEST_F(FailingJob, AnErrorOnRankOneEndsItBeforeAnyRun) {
    EXPECT_EQ(statusOfRanks(processTwoFiles(), "", absentSettings()), 2);
    EXPECT_THAT(log(), testing::ContainsRegex("rank 1: .*absent.toml"));
    EXPECT_FALSE(std::filesystem::exists(firstFile()));
}

TEST_F(FailingJob, AnErrorOnRankZeroEndsIt) {
    EXPECT_EQ(statusOfRanks(processTwoFiles(), absentSettings(), ""), 2);
    EXPECT_THAT(log(), HasSubstr("absent.toml"));
}

// MPICH's mpiexec sets these variables, and Open MPI does not understand them.
TEST_F(FailingJob, AnotherMpisLauncherIsRefused) {
    EXPECT_EQ(statusUnder("export PMI_SIZE=2 PMI_RANK=1 OMPI_MCA_btl=self OMPI_MCA_ess_singleton_isolated=1",
                          processTwoFiles()),
              2);
    EXPECT_THAT(log(), HasSubstr("Open MPI's own mpirun"));
    EXPECT_FALSE(std::filesystem::exists(firstFile()));
}

}  // namespace
}  // namespace beambench::test
