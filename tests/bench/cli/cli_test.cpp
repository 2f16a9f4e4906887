// The command as scripts see it: its JSON, its exit status, and what survives when it is ended from outside.

#include "support/cli.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "db/inspect.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

TEST_F(Cli, ARunReportsWhatItHasTaken) {
    const Outcome taken = call(run({"--fills", "4", "--seed", "9", "--backend", "cpu"}));
    EXPECT_EQ(taken.status, 0);
    EXPECT_EQ(taken.json.at("file"), firstFile().string());
    EXPECT_EQ(taken.json.at("backend"), "cpu");
    EXPECT_EQ(taken.json.at("fills_triggered"), 4);
    EXPECT_EQ(taken.json.at("fills_written"), 4);
    EXPECT_EQ(taken.json.at("fills_lost"), 0);
    EXPECT_EQ(taken.json.at("fills_damaged"), 0);
    EXPECT_EQ(taken.json.at("raw_bytes"), encodeFills(smallSettings(), 4).size());
    EXPECT_TRUE(taken.json.at("fills_per_s").is_number());
}

TEST_F(Cli, InspectFindsTheEventsOfARun) {
    const Outcome taken = call(run({"--fills", "4", "--seed", "9"}));
    const Outcome seen = call({"inspect", firstFile()});
    EXPECT_EQ(seen.json.at("format"), "midas");
    EXPECT_EQ(seen.json.at("truncated"), false);
    EXPECT_EQ(seen.json.at("run"), taken.json.at("run"));
    EXPECT_EQ(seen.json.at("events"), 5);
}

TEST_F(Cli, SettingsAreReadBackFromARunFile) {
    ASSERT_EQ(call(run({"--fills", "1", "--seed", "9"})).status, 0);
    EXPECT_EQ(call({"settings", "--from", firstFile()}).json.at("beam").at("seed"), 9);
}

TEST_F(Cli, ExportWritesEveryIslandOfARun) {
    const Outcome taken = call(run({"--fills", "4", "--seed", "9"}));
    const Arguments islands{"export", "1", "--table", "islands", "--out", scratch() / "islands.csv"};
    EXPECT_EQ(call(islands).json.at("rows"), taken.json.at("islands"));
    EXPECT_EQ(linesOf(scratch() / "islands.csv").at(0), "fill,crate,first_sample,length");
}

TEST_F(Cli, ExportKeepsAFileThatExists) {
    ASSERT_EQ(call(run({"--fills", "1"})).status, 0);
    const auto file = scratch().write("islands.csv", "older");
    EXPECT_EQ(call({"export", "1", "--table", "islands", "--out", file}).status, 2);
    EXPECT_EQ(contentOf(file), "older");
}

TEST_F(Cli, OneSeedGivesTheSameSamplesInBothSimulatedForms) {
    std::vector<nlohmann::json> sums;
    for (const char* name : {"a.npy", "a.amc13"}) {
        EXPECT_EQ(call(withSettings({"simulate", "--fills", "2", "--out", scratch() / name})).status, 0);
        const Outcome seen = call({"inspect", scratch() / name});
        EXPECT_EQ(seen.json.at("waveforms"), 14);
        sums.push_back(seen.json.at("sample_sum"));
    }
    EXPECT_EQ(sums[0], sums[1]);
}

TEST_F(Cli, BothSimulatedFormsCanBeProcessed) {
    for (const char* name : {"a.npy", "a.amc13"}) {
        EXPECT_EQ(call({"process", simulate(name, 2), "--out", scratch() / "runs"}).json.at("fills_written"), 2);
    }
}

TEST_F(Cli, ExitsWithOneForLostData) {
    EXPECT_EQ(call(run({"--fills", "3"}, {"emulator.faults=bad_crc@1"})).status, 1);
    EXPECT_EQ(call(run({"--fills", "3"}, {"emulator.faults=skip_trigger@1"})).status, 1);
}

