// A command whose work is incomplete says so, and no command overwrites data with its output.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Outcomes : public Cli {
protected:
    static void flipBitInTheMiddleOf(const std::filesystem::path& path) {
        std::string bytes = contentOf(path);
        bytes[bytes.size() * 6 / 10] ^= 1;
        std::ofstream(path, std::ios::binary) << bytes;
    }

    std::string lastOutcome() { return call({"runs", "list"}).json.at("runs").at(0).at("outcome"); }
};

TEST_F(Outcomes, AnInterruptedReplayIsRecordedAsFailedEverywhere) {
    const auto input = simulate("long.npy", 600, {"crate.channels=2", "beam.positrons_per_fill=400"});
    const pid_t process = start({"process", input, "--backend", "reference", "--out", scratch() / "runs"});
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(firstFile()); }));
    kill(process, SIGTERM);
    const Outcome outcome = finish(process);
    if (outcome.json.at("fills_written") == 600) {
        GTEST_SKIP() << "the replay ended before the signal came";
    }
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json.at("truncated"), true);
    EXPECT_THAT(errorOf(outcome), HasSubstr("interrupted"));
    EXPECT_THAT(lastOutcome(), HasSubstr("interrupted"));
    EXPECT_THAT(call({"inspect", firstFile()}).json.value("run_error", ""), HasSubstr("interrupted"));
    EXPECT_EQ(call({"export", "1", "--table", "fills", "--out", scratch() / "fills.csv"}).status, 1);
}

TEST_F(Outcomes, EveryCommandThatReadsADamagedRunFails) {
    ASSERT_EQ(
        call(run({"--fills", "40", "--seed", "1"}, {"record.raw_prescale=1", "crate.samples=160000",
                                                    "beam.positrons_per_fill=2000", "beam.lifetime_us=64.4"}))
            .status,
        0);
    flipBitInTheMiddleOf(firstFile());
    const Outcome fit = call({"fit", "1", "--out", scratch() / "fit"});
    EXPECT_EQ(fit.status, 1);
    EXPECT_EQ(fit.json.at("truncated"), true) << fit.json;
    EXPECT_THAT(contentOf(scratch() / "fit/t_method.html"), HasSubstr("The fit lacks data"));
    for (const Arguments& command : {Arguments{"export", "1", "--out", scratch() / "run.h5"},
                                     {"template", "learn", "1", "--out", scratch() / "runs"},
                                     {"process", firstFile(), "--out", scratch() / "runs"}}) {
        const Outcome outcome = call(command);
        EXPECT_EQ(outcome.status, 1) << command[0];
        EXPECT_THAT(errorOf(outcome), HasSubstr("not whole")) << command[0];
    }
    EXPECT_THAT(lastOutcome(), HasSubstr("not whole"));
    EXPECT_EQ(count("SELECT count(*) FROM calibration_sets"), 0);
}

TEST_F(Outcomes, AReportThatIsLostIsAFailure) {
    EXPECT_EQ(finish(start({"settings"}, "out", "exec >/dev/full")).status, 1);
    EXPECT_EQ(finish(start(run({"--fills", "1"}), "out", "exec >/dev/full")).status, 1);
}

TEST_F(Outcomes, NoFlagOverwritesARunFileADatabaseOrAnInput) {
    ASSERT_EQ(call(run({"--fills", "4"}, {"record.subrun_mb=0.01"})).status, 0);
    const std::string subrun = scratch() / "runs/run00001_00001.mid.lz4";
    const std::string lines = scratch().write("lines.csv", "x,y,z,dx,dy,dz,t,dt\n0,0,0,1,0,0,0,1\n");
    const std::string database = scratch() / "bench.sqlite";
    for (const auto& [target, command] : {std::pair{subrun, Arguments{"export", "1", "--table", "fills"}},
                                          {database, {"calib", "export"}},
                                          {subrun, {"slow", "history"}},
                                          {lines, {"vertex", lines, "--beam=0,0"}}}) {
        const std::string before = contentOf(target);
        Arguments arguments = command;
        arguments.insert(arguments.end(), {"--force", "--out", target});
        EXPECT_EQ(call(arguments).status, 2) << command[0];
        EXPECT_EQ(contentOf(target), before) << command[0];
    }
}

TEST_F(Outcomes, AnOutputGetsItsNameOnlyWhenWhole) {
    std::filesystem::create_directory(scratch() / "made");
    const pid_t process =
        start(withSettings({"simulate", "--fills", "1000000", "--out", scratch() / "made/big.npy"}));
    ASSERT_TRUE(eventually([&] { return !std::filesystem::is_empty(scratch() / "made"); }));
    EXPECT_FALSE(std::filesystem::exists(scratch() / "made/big.npy"));
    kill(process, SIGTERM);
    EXPECT_EQ(finish(process).json.at("interrupted"), true);
    EXPECT_TRUE(std::filesystem::is_empty(scratch() / "made"));
}

TEST_F(Outcomes, SlowHistoryTakesNoMoreMemoryForMoreReadings) {
    const auto peakKilobytes = [&] {
        rusage usage{};
        wait4(start({"slow", "history", "--force", "--out", scratch() / "all.csv"}), nullptr, 0, &usage);
        return usage.ru_maxrss;  // NOLINT(cppcoreguidelines-pro-type-union-access)
    };
    const auto few = peakKilobytes();
    db::Database(scratch() / "bench.sqlite")
        .connection()
        .executeScript(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000) "
            "INSERT INTO readings SELECT strftime('%Y-%m-%dT%H:%M:%fZ', i, 'unixepoch'), 'celsius', 20, 0, NULL "
            "FROM n");
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer keeps memory that was freed";
#endif
    EXPECT_LT(peakKilobytes(), few + 30000);
    EXPECT_EQ(linesOf(scratch() / "all.csv").size(), 300001);
}

TEST_F(Outcomes, AFrontPanelRunIsReplayedWithItsOwnCount) {
    ASSERT_EQ(call(run({"--fills", "150"}, {"trigger.source=front_panel", "beam.front_panel_hz=2000"})).status, 0);
    EXPECT_EQ(call({"process", firstFile(), "--out", scratch() / "runs"}).json.at("fills_written"), 150);
}

TEST_F(Outcomes, DoctorNamesTheMemoryThatIsNeeded) {
    const std::string limit = "ulimit -v 8000000";
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer cannot start under " << limit;
#endif
    const Outcome doctor = finish(start({"doctor", "--set", "experiment.crates=99"}, "out", limit));
    EXPECT_EQ(doctor.json.at("memory").at("verdict"), "problem");
    EXPECT_THAT(doctor.json.at("memory").value("found", ""),
                testing::ContainsRegex("needs about [45][0-9].[0-9] GB"));
}

TEST_F(Outcomes, ARunNamesTheMemoryThatItLacks) {
    const std::string limit = "ulimit -v 8000000";
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer cannot start under " << limit;
#endif
    EXPECT_THAT(errorOf(finish(start({"run", "--crates", "99"}, "out", limit))), HasSubstr("GB of memory"));
}

TEST(TextSetting, TakesAnyText) {
    for (const std::string text : {"[ -e x ] || y", "'a' b 'c'", "\"a\" # \"b\"", "{ x; }", "'"}) {
        EXPECT_EQ(bench::loadSettings({}, {"alarms.command=" + text}).alarms.command, text);
    }
    EXPECT_EQ(bench::loadSettings({}, {"alarms.command='in quotes'"}).alarms.command, "in quotes");
}

}  // namespace
}  // namespace beambench::test
