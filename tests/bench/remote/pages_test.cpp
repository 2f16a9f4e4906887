// The status page of a snapshot, without a server.

#include "bench/remote/pages.hpp"

#include <gmock/gmock.h>

namespace beambench::test {
namespace {

using testing::HasSubstr;

TEST(StatusPage, ARunThatHasJustBegunHasARateOfZero) {
    EXPECT_THAT(bench::statusPage({.run = bench::RunStatus{}}), testing::Not(HasSubstr("nan<")));
}

TEST(StatusPage, SaysWhenItsPlotsLackTheSagCorrection) {
    for (const bool lacksIt : {false, true}) {
        const bench::LiveWiggle wiggle{.lacksSagCorrection = lacksIt};
        const std::string page = bench::statusPage({.wiggle = std::make_shared<bench::LiveWiggle>(wiggle)});
        EXPECT_EQ(page.find("not corrected for the sag") != std::string::npos, lacksIt);
    }
}

TEST(StatusPage, WithoutMuonFillsItSpeaksOfClusters) {
    const bench::LiveWiggle wiggle{.energies = {{100, 5, 5}, {200, 9, 9}}};
    EXPECT_THAT(bench::statusPage({.wiggle = std::make_shared<bench::LiveWiggle>(wiggle)}),
                testing::AllOf(HasSubstr("clusters"), testing::Not(HasSubstr("positrons"))));
}

}  // namespace
}  // namespace beambench::test
