#include "db/sqlite/database.hpp"

#include <gmock/gmock.h>

#include <set>

#include "beambench/errors.hpp"
#include "bench/procedures/procedure.hpp"
#include "bench/regress/scenario.hpp"
#include "db/calibration_file.hpp"
#include "db/inspect.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/sqlite/file_catalogue.hpp"
#include "db/sqlite/logbook.hpp"
#include "db/sqlite/masks.hpp"
#include "db/sqlite/models.hpp"
#include "db/sqlite/procedure_log.hpp"
#include "db/sqlite/slow_log.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Database, GivesEachOfManyUsersItsOwnRunNumbers) {
    const Scratch scratch;
    std::array<std::vector<std::uint32_t>, 4> given;
    {
        std::vector<std::jthread> users;
        users.reserve(given.size());
        for (std::vector<std::uint32_t>& numbers : given) {
            users.emplace_back([&] {
                while (numbers.size() < 5) {
                    numbers.push_back(db::Database(scratch / "new/bench.sqlite").beginRun({}, 0));
                }
            });
        }
    }
    std::set<std::uint32_t> all;
    for (const auto& numbers : given) {
        all.insert(numbers.begin(), numbers.end());
    }
    EXPECT_EQ(all.size(), 20);
    EXPECT_EQ(*all.rbegin(), 20);
}

TEST(Database, KeepsTextAsText) {
    const Scratch scratch;
    db::Database database(scratch / "bench.sqlite");
    const std::string text = "x'); DROP TABLE runs; --";
    database.beginRun({.origin = text}, 0);
    EXPECT_EQ(std::get<std::string>(database.connection().query("SELECT origin FROM runs").at(0).at(0)), text);
}

TEST(Database, LeavesAloneWhatItDoesNotKnow) {
    const Scratch scratch;
    db::sql::Connection(scratch / "other", {}).executeScript("CREATE TABLE recipes (name)");
    db::Database(scratch / "newer").connection().executeScript("PRAGMA user_version = 99");
    scratch.write("text", "this is no database, though it is long enough to be taken for one");
    for (const auto& [name, cause] :
         {std::pair{"other", "another program's"}, {"newer", "upgrade"}, {"text", "not a database"}}) {
        const auto file = scratch / name;
        const std::string before = contentOf(file);
        EXPECT_THAT([&] { const db::Database opened(file); }, ThrowsMessage<InputError>(HasSubstr(cause)));
        EXPECT_EQ(contentOf(file), before);
    }
}

// What each version stored must open in every later one. The samples are never made again.
using Version1 = RunTest;

TEST_F(Version1, DatabaseOpensWhole) {
    std::filesystem::copy_file(inSource("tests/samples/v1/bench.sqlite"), scratch() / "bench.sqlite");
    EXPECT_EQ(take(request(1)).header.run, 2);
    db::Database database(scratch() / "bench.sqlite");
    EXPECT_EQ(database.connection().queryInteger("SELECT fills_written FROM runs WHERE run = 1"), 3);
    EXPECT_EQ(
        database.connection().queryInteger("SELECT count(*) FROM pedestals WHERE run = 1 AND board_serial = 101"),
        3);
    std::filesystem::copy(inSource("tests/samples/v1/run00001_00000.mid.lz4"), scratch() / "");
    EXPECT_EQ(db::Catalogue(database).firstFileOf(1), scratch() / "run00001_00000.mid.lz4");
}

TEST_F(Version1, RunFileGivesItsTables) {
    const auto file = inSource("tests/samples/v1/run00001_00000.mid.lz4");
    EXPECT_EQ(db::inspect(file).cut, "");

    for (const char* name : {"islands", "qsum", "pedestals", "fills"}) {
        EXPECT_EQ(table(file, name), linesOf(inSource(std::string("tests/samples/v1/") + name + ".csv"))) << name;
    }
}

TEST_F(Version1, RawDataGiveTheSameTablesAgain) {
    const auto file = inSource("tests/samples/v1/run00001_00000.mid.lz4");
    const auto again = replay(file).files.at(0);
    for (const char* name : {"samples", "qsum", "pedestals", "histogram"}) {
        EXPECT_EQ(table(again, name), table(file, name)) << name;
    }
}

TEST_F(Version1, SettingsLoad) {
    const bench::Settings settings = bench::loadSettings(inSource("tests/samples/v1/settings.toml"), {});
    EXPECT_EQ(settings.crate.samples, 320);
    EXPECT_EQ(settings.seed, 11);
}

