#include "bench/workloads/calo/speed.hpp"

#include <gmock/gmock.h>

#include "support/link.hpp"

namespace beambench::test {
namespace {

TEST(CaloSpeed, FailsAnEngineThatFindsOtherIslandsThanTheReference) {
    const auto makeWrongEngine = [](calo::Config config, Backend backend) {
        config.threshold *= 10;
        return calo::makeEngine(config, backend);
    };
    const bench::Report report = bench::reportCaloSpeed(
        {smallSettings({"pulses.fit=off"}), Backend::Cpu, 0.001, {{"--fills", "1"}}}, makeWrongEngine);
    EXPECT_FALSE(std::get<bool>(report.at("results_match")));
    EXPECT_TRUE(report.failed());
    EXPECT_THAT(report.reasons(), testing::ElementsAre(testing::EndsWith("fill 0: the islands")));
}

TEST(CaloSpeed, TheSuiteGivesEachCaseItsSettingsAndNamesTheOneThatIsWrong) {
    const auto makeEngine = [](calo::Config config, Backend backend) {
        config.sumDecimation += config.histogramDecimation == 7 ? 1 : 0;
        return calo::makeEngine(config, backend);
    };
    const bench::Report report = bench::reportCaloSpeed(
        {smallSettings({"pulses.fit=off"}), Backend::Cpu, 0.001, {{"--fills", "1"}, {"--suite", ""}}}, makeEngine);
    EXPECT_EQ(report.rows("cases").size(), 14);
    EXPECT_FALSE(std::get<bool>(report.at("results_match")));
    EXPECT_THAT(report.reasons(), testing::ElementsAre(testing::HasSubstr("'narrow bins'")));
}

}  // namespace
}  // namespace beambench::test
