// The command at a terminal: help, completion and progress.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "bench/support/progress_line.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class AtTerminal : public Cli {
protected:
    /// The lines that the program prints for exactly these arguments, without --json or --db.
    std::vector<std::string> output(const std::string& arguments) {
        finish(start({}, "out", fmt::format("exec \"$1\" {}", arguments)));
        return linesOf(scratch() / "out");
    }
};

TEST_F(AtTerminal, EveryCommandsHelpHasAnExampleOfItself) {
    std::vector<std::string> commands{""};
    for (std::size_t i = 0; i < commands.size(); ++i) {
        const std::string command = commands[i];
        EXPECT_THAT(fmt::to_string(fmt::join(output(command + " --help"), "\n")),
                    HasSubstr("Example:\n  beambench" + command));
        for (const std::string& word :
             command == " procedure" ? Arguments() : output("--complete" + command + " ''")) {
            commands.push_back(fmt::format("{} {}", command, word));
        }
    }
    EXPECT_THAT(commands, testing::IsSupersetOf({" run", " calib", " calib export", " speed vertex"}));
}

TEST_F(AtTerminal, TheHelpOfAShorthandExplainsItsSetting) {
    EXPECT_THAT(output("me --help"), testing::Contains(HasSubstr("Sets me.top_mass. The mass of the top quark")));
}

TEST_F(AtTerminal, CompletesCommands) {
    EXPECT_THAT(output("--complete proc"), ElementsAre("procedure", "process"));
}

TEST_F(AtTerminal, CompletesOptions) {
    EXPECT_THAT(output("--complete run --se"),
                ElementsAre("--seconds", "--seed", "--serve", "--set", "--settings"));
}

TEST_F(AtTerminal, CompletesValues) {
    EXPECT_THAT(output("--complete run --set calo.thresholds"), ElementsAre("calo.thresholds="));
    EXPECT_THAT(output("--complete export 1 --table q"), ElementsAre("qsum"));
    EXPECT_THAT(output("--complete procedure al"), ElementsAre("all"));
}

TEST_F(AtTerminal, OffersNoExportTableAsAnAddressTable) {
    EXPECT_THAT(output("--complete reg dump --table ''"), ElementsAre());
}

TEST_F(AtTerminal, LeavesTheCompletionOfFilesToTheShell) {
    EXPECT_THAT(output("--complete --settings ''"), ElementsAre());
}

TEST_F(AtTerminal, ALongRunShowsItsTimeLeftOnlyThere) {
    const db::Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
    std::array<char, 64> name{};
    if (terminal.get() < 0 || unlockpt(terminal.get()) != 0 ||
        ptsname_r(terminal.get(), name.data(), name.size()) != 0) {
        GTEST_SKIP() << "there are no pseudo-terminals";
    }
    const Arguments slow = run({"--seconds", "2"}, {"trigger.rate_hz=12"});
    const pid_t piped = start(slow, "piped", fmt::format("exec 2>'{}'", (scratch() / "log").string()));
    EXPECT_EQ(finish(start(slow, "out", fmt::format("exec 2>{}", name.data()))).status, 0);
    std::string shown(4096, '\0');
    shown.resize(static_cast<std::size_t>(std::max<ssize_t>(read(terminal.get(), shown.data(), shown.size()), 0)));
    EXPECT_THAT(shown, HasSubstr(" left: the run"));
    EXPECT_THAT(shown, testing::EndsWith("  \r"));
    EXPECT_EQ(finish(piped, "piped").status, 0);
    EXPECT_THAT(contentOf(scratch() / "log"), testing::Not(HasSubstr("\r")));
}

TEST(Progress, IsThatOfTheOuterJob) {
    static std::vector<std::string> heard;
    db::watchProgress([](const db::ProgressReport* report) {
        heard.push_back(report != nullptr ? fmt::format("{} {}", report->task, report->share) : "end");
    });
    {
        db::Progress outer("outer");
        outer.set(1, 4);
        db::Progress("inner").set(1, 2);
        outer.set(2, 4);
    }
    db::watchProgress(nullptr);
    EXPECT_THAT(heard, ElementsAre("outer 0.25", "outer 0.5", "end"));
}

TEST(Progress, FitsOnOneLine) {
    EXPECT_EQ(bench::describeProgress({"reading a\033b", 0.256, 9, 3725}, 79), " 25 %, 1:02:05 left: reading a?b");
    EXPECT_EQ(bench::describeProgress({"reading", 1, 9, 61}, 16), "100 %, 1:01 left");
}

}  // namespace
}  // namespace beambench::test