class Version2 : public RunTest {
protected:
    static std::filesystem::path sample(const std::string& name) { return inSource("tests/samples/v2/" + name); }
};

TEST_F(Version2, DatabaseOpensWhole) {
    std::filesystem::copy_file(sample("bench.sqlite"), scratch() / "bench.sqlite");
    db::Database database(scratch() / "bench.sqlite");
    db::writeCalibrations(scratch() / "all.csv", db::Existing::Keep, db::Calibrations(database).all());
    const std::vector<std::string> now = linesOf(scratch() / "all.csv");
    const std::vector<std::string> then = linesOf(sample("calibrations.csv"));
    ASSERT_EQ(now.size(), then.size());
    for (std::size_t line = 0; line < now.size(); ++line) {
        EXPECT_THAT(now[line], testing::StartsWith(then[line] + ','));
    }
    EXPECT_EQ(db::SlowLog(database).suppliesLeftOn().at(0).heldVolts, 67.5);
    EXPECT_FALSE(db::SlowLog(database).extremesSince("", 1).empty());
    EXPECT_EQ(db::ProcedureLog(database)
                  .unfinished("procedure", {.channelsInCrate = 2})
                  .value_or(db::ProcedureRecord{})
                  .results["pedestal"]
                  .size(),
              2);
}

TEST_F(Version2, RunFileGivesItsTables) {
    for (const char* name : {"pulses", "positrons"}) {
        EXPECT_EQ(table(sample("run00002_00000.mid.lz4"), name), linesOf(sample(name + std::string(".csv"))));
    }
}

TEST_F(Version2, CalibrationFileLoads) {
    EXPECT_EQ(db::readCalibrations(sample("calibrations.csv"), {}).size(), 3);
}

TEST_F(Version2, ProcedureLoads) {
    EXPECT_EQ(bench::loadProcedure(sample("procedure.toml"), {}).steps.size(), 2);
}

TEST_F(Version2, ScenarioPassesAgainstItsBaseline) {
    const bench::Scenario scenario = bench::loadScenario(sample("scenario.toml"), {});
    EXPECT_EQ(
        bench::runScenario(scenario, Backend::Cpu, true, db::readBaseline(sample("baseline.csv"))).test.message,
        "");
}

class Version3 : public RunTest {
protected:
    static std::filesystem::path sample(const std::string& name) { return inSource("tests/samples/v3/" + name); }
};

TEST_F(Version3, DatabaseOpensWhole) {
    std::filesystem::copy_file(sample("bench.sqlite"), scratch() / "bench.sqlite");
    db::Database database(scratch() / "bench.sqlite");
    EXPECT_EQ(db::Models(database).all().at(0).comment, "a sample");
    EXPECT_EQ(db::Models(database).onnxOf(1), contentOf(sample("tagger.onnx")));
    EXPECT_EQ(database.connection().queryInteger("SELECT model_id FROM run_models WHERE run = 1"), 1);
    EXPECT_EQ(database.connection().queryInteger("SELECT count(*) FROM run_comments WHERE run = 1"), 1);
}

TEST_F(Version3, RunFileGivesItsScores) {
    EXPECT_EQ(table(sample("run00001_00000.mid.lz4"), "pileup"), linesOf(sample("pileup.csv")));
}

TEST_F(Version3, MigrationRemovesStoredCommands) {
    std::filesystem::copy_file(sample("bench.sqlite"), scratch() / "bench.sqlite");
    db::sql::Connection(scratch() / "bench.sqlite", {})
        .executeScript("UPDATE runs SET settings = json_set(settings, '$.alarms.command', 'mail hunter2')");
    ASSERT_THAT(contentOf(scratch() / "bench.sqlite"), HasSubstr("hunter2"));
    std::ignore = db::Database(scratch() / "bench.sqlite");
    EXPECT_EQ(contentOf(scratch() / "bench.sqlite").find("hunter2"), std::string::npos);
}

TEST_F(Version3, MigrationFindsEachGainsBias) {
    std::filesystem::copy_file(sample("bench.sqlite"), scratch() / "bench.sqlite");
    db::sql::Connection(scratch() / "bench.sqlite", {})
        .executeScript(
            "INSERT INTO calibration_sets VALUES (90, '', 'gain', 'default', 'ada', "
            "'all, step laser_gain, at 66.5 V', 1, 0, '', NULL)");
    db::Database database(scratch() / "bench.sqlite");
    EXPECT_EQ(db::Calibrations(database).get(90).conditions.biasVolts, 66.5);
}

