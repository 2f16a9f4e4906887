// A crate has one owner at a time, and looking at it disturbs nobody.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "bench/support/claim.hpp"
#include "support/cli.hpp"
#include "support/supply.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Owners : public Cli {
protected:
    [[nodiscard]] std::vector<std::string> served() const {
        return {"crate.amc13=" + crate_->amc13Address(), "crate.link=" + crate_->linkAddress()};
    }

    pid_t startOwner() {
        const pid_t process = start(run({}, served()), "owner");
        EXPECT_TRUE(awaitData());
        return process;
    }

    void expectUndisturbed(pid_t owner) {
        kill(owner, SIGTERM);
        const Outcome outcome = finish(owner, "owner");
        EXPECT_EQ(outcome.status, 0) << outcome.json;
        EXPECT_EQ(outcome.json.at("fills_written"), outcome.json.at("fills_triggered"));
        EXPECT_EQ(outcome.json.at("link_drops"), 0);
    }

private:
    std::unique_ptr<emulator::CrateEmulator> crate_ =
        bench::serveEmulator(smallSettings({"emulator.ipbus_port=0", "emulator.data_port=0"}));
};

TEST_F(Owners, ASecondOneIsRefusedWithTheFirstsName) {
    const pid_t owner = startOwner();
    std::vector<std::string> alias = served();
    alias[0] = "crate.amc13=localhost" + alias[0].substr(alias[0].rfind(':'));
    for (const Arguments& second :
         {run({"--fills", "1", "--db", scratch() / "other.sqlite"}, alias), procedure({"pedestal"}, served()),
          withSettings({"reg", "write", "control.run", "0"}, served())}) {
        const Outcome refused = call(second);
        EXPECT_EQ(refused.status, 1);
        EXPECT_THAT(errorOf(refused),
                    HasSubstr(fmt::format("{}'s `beambench run`, process {}", bench::userName(getuid()), owner)));
    }
    expectUndisturbed(owner);
}

TEST_F(Owners, AnotherUserIsRefusedToo) {
    if (getuid() != 0) {
        GTEST_SKIP() << "only root can start a program as another user";
    }
    const pid_t owner = startOwner();
    const Arguments write = withSettings({"reg", "write", "control.run", "0"}, served());
    const std::string asNobody =
        R"(export XDG_CONFIG_HOME=/nonexistent && exec 9<"$1" && shift && set -- setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/9 "$@")";
    EXPECT_THAT(errorOf(finish(start(write, "out", asNobody))), HasSubstr("in use by root's"));
    expectUndisturbed(owner);
}

TEST_F(Owners, ADeadOnesClaimLapses) {
    const pid_t owner = startOwner();
    kill(owner, SIGKILL);
    finish(owner, "owner");
    EXPECT_EQ(call(run({"--fills", "2"}, served())).status, 0);
}

TEST_F(Owners, LookingNeverDisturbsThem) {
    const pid_t owner = startOwner();
    for (const Arguments& look : {Arguments{"reg", "dump"},
                                  {"reg", "dump"},
                                  {"reg", "dump", "--slot", "1"},
                                  {"reg", "dump", "--slot", "1", "--channel", "2"},
                                  {"reg", "boards"},
                                  {"reg", "read", "control.run"},
                                  {"doctor"}}) {
        const Outcome outcome = call(withSettings(look, served()));
        EXPECT_EQ(outcome.status, 0) << outcome.json;
    }
    expectUndisturbed(owner);
}

TEST_F(Owners, AClientMayReadTheRegistersOfItsOwnRun) {
    const auto bench = bench::makeLocalBench(bench::LiveFills::Off);
    bench->send(request(std::nullopt));
    ASSERT_TRUE(awaitData());
    for (std::uint64_t n = 1; n <= 20; ++n) {
        bench->send(bench::Ask{"registers", bench::AccessRegisters{}, request(1).setup});
        ASSERT_TRUE(eventually([&] { return bench->snapshot().replies.at("registers")->number == n; }));
        EXPECT_GT(bench->snapshot().replies.at("registers")->table.rows.size(), 10);
    }
    bench->send(bench::StopRun{});
    EXPECT_EQ(awaitEnd(*bench).error, "");
}

TEST_F(Owners, ProgramsStartedTogetherGetDifferentRunNumbers) {
    const std::string file = simulate("fills.amc13", 1);
    std::vector<pid_t> programs;
    for (const char* name : {"0", "1", "2"}) {
        programs.push_back(start({"process", file, file, file, "--out", scratch() / "runs"}, name));
    }
    for (std::size_t i = 0; i < programs.size(); ++i) {
        EXPECT_EQ(finish(programs[i], std::to_string(i)).status, 0);
    }
    EXPECT_EQ(count("SELECT count(*) FROM runs WHERE error IS NULL AND fills_written = 1"), 9);
}

}  // namespace
}  // namespace beambench::test
