// Calibrations in the database and as CSV; regressions and their baseline.

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "beambench/errors.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/support/resources.hpp"
#include "db/regression_log.hpp"
#include "support/calo_fixture.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

using Calib = Cli;

TEST_F(Calib, TheNewestValidSetWinsForEachPart) {
    db::Database database(scratch() / "bench.sqlite");
    db::Calibrations calibrations(database);
    const auto add = [&](db::CalibrationSet set, std::vector<db::Constant> constants) {
        set.kind = "gain";
        set.constants = std::move(constants);
        calibrations.add(set);
    };
    add({.tag = "t", .validFrom = "2020"}, {{"a", 1}, {"b", 1}});
    add({.tag = "t", .validFrom = "2022", .validUntil = "2024"}, {{"a", 2}});
    add({.tag = "other", .validFrom = "2020"}, {{"a", 3}});
    add({.tag = "t", .emulated = true, .validFrom = "2020"}, {{"a", 4}});
    for (const auto& [time, a] : {std::pair{"2021", 1}, {"2022", 2}, {"2024", 1}}) {
        const auto inForce = calibrations.inForce("gain", {"t", false, time});
        EXPECT_EQ(inForce.at("a").value, a) << time;
        EXPECT_EQ(inForce.at("b").value, 1);
    }
    EXPECT_TRUE(calibrations.inForce("gain", {"t", false, "2019"}).empty());
    EXPECT_THROW(add({.validFrom = "2020"}, {{"a", 1}, {"b", 0}}), InputError);
    EXPECT_EQ(calibrations.all().size(), 4);
}

TEST_F(Calib, AStoredSetCannotBeChanged) {
    db::Database database(scratch() / "bench.sqlite");
    db::Calibrations calibrations(database);
    calibrations.add({.kind = "gain", .tag = "t", .validFrom = "2020", .constants = {{"a", 1}, {"b", 1}}});
    for (const char* change : {"DELETE FROM calibrations", "UPDATE calibrations SET value = 9",
                               "UPDATE calibration_sets SET tag = ''"}) {
        EXPECT_THROW(database.connection().query(change), DeviceError);
    }
    EXPECT_EQ(calibrations.all().size(), 1);
}

TEST_F(Calib, APartHasAHistory) {
    for (const char* value : {"1.5", "1.25"}) {
        call({"calib", "import", scratch().write("c.csv", std::string("kind,part,value\ngain,S-1,") + value)});
    }
    const nlohmann::json history = call({"calib", "history", "gain", "S-1"}).json.at("history");
    ASSERT_EQ(history.size(), 2);
    EXPECT_EQ(history[1].at("value"), 1.25);
    EXPECT_EQ(call({"calib", "history", "gain", "S-2"}).status, 2);
}

TEST_F(Calib, ARunIsFoundByItsComment) {
    take(request(2));
    take(request(3));
    EXPECT_EQ(call({"runs", "comment", "1", "100% of the Beam"}).status, 0);
    EXPECT_EQ(call({"runs", "comment", "3", "no such run"}).status, 2);
    EXPECT_EQ(call({"runs", "list"}).json.at("runs")[0].at("written"), 3);
    const nlohmann::json found = call({"runs", "list", "--find", "% of the beam"}).json.at("runs");
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].at("file"), firstFile().string());
}

TEST_F(Calib, ConstantsFollowTheirPartsToOtherChannels) {
    ASSERT_EQ(call({"calib", "import", "--emulated",
                    scratch().write("c.csv",
                                    "Kind;Part;Value\ngain;S-1;1,5\ngain;S-2;0,5\noffset_dac;wfd5-102:3;32768\n")})
                  .status,
              0);
    const auto map = scratch().write("map.csv", "slot,channel,x,y,sensor\n2,3,1,1,S-2\n1,3,2,1,S-1\n");
    const bench::RunStatus run = take(request(1, {"crate.channel_map=" + map.string()}));
    EXPECT_EQ(run.header.constants.channels.at(0).gain, 0.5);
    EXPECT_EQ(run.header.constants.channels.at(1).gain, 1.5);
    EXPECT_THAT(run.header.constants.sets, testing::ElementsAre(1, 2));
    const StoredFill fill = storedFills(run.files.at(0)).at(0);
    EXPECT_NEAR(fill.channels.at(0).pedestal, 0, 80);
    EXPECT_NEAR(fill.channels.at(1).pedestal, -1725, 50);
    // Asking the boards for their serials takes no fill of the emulator's.
    EXPECT_EQ(fill.channels.at(1).pedestal,
              storedFills(take(request(1, {"crate.channel_map=" + map.string(), "calib.use=none"})).files.at(0))
                  .at(0)
                  .channels.at(1)
                  .pedestal);
}

