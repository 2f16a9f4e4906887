// Two commands at once on one crate and one supply, with signals at random times.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "db/inspect.hpp"
#include "support/cli.hpp"
#include "support/supply.hpp"

namespace beambench::test {
namespace {

class RandomPairs : public Cli {
protected:
    static constexpr double kVoltsPerSecond = 150;
    static constexpr double kStepVolts = 3;

    struct Command {
        Arguments arguments;
        std::optional<double> holdsVolts;  ///< if it ends with exit status 0
    };

    Command draw(std::mt19937& random, const std::string& name) {
        const std::string volts = std::to_string(10 + (random() % 58));
        const std::string runs = scratch() / "runs";
        const std::vector<Command> commands{
            {{"bias", "set", volts}, std::stod(volts)},
            {{"bias", "set", volts}, std::stod(volts)},
            {{"bias", "off"}},
            {{"bias", "off", "--force"}},
            {{"run", "--seconds", "0.5", "--out", runs}},
            {{"run", "--fills", "40", "--out", runs}},
            {{"procedure", "dead_hot", "--out", runs}},
            {{"procedure", "timing", "--out", runs}},
            {{"reg", "dump"}},
            {{"reg", "write", "control.run", "0"}},
            {{"slow", "watch", "--seconds", "0.5"}},
            {{"export", "1", "--table", "samples", "--out", scratch() / "runs" / (name + ".csv")}},
            {{"process", firstFile(), "--out", runs, "--set", "record.replay=raw_fills"}}};
        Command command = commands.at(random() % commands.size());
        command.arguments = withSettings(command.arguments, settings());
        return command;
    }

    [[nodiscard]] std::vector<std::string> settings() const {
        return {"crate.amc13=" + crate_->amc13Address(),
                "crate.link=" + crate_->linkAddress(),
                supply_.setting(),
                fmt::format("supply.volts_per_second={}", kVoltsPerSecond),
                fmt::format("supply.step_volts={}", kStepVolts),
                "slow.period_seconds=0.1",
                "record.raw_prescale=10"};
    }

    /// Returns the voltages that a `bias set` of the pair was allowed to leave on.
    std::set<double> runPair(std::mt19937& random, int number) {
        std::array<Command, 2> commands;
        std::array<pid_t, 2> processes{};
        const auto nameOf = [&](std::size_t i) { return fmt::format("pair{}_{}", number, i); };
        for (std::size_t i = 0; i < 2; ++i) {
            commands.at(i) = draw(random, nameOf(i));
            processes.at(i) = start(commands.at(i).arguments, nameOf(i));
            std::this_thread::sleep_for(std::chrono::milliseconds(random() % 200));
        }
        // A process that has ended keeps its number until it is waited for.
        for (auto signals = random() % 6; signals > 0; --signals) {
            std::this_thread::sleep_for(std::chrono::milliseconds(random() % 8 == 0 ? 1100 : random() % 250));
            const pid_t target = processes.at(random() % 2);
            kill(target, std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}.at(random() % 4));
        }
        std::set<double> held;
        for (std::size_t i = 0; i < 2; ++i) {
            const Outcome outcome = finish(processes.at(i), nameOf(i));
            EXPECT_NE(outcome.status, 2) << outcome.json;
            if (outcome.status == 0 && commands.at(i).holdsVolts) {
                held.insert(commands.at(i).holdsVolts.value_or(0));
            }
            if (outcome.json.contains("fills_triggered")) {
                EXPECT_EQ(outcome.json.value("fills_triggered", 0),
                          outcome.json.value("fills_written", 0) + outcome.json.value("fills_lost", 0));
            }
        }
        return held;
    }

    static void expectWholeRunOrAWord(const std::filesystem::path& file) {
        try {
            const db::Inspection found = db::inspect(file);
            const auto ours = std::get<db::MidasContent>(found.content).ours;
            const std::optional<db::SubrunEnd> end = ours ? ours->end : std::nullopt;
            EXPECT_TRUE(end || !found.cut.empty()) << file;
            const db::FillCounts fills = end.value_or(db::SubrunEnd{}).fills;
            EXPECT_EQ(fills.triggered, fills.written + fills.lost) << file;
        } catch (const InputError&) {
            EXPECT_LT(std::filesystem::file_size(file), 64) << file << " may be refused only if it holds nothing";
        }
    }

    void expectWholeFiles() {
        for (const auto& entry : std::filesystem::directory_iterator(scratch() / "runs")) {
            const std::filesystem::path& file = entry.path();
            const std::string kind = file.extension();
            if (!checked_.insert(file).second) {
                continue;
            }
            if (kind == ".lz4") {
                expectWholeRunOrAWord(file);
            } else if (kind == ".csv") {
                EXPECT_EQ(linesOf(file), table(firstFile(), "samples")) << file;
            } else {
                EXPECT_THAT(contentOf(file),
                            testing::AnyOf(testing::EndsWith("</html>\n"), testing::EndsWith("</testsuites>\n")))
                    << file;
            }
        }
    }

    [[nodiscard]] const WatchedSupply& supply() const { return supply_; }

private:
    std::unique_ptr<emulator::CrateEmulator> crate_ =
        bench::serveEmulator(smallSettings({"emulator.ipbus_port=0", "emulator.data_port=0"}));
    WatchedSupply supply_;
    std::set<std::filesystem::path> checked_;
};

TEST_F(RandomPairs, LeaveTheBenchConsistent) {
    const char* wanted = std::getenv("BEAMBENCH_PAIRS");  // NOLINT(concurrency-mt-unsafe)
    const int pairs = wanted != nullptr ? std::stoi(wanted) : 20;
    ASSERT_EQ(call(run({"--fills", "20"}, settings())).status, 0);
    for (int number = 0; number < pairs && !HasFailure(); ++number) {
        SCOPED_TRACE(fmt::format("pair {}", number));
        std::mt19937 random(static_cast<unsigned>(number));
        const double before = supply().volts();
        std::set<double> allowed = runPair(random, number);
        allowed.insert({0, before});
        EXPECT_THAT(allowed, testing::Contains(supply().volts()));
        EXPECT_LE(supply().largestStep(), kStepVolts * 1.001);
        EXPECT_LE(supply().fastestStep(), kVoltsPerSecond * 1.001);
        EXPECT_EQ(count("SELECT count(*) FROM runs WHERE fills_triggered != fills_written + fills_lost"), 0);
        EXPECT_TRUE(supply().volts() == 0 || count("SELECT count(*) FROM bias_holds") == 1);
        expectWholeFiles();
    }
}

}  // namespace
}  // namespace beambench::test
