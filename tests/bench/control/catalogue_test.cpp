// The record holds: files are found by what they carry, and the past stays as it was.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "db/utc.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class TheRecord : public Cli {
protected:
    Outcome inBench(const std::string& folder, Arguments arguments) {
        arguments.insert(arguments.end(), {"--db", scratch() / folder / "bench.sqlite"});
        return call(arguments);
    }

    void takeRunIn(const std::string& folder, const char* fills) {
        ASSERT_EQ(
            inBench(folder, withSettings({"run", "--fills", fills, "--out", scratch() / folder / "runs"})).status,
            0);
    }

    Outcome exportFirstRunOf(const std::string& folder) {
        return inBench(folder, {"export", "1", "--table", "fills", "--force", "--out", scratch() / "fills.csv"});
    }

    int import(const std::string& rows, Arguments options = {}) {
        options.insert(options.begin(), {"calib", "import", scratch().write("import.csv", rows), "--emulated"});
        return call(options).status;
    }

    double gainAt(const std::string& time) {
        return call({"calib", "show", "--kind", "gain", "--at", time}).json.at("constants").at(0).at("value");
    }

    /// That the next run gives the first channel.
    double gainInRun(const std::vector<std::string>& settings, std::string* alarms = nullptr) {
        const bench::RunStatus status = take(request(1, settings));
        if (alarms != nullptr) {
            *alarms = fmt::to_string(fmt::join(status.alarms, "\n"));
        }
        return status.header.constants.channels.at(0).gain;
    }

    void setBias(const char* volts) {
        ASSERT_EQ(call(withSettings({"bias", "set", volts}, quickRamps({}))).status, 0);
    }
};

TEST_F(TheRecord, AMovedBenchFindsItsOwnFilesThoughAnotherUsesItsOldFolder) {
    takeRunIn("old", "3");
    std::filesystem::rename(scratch() / "old", scratch() / "new");
    takeRunIn("old", "5");
    EXPECT_EQ(exportFirstRunOf("new").json.at("rows"), 3);
    EXPECT_EQ(inBench("new", {"runs", "list"}).json.at("runs").at(0).at("file"),
              (scratch() / "new/runs/run00001_00000.mid.lz4").string());
    std::filesystem::remove_all(scratch() / "new/runs");
    EXPECT_THAT(errorOf(exportFirstRunOf("new")), HasSubstr("another run"));
}

TEST_F(TheRecord, ACopiedBenchUsesItsOwnCopies) {
    takeRunIn("first", "3");
    std::filesystem::copy(scratch() / "first", scratch() / "copy", std::filesystem::copy_options::recursive);
    takeRunIn("copy", "2");
    const nlohmann::json runs = inBench("copy", {"runs", "list"}).json.at("runs");
    ASSERT_EQ(runs.size(), 2);
    EXPECT_THAT(runs.at(1).value("file", ""), HasSubstr("copy/runs/run00001"));
}

TEST_F(TheRecord, TheListShowsWhatWentWrongInARun) {
    ASSERT_EQ(call(run({"--fills", "4"}, {"emulator.faults=bad_crc@1", "emulator.celsius=36"})).status, 1);
    const nlohmann::json row = call({"runs", "list"}).json.at("runs").at(0);
    EXPECT_EQ(row.at("damaged"), 1);
    EXPECT_EQ(row.at("alarms"), 2);
    EXPECT_EQ(row.at("outcome"), "damaged data");
}

TEST_F(TheRecord, AnImportObeysItsOptionsOverItsRows) {
    ASSERT_EQ(import("kind,part,value\ngain,s,1.25\n"), 0);
    ASSERT_EQ(import("kind,part,value,tag,valid_from,author\ngain,s,2.5,default,2001-01-01,bob\n",
                     {"--tag", "trial", "--valid-from", "2099-01-01", "--author", "ada"}),
              0);
    EXPECT_EQ(gainAt("2100-01-01"), 1.25);
    const nlohmann::json set = call({"calib", "list"}).json.at("sets").at(1);
    EXPECT_EQ(set.at("tag"), "trial");
    EXPECT_EQ(set.at("author"), "ada");
    EXPECT_THAT(set.value("valid_from", ""), testing::StartsWith("2099"));
}

