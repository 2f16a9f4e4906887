// Names as people type them.

#include "beambench/names.hpp"

#include <gmock/gmock.h>

#include "bench/procedures/procedure.hpp"
#include "boards/detector/defects.hpp"
#include "boards/utca/faults.hpp"
#include "drivers/utca/address_table.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

class TypedNames : public Cli {
protected:
    Outcome import(const std::string& rows, Arguments more = {}) {
        more.insert(more.begin(),
                    {"calib", "import", "--emulated", scratch().write("in.csv", "kind,part,value\n" + rows)});
        return call(more);
    }

    nlohmann::json firstConstant() { return call({"calib", "show"}).json.at("constants").at(0); }
};

TEST(FindNamed, PrefersTheExactSpelling) {
    const std::array names{"ab", "AB"};
    EXPECT_STREQ(*findNamed("name", "AB", names), "AB");
    EXPECT_STREQ(*findNamed("name", "Ab", names), "ab");
}

TEST_F(TypedNames, ABackendMatchesInAnyCase) {
    EXPECT_EQ(parseBackend("CPU"), Backend::Cpu);
}

TEST_F(TypedNames, AnEmulatorsFaultOrDefectMatchesInAnyCase) {
    EXPECT_EQ(emulator::Fault::parse("Bad_CRC@3").kind, emulator::Fault::parse("bad_crc@3").kind);
    EXPECT_EQ(emulator::Defect::parse("DEAD:3", 54, 12).text(), "dead:3");
}

TEST_F(TypedNames, ARegisterMatchesInAnyCase) {
    const utca::AddressTable& table = utca::AddressTable::wfd5();
    std::string name = table.registers().front().name;
    std::ranges::transform(name, name.begin(), [](char c) {
        return static_cast<char>(std::isupper(c) != 0 ? std::tolower(c) : std::toupper(c));
    });
    EXPECT_EQ(table.at(name).name, table.registers().front().name);
}

TEST_F(TypedNames, AProcedureMatchesInAnyCase) {
    EXPECT_EQ(bench::loadProcedure("Pedestal", {}).name, "pedestal");
    const auto file = scratch().write("p.toml",
                                      "[[step]]\nname = 'a'\nmeasure = 'LASER'\nlimits = [{ Quantity = 'Gain', "
                                      "MAX = 2 }]\nstore = { GAIN = 'GAIN' }\n");
    const bench::Step step = bench::loadProcedure(file, {}).steps.at(0);
    EXPECT_EQ(step.limits.at(0).quantity, "gain");
    EXPECT_EQ(step.limits.at(0).most, 2);
    EXPECT_THAT(step.stores, testing::ElementsAre(testing::Pair("gain", "gain")));
}

TEST_F(TypedNames, AScenariosWorkloadMatchesInAnyCase) {
    EXPECT_EQ(call({"regress", inSource("tests/samples/events/scenario_typed.toml")}).json.at("passed"), 1);
}

TEST_F(TypedNames, ACommandLineMatchesInAnyCase) {
    ASSERT_EQ(call(run({"--fills", "1"})).status, 0);
    EXPECT_EQ(call({"Export", "1", "--table", "Fills", "--out", scratch() / "t.csv"}).json.at("table"), "fills");
}

TEST_F(TypedNames, AWrongNameIsRefusedWithTheNearest) {
    ASSERT_EQ(call(run({"--fills", "1"})).status, 0);  // the names of tables depend on the run
    for (const auto& [arguments, nearest] : std::vector<std::pair<Arguments, std::string>>{
             {{"speed", "vertx"}, "vertex"},
             {{"procedure", "pedestals"}, "pedestal"},
             {{"calib", "list", "--kind", "gian"}, "gain"},
             {{"export", "1", "--out", scratch() / "t.csv", "--table", "island"}, "islands"},
             {run({"--fills", "1", "--backend", "CUDDA"}), "cuda"},
             {run({"--fills", "1"}, {"me.process=ggtt"}), "gg_tt"},
             {run({"--fills", "1"}, {"emulator.faults=badcrc@1"}), "bad_crc"},
             {run({"--fills", "1"}, {"emulator.defects=noise:1"}), "noisy"}}) {
        const Outcome outcome = call(arguments);
        EXPECT_EQ(outcome.status, 2) << nearest;
        EXPECT_THAT(errorOf(outcome), testing::HasSubstr("the nearest is " + nearest + '.'));
    }
}

TEST_F(TypedNames, GainsWithCapitalsInTheirPartsReachARun) {
    ASSERT_EQ(call({"calib", "import", inSource("tests/samples/events/gains_misnamed.csv"), "--emulated"}).status,
              0);
    EXPECT_EQ(firstConstant().at("part"), "calo1:x1y1");
    EXPECT_EQ(call(run({"--fills", "1"})).json.at("calibration_sets"), nlohmann::json::array({1}));
}

TEST_F(TypedNames, AKindFromASpreadsheetIsStoredInOurSpelling) {
    ASSERT_EQ(call({"calib", "import", inSource("tests/samples/events/gains_from_a_spreadsheet.csv")}).status, 0);
    EXPECT_EQ(firstConstant().at("kind"), "gain");
}

TEST_F(TypedNames, APartThatOnlyLooksLikeOursIsRefused) {
    for (const auto& [row, nearest] : {std::pair{"gain,calo1:x1y7", "calo1:x1y1"},
                                       {"gain,calo1_x3y2", "calo1:x3y2"},
                                       {"gain,clao1:x3y2", "calo1:x3y2"},
                                       {"gain,x3y2", "calo1:x3y2"},
                                       {"noise,wfd5-101:5", "wfd5-101:0"},
                                       {"noise,wfd5_101:2", "wfd5-101:2"}}) {
        EXPECT_THAT(errorOf(import(fmt::format("{},1\n", row))),
                    testing::HasSubstr(fmt::format("the nearest is {}", nearest)));
    }
    EXPECT_EQ(count("SELECT count(*) FROM calibration_sets"), 0);
}

TEST_F(TypedNames, PartsOutsideTheCurrentMapMayBeImported) {
    EXPECT_EQ(import("gain,SiPM-12 B7,1\ngain,hodoscope:x40y1,1\ngain,CALO7:x1y1,1\nnoise,WFD5-101:4,1\n").status,
              0);
    EXPECT_EQ(import("gain,calo1:x1y7,1\n", {"--set", "crate.channels=60"}).status, 0);
}

TEST_F(TypedNames, ASensorOfTheUsersOwnMatchesItsChannelMapInAnyCase) {
    ASSERT_EQ(import("gain,SIPM-A,1.5\n").status, 0);
    const auto map = scratch().write("map.csv", "slot,channel,x,y,sensor\n1,0,1,1,SiPM-a\n");
    EXPECT_EQ(call(run({"--fills", "1"}, {"crate.channel_map=" + map.string()})).json.at("calibration_sets"),
              nlohmann::json::array({1}));
}

}  // namespace
}  // namespace beambench::test
