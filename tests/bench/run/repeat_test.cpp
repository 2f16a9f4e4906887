// `process` of one of the bench's own runs.

#include "bench/run/repeat.hpp"

#include <gmock/gmock.h>

#include "bench/multicrate/multi_crate_readout.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Repeating : public Cli {
protected:
    nlohmann::json record(std::vector<std::string> settings) {
        settings.emplace_back("record.raw_prescale=1");
        const Outcome outcome = call(run({"--fills", "12"}, settings));
        EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
        return outcome.json;
    }

    Outcome process(Arguments more) {
        more.insert(more.begin(), {"process", "--out", scratch() / "again"});
        return call(more);
    }

    void expectSameTables(const nlohmann::json& original, const nlohmann::json& again) {
        for (const char* name : {"islands", "pulses", "positrons", "qsum"}) {
            const std::vector<std::string> rows = table(original.at("file").get<std::string>(), name);
            EXPECT_GT(rows.size(), 12) << name;
            EXPECT_EQ(table(again.at("file").get<std::string>(), name), rows) << name;
        }
    }
};

TEST_F(Repeating, GivesTheSameResultsWithoutBeingToldTheSettings) {
    const nlohmann::json original =
        record({"calo.threshold=150", "calo.presamples=5", "calo.sum_decimation=16", "calib.nominal_gain=2"});
    const Outcome again = process({firstFile()});
    ASSERT_EQ(again.status, 0) << errorOf(again);
    EXPECT_THAT(again.json.at("changed_settings"), testing::IsEmpty());
    expectSameTables(original, again.json);
}

TEST_F(Repeating, PutsTheUsersSettingsOnTop) {
    const nlohmann::json original = record({"calo.threshold=150"});
    const Outcome again = process({firstFile(), "--set", "calo.threshold=900"});
    ASSERT_EQ(again.json.at("changed_settings").size(), 1);
    EXPECT_THAT(again.json.at("changed_settings").at(0).get<std::string>(),
                testing::MatchesRegex("calo.threshold: 150.* -> 900.*"));
    EXPECT_LT(again.json.at("islands"), original.at("islands"));
}

TEST_F(Repeating, TakesEveryCrateUnlessOneIsNamed) {
    const nlohmann::json original = record({"experiment.crates=3", "calo.threshold=150"});
    const Outcome all = process({firstFile()});
    ASSERT_EQ(all.status, 0) << errorOf(all);
    expectSameTables(original, all.json);
    const Outcome one = process({firstFile(), "--set", "crate.number=2"});
    std::vector<std::string> second = table(firstFile(), "islands");
    std::erase_if(second, [](const std::string& row) {
        return !row.starts_with("fill") && row.substr(row.find(','), 3) != ",2,";
    });
    EXPECT_GT(second.size(), 12);
    EXPECT_EQ(table(one.json.at("file").get<std::string>(), "islands"), second);
}

// A run may finish as soon as its last event is written, but run control refuses that until the input has ended.
TEST_F(Repeating, SeveralCratesReportTheEndOfTheInputAfterTheLastEvent) {
    record({"experiment.crates=3"});
    const bench::RunRequest again{.setup = {.database = scratch() / "bench.sqlite"}, .replay = firstFile()};
    const auto readout = bench::openMultiCrateReadout(bench::settingsFor(again).settings, again,
                                                      bench::LiveFills::Off, [] { return false; });
    readout->start();
    int fills = 0;
    while (const bench::Fragment* event = readout->next()) {
        fills += event->isFill ? 1 : 0;
    }
    EXPECT_TRUE(readout->inputEnded());
    EXPECT_EQ(readout->error(), nullptr);
    EXPECT_EQ(fills, 12);
}

TEST_F(Repeating, TakesEachFillOnceWhenAllSubrunsAreNamed) {
    const nlohmann::json original = record({"record.subrun_mb=0.4"});
    Arguments files = original.at("files");
    ASSERT_GT(files.size(), 1);
    std::ranges::reverse(files);
    const Outcome again = process(files);
    ASSERT_EQ(again.status, 0) << errorOf(again);
    EXPECT_EQ(again.json.at("fills_written"), 12);
}

TEST_F(Repeating, RefusesARunWhoseFillsKeptNoRawDataUnlessOnlyTheOthersAreWanted) {
    ASSERT_EQ(call(run({"--fills", "12"}, {"record.raw_prescale=6"})).status, 0);
    const Outcome refused = process({firstFile()});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(errorOf(refused), HasSubstr("kept no raw data"));
    EXPECT_EQ(count("SELECT count(*) FROM runs"), 1);
    const Outcome some = process({firstFile(), "--set", "record.replay=raw_fills"});
    EXPECT_EQ(some.status, 0);
    EXPECT_EQ(some.json.at("fills_written"), 2);
}

TEST_F(Repeating, AnotherProgramsSubrunsAreExportedToo) {
    const Outcome outcome = call({"export", inSource("tests/samples/pulses/run00007_00000.mid"), "--table",
                                  "islands", "--out", scratch() / "islands.csv"});
    EXPECT_EQ(outcome.json.at("rows"), 30);
}

}  // namespace
}  // namespace beambench::test