using Version4 = RunTest;

TEST_F(Version4, DatabaseOpensWhole) {
    std::filesystem::copy(inSource("tests/samples/v4"), scratch() / "");
    db::Database database(scratch() / "bench.sqlite");
    EXPECT_EQ(db::Masks(database).all().at(0).sensor, "calo2:x2y1");
    EXPECT_EQ(db::SlowLog(database).suppliesLeftOn().at(0).voltsPerSecond, 2000);
    EXPECT_EQ(db::Calibrations(database).get(1).conditions.biasVolts, 67.5);
    EXPECT_EQ(database.connection().queryInteger("SELECT count(DISTINCT crate) FROM procedure_results"), 2);
}

TEST_F(Version4, RunFileOpensWhole) {
    std::filesystem::copy(inSource("tests/samples/v4"), scratch() / "");
    db::Database database(scratch() / "bench.sqlite");
    db::RunReader run(db::Catalogue(database).firstFileOf(2));
    while (run.next()) {
    }
    EXPECT_TRUE(run.header().value_or(db::RunHeader{}).crate(2).constants.channels.at(1).masked);
    EXPECT_EQ(run.end().value_or(db::SubrunEnd{}).readings["bias_volts"].mean, 67.5);
}

using Version5 = RunTest;

TEST_F(Version5, EnergyScalesAndPeaksOpenWhole) {
    std::filesystem::copy(inSource("tests/samples/v5"), scratch() / "");
    db::Database database(scratch() / "bench.sqlite");
    EXPECT_EQ(database.connection().queryInteger(
                  "SELECT count(*) FROM calibration_sets WHERE method = 'height, in ADC counts'"),
              2);
    const std::filesystem::path file = db::Catalogue(database).firstFileOf(2);
    db::RunReader run(file);
    while (run.next()) {
    }
    EXPECT_TRUE(run.header().value_or(db::RunHeader{}).constants.channels.at(0).energy.has_value());
    EXPECT_EQ(table(file, "peaks"), linesOf(scratch() / "peaks.csv"));
}

TEST_F(Version5, TheLogbookAndTheChecksumsOpenWhole) {
    std::filesystem::copy(inSource("tests/samples/v5"), scratch() / "");
    db::Database database(scratch() / "bench.sqlite");
    EXPECT_TRUE(db::Calibrations(database).get(2).withdrawn);
    EXPECT_EQ(db::Logbook(database).picturesOf({.number = 1}).at(0).content, "<svg/>");
    const db::CataloguedFile file = db::FileCatalogue(database).filesOf(2).at(0);
    db::InputFile input(file.found);
    EXPECT_EQ(file.checksum, checksumOf(input));
}

using Version6 = RunTest;

TEST_F(Version6, AScansPointsOpenWhole) {
    std::filesystem::copy(inSource("tests/samples/v6"), scratch() / "");
    db::Database database(scratch() / "bench.sqlite");
    const std::vector<db::ScanPoint> points = db::ProcedureLog(database).recordOf(1, {}).points.at("heights");
    ASSERT_EQ(points.size(), 2);
    EXPECT_EQ(points[1].settings, std::vector<std::string>{"by_hand.lead_mm.value=5"});
    EXPECT_EQ(points[1].conditions.at("events"), 2);
    const std::filesystem::path file = db::Catalogue(database).firstFileOf(points[1].run.value_or(0));
    EXPECT_EQ(points[1].channels.at(0).values.at("entries") + 1, table(file, "peaks").size());
}

class RunFormat2 : public RunTest {
protected:
    static std::filesystem::path sample(const std::string& name) {
        return inSource("tests/samples/run_format_2/" + name);
    }
};

TEST_F(RunFormat2, RunFileGivesItsTables) {
    for (const char* name : {"channels", "hits", "pedestals", "samples"}) {
        EXPECT_EQ(table(sample("run00001_00000.mid"), name), linesOf(sample(name + std::string(".csv")))) << name;
    }
}

TEST_F(RunFormat2, RawDataGiveTheSameIslandsAgain) {
    const auto file = sample("run00001_00000.mid");
    EXPECT_EQ(table(replay(file).files.at(0), "islands"), table(file, "islands"));
}

}  // namespace
}  // namespace beambench::test