TEST_F(Cli, ExitsWithTwoForBadInput) {
    for (const Arguments& bad :
         {run({"--fills", "0"}), run({"--fills", "-3"}), run({"--seconds", "nan"}),
          run({"--fills", "1", "--seconds", "1"}), run({"--backend", "aie"}), run({"--backend", "abacus"}),
          run({}, {"crate.samples=64"}), run({}, {"emulator.faults=bad_crc@1:9"}),
          Arguments{"inspect", scratch() / "absent"},
          Arguments{"export", "77", "--table", "qsum", "--out", scratch() / "q.csv"}, Arguments{"fly"}}) {
        const Outcome outcome = call(bad);
        EXPECT_EQ(outcome.status, 2) << testing::PrintToString(bad);
        EXPECT_TRUE(outcome.json.contains("error"));
    }
}

TEST_F(Cli, CtrlCEndsARunCleanly) {
    const pid_t process = start(run({}));
    EXPECT_TRUE(awaitData());
    kill(process, SIGINT);
    const Outcome outcome = finish(process);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.json.at("fills_triggered"), storedFills(firstFile()).size());
    EXPECT_EQ(db::inspect(firstFile()).cut, "");
}

TEST_F(Cli, AfterKillNineEveryWholeEventReadsBack) {
    const pid_t process = start(run({}));
    EXPECT_TRUE(awaitData());
    const std::size_t seenBefore = storedFills(firstFile()).size();
    kill(process, SIGKILL);
    finish(process);
    const auto fills = storedFills(firstFile());
    ASSERT_GE(fills.size(), std::max<std::size_t>(seenBefore, 1));
    EXPECT_EQ(fills.rbegin()->first + 1, fills.size());
    EXPECT_EQ(call({"inspect", firstFile()}).json.at("truncated"), true);
}

TEST_F(Cli, AfterKillNineTheNextRunStarts) {
    const pid_t process = start(run({}));
    EXPECT_TRUE(awaitData());
    kill(process, SIGKILL);
    finish(process);
    EXPECT_EQ(call(run({"--fills", "1"})).json.at("run"), 2);
}

// A limit on the size of files fails a write as a full disk does.
TEST_F(Cli, ARunOnAFullDiskCountsAsWrittenOnlyWhatReadsBack) {
    for (const char* compression : {"record.compression=lz4", "record.compression=none"}) {
        const Outcome outcome = finish(start(run({}, {compression}), "out", "ulimit -f 1500"));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.json.at("error").get<std::string>(), HasSubstr("cannot write"));
        const std::size_t written = outcome.json.at("fills_written");
        const std::size_t lost = outcome.json.at("fills_lost");
        EXPECT_GT(written, 0);
        EXPECT_EQ(outcome.json.at("fills_triggered"), written + lost);
        EXPECT_EQ(storedFills(outcome.json.at("file").get<std::string>()).size(), written);
    }
}

class CliWithServedCrate : public Cli {
protected:
    void SetUp() override {
        server_ = start(withSettings({"emulate", "crate", "--seconds", "120"},
                                     {"emulator.ipbus_port=0", "emulator.data_port=0"}),
                        "server");
        ASSERT_TRUE(eventually([&] { return contentOf(scratch() / "server").ends_with('\n'); }));
    }

    void TearDown() override {
        kill(server_, SIGTERM);
        EXPECT_EQ(finish(server_, "server").status, 0);
    }

    std::string addressOf(const char* port) {
        return nlohmann::json::parse(contentOf(scratch() / "server")).at(port);
    }
    std::vector<std::string> named() {
        return {"crate.amc13=" + addressOf("amc13"), "crate.link=" + addressOf("link")};
    }

private:
    pid_t server_ = 0;
};

TEST_F(CliWithServedCrate, RegReadsItsRegistersAsWritten) {
    const std::string amc13 = addressOf("amc13");
    EXPECT_EQ(call({"reg", "write", "trigger_delay", "0x2A", "--slot", "2", "--address", amc13}).status, 0);
    EXPECT_EQ(call({"reg", "read", "0x84", "--slot", "2", "--address", amc13}).json.at("value"), 42);
    EXPECT_EQ(call({"reg", "read", "2", "--slot", "2", "--channel", "1", "--address", amc13}).json.at("value"),
              70000);
    EXPECT_EQ(call({"reg", "dump", "--address", amc13}).json.at("registers").at("slots.ready"), 3);
}

TEST_F(Cli, RegRefusesAnUnknownRegister) {
    EXPECT_EQ(call(withSettings({"reg", "read", "nonsense"})).status, 2);
}

TEST_F(CliWithServedCrate, ARunReadsIt) {
    EXPECT_EQ(call(run({"--fills", "3"}, named())).json.at("fills_written"), 3);
}

