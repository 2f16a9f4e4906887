// What a server allows of the questions that name files, or that change a run's histograms and the logbook.

#include <gtest/gtest.h>

#include "beambench/errors.hpp"
#include "bench/remote/permissions.hpp"

namespace beambench::test {
namespace {

TEST(WindowQuestions, NoneOpensAFileThatIsNotTheServersRun) {
    const bench::net::Permissions permissions({.out = "runs"});
    for (const bench::Question& question :
         std::vector<bench::Question>{bench::CountHistograms{"notes.txt"}, bench::CalibrateEnergy{"notes.txt"},
                                      bench::TuneToSignal{"notes.txt"},
                                      bench::ComputeFiles{"me", {"runs/run00001_00000.mid"}, "out.csv"}}) {
        EXPECT_THROW(std::ignore = permissions.admit(bench::Ask{"topic", question}), InputError)
            << question.index();
    }
    EXPECT_NO_THROW(std::ignore =
                        permissions.admit(bench::Ask{"topic", bench::CountHistograms{"runs/run00001_00000.mid"}}));
}

TEST(WindowQuestions, AWatcherMayReadButNotChange) {
    for (const bench::Question& question :
         std::vector<bench::Question>{bench::ReadSettings{}, bench::ListLog{}, bench::ReadTrend{}}) {
        EXPECT_TRUE(bench::net::onlyLooks(bench::Ask{"topic", question})) << question.index();
    }
    for (const bench::Question& question :
         std::vector<bench::Question>{bench::DefineHistograms{}, bench::ClearHistograms{}, bench::AddLogEntry{},
                                      bench::DriveStage{}, bench::TuneToSignal{}}) {
        EXPECT_FALSE(bench::net::onlyLooks(bench::Ask{"topic", question})) << question.index();
        EXPECT_TRUE(bench::net::takesControl(bench::Ask{"topic", question})) << question.index();
    }
    EXPECT_FALSE(bench::net::onlyLooks(bench::Cancel{"bias"}));
}

}  // namespace
}  // namespace beambench::test