TEST_F(Calib, ExportedSetsComeBackUnchanged) {
    ASSERT_EQ(call({"template", "import", scratch().write("t.bin", g2TemplateFile()), "--channels", "1,2",
                    "--comment", "=a \"b\",\nc"})
                  .status,
              0);
    const auto gains = [&](const char* text) {
        return call({"calib", "import", scratch().write("g.csv", std::string("kind,part,value,error\n") + text),
                     "--valid-from", "2001-02-03"});
    };
    gains("gain,a,1.0,0.03\ngain,b,2,\n");
    gains("gain,a,1.1,0.04\ngain,b,2,\n");
    const auto diff = call({"calib", "diff", "2", "3"}).json;
    EXPECT_EQ(diff.at("same"), 1);
    EXPECT_NEAR(diff.at("differences").at(0).at("in_errors").get<double>(), 2, 1e-9);
    EXPECT_EQ(call({"calib", "show", "--kind", "gain"}).json.at("constants").at(0).at("value"), 1.1);

    ASSERT_EQ(call({"calib", "export", "--out", scratch() / "all.csv"}).json.at("sets"), 2);
    const std::string other = scratch() / "other.sqlite";
    ASSERT_EQ(call({"calib", "import", scratch() / "all.csv", "--db", other}).status, 0);
    const auto sets = call({"calib", "list"}).json.at("sets");
    auto copies = call({"calib", "list", "--db", other}).json.at("sets");
    copies[1]["id"] = 3;
    EXPECT_EQ(copies[0], sets[0]);
    EXPECT_EQ(copies[1], sets[2]);
    ASSERT_EQ(call({"calib", "import", scratch() / "all.csv"}).status, 0);
    EXPECT_EQ(call({"calib", "diff", "1", "4"}).json.at("different"), 0);
    EXPECT_EQ(call({"calib", "list"}).json.at("sets").size(), 5);
}

TEST_F(Calib, AFaultyImportIsRefusedWithItsLine) {
    const auto gains = [&](const char* text) {
        return call({"calib", "import", scratch().write("g.csv", std::string("kind,part,value,error\n") + text),
                     "--valid-from", "2001-02-03"});
    };
    gains("gain,a,1.0,0.03\ngain,b,2,\n");
    for (const auto& [text, cause] :
         {std::pair{"gain,a,1,\ngain,a,2,\n", "g.csv:3: the gain of a is listed twice"},
          {"gain,a,1,\ngian,b,1,\n", "g.csv:3: there is no kind of calibration 'gian'"},
          {"gain,a,-1,\n", "g.csv:2: -1 is not a usable gain"}}) {
        EXPECT_THAT(gains(text).json.at("error").get<std::string>(), HasSubstr(cause));
    }
    EXPECT_EQ(call({"calib", "list"}).json.at("sets").size(), 1);
}

using Regress = Cli;

TEST_F(Regress, TheShippedScenariosPass) {
    // No test may depend on how busy the machine is, so the bounds on speeds are left out.
    const std::filesystem::path folder = scratch() / "scenarios";
    std::filesystem::copy(inSource("resources/scenarios"), folder, std::filesystem::copy_options::recursive);
    for (const std::filesystem::path& file : bench::tomlFilesIn(folder)) {
        std::istringstream lines(contentOf(file));
        std::ofstream untimed(file);
        for (std::string line; std::getline(lines, line);) {
            untimed << (line.starts_with("speed") ? "" : line) << '\n';
        }
    }
    const Outcome outcome = call({"regress", folder, "--junit", scratch() / "r.xml"});
    EXPECT_EQ(outcome.status, 0) << outcome.json;
    EXPECT_GE(outcome.json.at("passed"), 8);
    EXPECT_THAT(contentOf(scratch() / "r.xml"), HasSubstr(R"(failures="0")"));
    EXPECT_GT(db::Database(scratch() / "bench.sqlite")
                  .connection()
                  .queryInteger("SELECT count(*) FROM regressions WHERE quantity = 'speed'"),
              0);
}

TEST_F(Regress, AScenarioFailsUnlessAllThatItAsksIsMet) {
    simulate("fills.npy", 2);
    const auto attempt = [&](const char* expected, const Arguments& more = {}) {
        Arguments arguments{
            "regress",
            scratch().write(
                "s.toml",
                std::string("workload = 'calo'\ninput = 'fills.npy'\nbackends = ['cpu', 'aie']\n[expect]\n") +
                    expected)};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return call(arguments);
    };
    const Outcome good = attempt("fills_written = 2");
    EXPECT_EQ(good.status, 0);
    EXPECT_EQ(good.json.at("skipped"), 1);
    EXPECT_EQ(attempt("fills_written = 2", {"--require", "aie"}).status, 1);
    EXPECT_EQ(attempt("fills_written = 2", {"--require", "cuda"}).status, 1);
    const Outcome wrong = attempt("fills_written = { value = 4, tolerance = 1 }\nilands = 3");
    EXPECT_EQ(wrong.status, 1);
    EXPECT_THAT(wrong.json.at("cases").at(0).at("message").get<std::string>(),
                HasSubstr("fills_written is 2, not 4 +- 1; there is no quantity 'ilands'"));
    EXPECT_EQ(attempt("islands = { tolerance = 1 }").status, 1);
}

TEST_F(Regress, ASlowdownAgainstTheBaselineFailsOnlyOnItsDevice) {
    const auto file = scratch().write("s.toml",
                                      "workload = 'calo_speed'\nfills = 1\nslowdown = 0.99\nset = { crate.samples "
                                      "= 8000, pulses.fit = 'off' }\nexpect = { results_match = 1 }");
    ASSERT_EQ(call({"regress", file, "--save-baseline"}).status, 0);
    std::vector<db::RegressionValue> baseline = db::readBaseline(scratch() / "baseline.csv");
    db::RegressionValue& speed = baseline.back();
    ASSERT_EQ(speed.quantity, "speed");
    speed.value = 1e6;
    db::writeBaseline(scratch() / "baseline.csv", baseline);
    EXPECT_THAT(call({"regress", file}).json.at("cases").at(0).at("message").get<std::string>(),
                HasSubstr("99 % below the baseline's"));
    speed.device = "another";
    db::writeBaseline(scratch() / "baseline.csv", baseline);
    EXPECT_EQ(call({"regress", file}).status, 0);
}

}  // namespace
}  // namespace beambench::test