TEST_F(CliWithServedCrate, DoctorFindsItsBoards) {
    const Outcome healthy = call(withSettings({"doctor", "--out", scratch() / "runs"}, named()));
    EXPECT_EQ(healthy.status, 0);
    EXPECT_THAT(healthy.json.at("crate").at("found").get<std::string>(), HasSubstr("slots 1, 2"));
    EXPECT_THAT(healthy.json.at("mtu").at("found").get<std::string>(), HasSubstr("127.0.0.1"));
    EXPECT_TRUE(healthy.json.contains("socket_buffers"));
}

TEST_F(CliWithServedCrate, DoctorMissesBoardsThatItLacks) {
    EXPECT_EQ(call({"doctor", "--set", named()[0]}).json.at("crate").at("verdict"), "problem");
}

TEST_F(Cli, FitGivesBackTheBeamsFrequency) {
    const std::string file = scratch() / "wiggle.csv";
    ASSERT_EQ(
        call({"simulate", "--fills", "2000", "--seed", "3", "--set", "beam.r_ppm=-20000", "--out", file}).status,
        0);
    const Outcome open = call({"fit", file});
    const double r = open.json.at("t_method").at("r_ppm");
    EXPECT_NEAR(r, -20000, 3 * open.json.at("t_method").at("r_err_ppm").get<double>());
    EXPECT_NEAR(open.json.at("t_method").at("asymmetry").get<double>(), 0.354, 0.015);
    EXPECT_GT(open.json.at("t_method").at("p_value").get<double>(), 1e-3);
    EXPECT_EQ(open.json.at("blinded"), false);
}

TEST_F(Cli, ABlindedFitHidesTheFrequencyEverywhere) {
    const std::string file = scratch() / "wiggle.csv";
    ASSERT_EQ(call({"simulate", "--fills", "2000", "--seed", "3", "--out", file}).status, 0);
    const double r = call({"fit", file}).json.at("t_method").at("r_ppm");
    const Outcome blind = call({"fit", file, "--blind", "a phrase", "--out", scratch() / "fit"});
    const double hidden = blind.json.at("t_method").at("r_ppm");
    EXPECT_EQ(blind.json.at("blinded"), true);
    EXPECT_NEAR(hidden - r, precession::blindingOffsetPpm("a phrase"), 1e-6);
    const std::string firstStart = linesOf(scratch() / "fit/t_method_start_scan.csv").at(1);
    EXPECT_DOUBLE_EQ(std::stod(firstStart.substr(firstStart.find(',') + 1)), hidden);
}

class FitRefusal : public Cli {
protected:
    void expectRefused(const std::filesystem::path& file, int status, const char* cause) {
        const Outcome outcome = call({"fit", file});
        EXPECT_EQ(outcome.status, status);
        EXPECT_THAT(outcome.json.at("error").get<std::string>(), HasSubstr(cause));
        EXPECT_FALSE(outcome.json.contains("t_method"));
    }
};

TEST_F(FitRefusal, GivesNoNumberForTooLittleData) {
    ASSERT_EQ(call({"simulate", "--seed", "3", "--out", scratch() / "one.csv"}).status, 0);
    expectRefused(scratch() / "one.csv", 1, "take more data");
    expectRefused(inSource("tests/samples/v1/run00001_00000.mid.lz4"), 1, "at least 10 fills");
}

TEST_F(FitRefusal, NamesTheLineOfAFaultInAHistogram) {
    expectRefused(scratch().write("gap.csv", "t_us,counts\n1,5\n2,5\n3,5\n5,5\n"), 2,
                  "gap.csv:5: this bin is 2 us after");
    expectRefused(scratch().write("text.csv", "t_us,counts\n1,many\n"), 2, "text.csv:2: counts is 'many'");
}

TEST_F(Cli, SpeedCaloGivesACheckedRateBesideItsLimit) {
    const Outcome outcome =
        call(withSettings({"speed", "calo", "--backend", "cpu", "--fills", "2", "--seconds", "0.01"}));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.json.at("results_match"), true);
    EXPECT_TRUE(outcome.json.at("items_per_s").is_number() && outcome.json.at("limit_items_per_s").is_number());
}

}  // namespace
}  // namespace beambench::test