TEST_F(TheRecord, AnImportObeysItsDatesWhateverTheOrderOfItsRows) {
    ASSERT_EQ(
        import("kind,part,value,valid_from\ngain,s,3,2023-01-01\ngain,s,1,2021-01-01\ngain,s,2,2022-01-01\n"), 0);
    EXPECT_EQ(gainAt("2021-06-01"), 1);
    EXPECT_EQ(gainAt("2022-06-01"), 2);
    EXPECT_EQ(gainAt("2024-06-01"), 3);
    EXPECT_EQ(import("kind,part,value,author\ngain,s,4,ada\ngain,s,5,bob\n"), 2);
}

TEST_F(TheRecord, AnImportLeavesThePastAsItWas) {
    ASSERT_EQ(import("kind,part,value,author\ngain,calo1:x1y1,1.25,bob\n"), 0);
    take(request(1));
    const std::string then = db::utcNow();
    ASSERT_EQ(call({"calib", "export", "1", "--out", scratch() / "one.csv"}).status, 0);
    std::string edited = contentOf(scratch() / "one.csv");
    ASSERT_EQ(import(edited.replace(edited.find("1.25"), 4, "2.5"), {"--comment", "again"}), 0);
    const nlohmann::json set = call({"calib", "list"}).json.at("sets").at(1);
    EXPECT_EQ(set.at("comment"), "again");
    EXPECT_NE(set.at("author"), "bob");
    EXPECT_GT(set.value("valid_from", ""), then);
    ASSERT_EQ(import("kind,part,value\ngain,calo1:x1y1,7\n"), 0);
    EXPECT_EQ(gainAt(then), 1.25);
    EXPECT_EQ(gainAt("2100-01-01"), 7);
}

TEST_F(TheRecord, ARunFileHoldsTheMeasuredConditions) {
    setBias("66");
    take(request(2, {"emulator.celsius=21"}));
    const nlohmann::json file = call({"inspect", firstFile()}).json;
    EXPECT_EQ(file.at("bias_volts"), 66);
    EXPECT_EQ(file.at("celsius"), 21);
    EXPECT_EQ(file.at("readings").at("bias_volts_max"), 66);
    EXPECT_NE(call({"settings", "--from", firstFile()}).json.at("supply").at("volts"), 67.5);
}

TEST_F(TheRecord, AGainFromAnotherBiasIsNotAppliedWithoutTheBreakdownVoltage) {
    ASSERT_EQ(import("kind,part,value,bias_volts\ngain,calo1:x1y1,1.25,67.5\n"), 0);
    std::string alarms;
    EXPECT_EQ(gainInRun({}, &alarms), 1.25);
    EXPECT_EQ(alarms, "");
    setBias("66");
    EXPECT_EQ(gainInRun({}, &alarms), 1);
    EXPECT_THAT(alarms, HasSubstr("gains: in 1 channels the gain was measured at 67.50 V"));
}

TEST_F(TheRecord, GainsFollowTheMeasuredConditions) {
    ASSERT_EQ(call(procedure({scratch().write("p.toml", "include = ['gain_bias', 'laser_gain']")})).status, 0);
    ASSERT_EQ(import("kind,part,value\nbreakdown_slope,calo1:x1y1,0.06\n"), 0);
    const double atCalibration = gainInRun({});
    setBias("66.5");
    const double breakdown = bench::makeDetector(smallSettings()).truth(0).breakdownVolts;
    EXPECT_NEAR(gainInRun({"emulator.celsius=30"}) / atCalibration,
                (66.5 - breakdown - (5 * 0.06)) / (67.5 - breakdown), 0.005);
}

TEST_F(TheRecord, ACommentStaysText) {
    take(request(1));
    ASSERT_EQ(call({"runs", "comment", "1", "two\nlines \x1b[2J"}).status, 0);
    // Without --json.
    finish(
        start({}, "list", fmt::format(R"(exec "$1" runs list --db '{}')", (scratch() / "bench.sqlite").string())),
        "list");
    EXPECT_THAT(linesOf(scratch() / "list"), testing::ElementsAre(testing::_, HasSubstr(R"(two\nlines \x1b[2J)")));
}

}  // namespace
}  // namespace beambench::test
