// The bias always comes down, never jumps, and is never one that nobody gave.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "drivers/instruments/scpi_supply.hpp"
#include "support/cli.hpp"
#include "support/supply.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class SafeBias : public Cli {
protected:
    static Arguments with(const WatchedSupply& supply, Arguments arguments,
                          std::vector<std::string> settings = {}) {
        settings.insert(settings.begin(), {supply.setting(), "supply.volts_per_second=2000"});
        return withSettings(std::move(arguments), settings);
    }

    /// A ramp that would take minutes. It returns once the bias is rising.
    pid_t startSlowRamp(const WatchedSupply& supply) {
        const pid_t process = start(with(supply, {"bias", "set", "60"}, {"supply.volts_per_second=0.4"}), "slow");
        EXPECT_TRUE(eventually([&] { return supply.volts() > 0.5; }));
        return process;
    }

    /// Sends the process one signal after another, until it has ended.
    Outcome pester(pid_t process, const std::string& name) {
        const std::array signals{SIGTERM, SIGINT, SIGHUP, SIGQUIT};
        siginfo_t ended{};
        for (std::size_t n = 0;
             waitid(P_PID, static_cast<id_t>(process), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
             ended.si_pid == 0;
             ++n) {
            kill(process, signals.at(n % signals.size()));
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
        return finish(process, name);
    }
};

TEST_F(SafeBias, AnyNumberOfSignalsDuringARampEndsAtZero) {
    const WatchedSupply supply;
    EXPECT_EQ(pester(startSlowRamp(supply), "slow").status, 1);
    EXPECT_EQ(supply.volts(), 0);
    EXPECT_LE(supply.fastestStep(), 0.401);
}

TEST_F(SafeBias, AnyNumberOfSignalsWhileAProcedureWaitsEndsAtZero) {
    const WatchedSupply supply;
    const pid_t process = start(
        procedure({"dead_hot"}, {supply.setting(), "supply.settle_seconds=60", "supply.volts_per_second=40"}));
    ASSERT_TRUE(eventually([&] { return supply.volts() == 67.5; }));
    EXPECT_EQ(pester(process, "out").status, 1);
    EXPECT_EQ(supply.volts(), 0);
    EXPECT_LE(supply.fastestStep(), 40.1);
}

TEST_F(SafeBias, OffNeedsNoDatabase) {
    const WatchedSupply supply;
    db::Database(scratch() / "later").connection().executeScript("PRAGMA user_version = 99");
    scratch().write("damaged", "SQLite format 3, or so it says, at a length that could pass for it");
    db::Database locked(scratch() / "locked");
    locked.connection().executeScript("BEGIN EXCLUSIVE");
    for (const char* name : {"later", "damaged", "locked", "damaged/no/folder"}) {
        ASSERT_EQ(call(with(supply, {"bias", "set", "20"})).status, 0);
        EXPECT_EQ(call(with(supply, {"bias", "off", "--db", scratch() / name})).status, 0) << name;
        EXPECT_EQ(supply.volts(), 0) << name;
    }
}

TEST_F(SafeBias, OffWorksDespiteFaultySettings) {
    const WatchedSupply supply;
    ASSERT_EQ(call(with(supply, {"bias", "set", "20"})).status, 0);
    EXPECT_EQ(call({"bias", "off", "--settings", scratch().write("bad.toml", "[suply"), "--set", "no=1"}).status,
              2);
    EXPECT_EQ(supply.volts(), 0);
}

TEST_F(SafeBias, PlainOffReachesEverySupplyThatWasLeftOn) {
    const std::array<WatchedSupply, 2> supplies{WatchedSupply(), WatchedSupply(WatchedSupply::Identity::Real)};
    ASSERT_EQ(call(with(supplies[0], {"bias", "set", "20"}, {"supply.step_volts=0.5"})).status, 0);
    const pid_t crashed = startSlowRamp(supplies[1]);
    kill(crashed, SIGKILL);
    finish(crashed, "slow");
    const Outcome off = call({"bias", "off"});
    EXPECT_EQ(off.status, 0);
    EXPECT_EQ(off.json.at("supplies").size(), 2);
    EXPECT_EQ(supplies[0].volts() + supplies[1].volts(), 0);
    EXPECT_LE(supplies[0].largestStep(), 0.5);
    EXPECT_LE(supplies[1].fastestStep(), 0.401);
    EXPECT_EQ(count("SELECT count(*) FROM bias_holds"), 0);
}

TEST_F(SafeBias, ARealSupplyThatHasGoneIsAnErrorUntilItIsForgotten) {
    std::optional<WatchedSupply> supply(WatchedSupply::Identity::Real);
    const std::string address = supply->address();
    ASSERT_EQ(call(with(*supply, {"bias", "set", "5"})).status, 0);
    supply.reset();
    EXPECT_THAT(errorOf(call({"bias", "off", "--set", "supply.retry_seconds=0"})), HasSubstr("MAY STILL BE ON"));
    EXPECT_EQ(call({"bias", "forget", address}).status, 0);
    EXPECT_EQ(call({"bias", "off"}).status, 0);
}

TEST_F(SafeBias, OffNamesTheOwnerHoweverItKnowsTheSupply) {
    const WatchedSupply supply;
    const pid_t owner = startSlowRamp(supply);
    const std::string alias = "supply.address=localhost" + supply.address().substr(supply.address().rfind(':'));
    const Outcome refused = call({"bias", "off", "--set", alias, "--db", scratch() / "other.sqlite"});
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(errorOf(refused), HasSubstr(fmt::format("`beambench bias set`, process {}", owner)));
    pester(owner, "slow");
}

TEST_F(SafeBias, ForceRampsDownPastASuspendedOwner) {
    for (const bool serial : {false, true}) {
        const WatchedSupply supply(WatchedSupply::Identity::Emulated, serial);
        const pid_t owner = startSlowRamp(supply);
        kill(owner, SIGSTOP);
        EXPECT_EQ(call(with(supply, {"bias", "off", "--force"}, {"supply.step_volts=0.2"})).status, 0);
        EXPECT_EQ(supply.volts(), 0);
        kill(owner, SIGCONT);
        EXPECT_EQ(finish(owner, "slow").status, 1);
        EXPECT_EQ(supply.volts(), 0);
        EXPECT_LE(supply.largestStep(), 0.201);
    }
}

TEST_F(SafeBias, ForceRampsDownPastAnOwnerThatHangsWithThePortLocked) {
    const WatchedSupply supply(WatchedSupply::Identity::Emulated, true);
    ASSERT_EQ(call(with(supply, {"bias", "set", "5"})).status, 0);
    instruments::ScpiSupply hung(supply.address(), std::chrono::seconds(5));
    ASSERT_TRUE(hung.status().on);
    EXPECT_EQ(call(with(supply, {"bias", "off", "--force"}, {"slow.timeout_ms=500"})).status, 0);
    EXPECT_EQ(supply.volts(), 0);
}

TEST_F(SafeBias, OffReachesASerialSupplyDuringARun) {
    const WatchedSupply supply(WatchedSupply::Identity::Emulated, true);
    ASSERT_EQ(call(with(supply, {"bias", "set", "5"})).status, 0);
    const pid_t running = start(run({}, {supply.setting()}), "run");
    ASSERT_TRUE(awaitData());
    EXPECT_EQ(call({"bias", "off"}).status, 0);
    EXPECT_EQ(supply.volts(), 0);
    kill(running, SIGTERM);
    EXPECT_EQ(finish(running, "run").status, 0);
}

TEST_F(SafeBias, ARealSupplyNeverGetsAVoltageThatNobodyGave) {
    const WatchedSupply supply(WatchedSupply::Identity::Real);
    EXPECT_THAT(errorOf(call(with(supply, {"bias", "set"}))), HasSubstr("set supply.volts"));
    EXPECT_EQ(call(procedure({"dead_hot"}, {supply.setting()})).status, 2);
    EXPECT_EQ(supply.largestStep(), 0);
    EXPECT_EQ(call(with(supply, {"bias", "set"}, {"supply.volts=30"})).json.at("volts"), 30);
}

TEST_F(SafeBias, ALowLimitDoesNotHideThatNobodyGaveTheVoltage) {
    const WatchedSupply supply(WatchedSupply::Identity::Real);
    const std::vector<std::string> low{supply.setting(), "supply.max_volts=40"};
    EXPECT_THAT(errorOf(call(withSettings({"bias", "set"}, low))), HasSubstr("set supply.volts"));
    EXPECT_THAT(errorOf(call(procedure({"dead_hot"}, low))), HasSubstr("set supply.volts"));
}

TEST_F(SafeBias, OffBesideANamedCrateDoesNotFallBackOnTheBuiltInSupply) {
    EXPECT_THAT(errorOf(call({"bias", "off", "--set", "crate.amc13=127.0.0.1"})), HasSubstr("there is no supply"));
}

TEST_F(SafeBias, ATypedVoltageWinsOverAProceduresFile) {
    const WatchedSupply supply;
    const std::string step = "[[step]]\nname = 'a'\nmeasure = 'baseline'\nbias = true\n";
    const std::vector<std::string> typed{supply.setting(), "Supply.Volts = 55"};
    EXPECT_EQ(call(procedure({scratch().write("set.toml", "[set]\nsupply.volts = 68\n" + step)}, typed)).status,
              0);
    EXPECT_EQ(call(procedure({scratch().write("sweep.toml", step + "sweep = { supply.volts = [60, 68] }")}, typed))
                  .status,
              2);
    EXPECT_EQ(std::ranges::max(supply.voltages()), 55);
}

}  // namespace
}  // namespace beambench::test
