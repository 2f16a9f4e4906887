// The bench as several processes, which the tests start, watch and kill.

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <set>

#include "beambench/errors.hpp"
#include "bench/instruments/emulated.hpp"
#include "bench/remote/bench_server.hpp"
#include "bench/remote/pages.hpp"
#include "support/cli.hpp"
#include "support/ports.hpp"

namespace beambench::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

class Hosts : public Cli {
protected:
    void TearDown() override {
        for (const pid_t process : running_) {
            kill(process, SIGKILL);
            waitpid(process, nullptr, 0);
        }
    }

    void set(const std::vector<std::string>& more) { settings_.insert(settings_.end(), more.begin(), more.end()); }

    pid_t launch(const Arguments& arguments, const std::string& name, const std::string& shell = "true") {
        return *running_.insert(start(withSettings(arguments, settings_), name, shell)).first;
    }

    pid_t launchRun(Arguments more = {}) {
        more.insert(more.begin(), {"run", "--serve", "--out", scratch() / "runs"});
        return launch(more, "run");
    }

    Outcome end(pid_t process, const std::string& name, int signal = 0) {
        kill(process, signal);
        running_.erase(process);
        return finish(process, name);
    }

    [[nodiscard]] std::unique_ptr<bench::Bench> attach(const std::vector<std::string>& more = {}) const {
        std::vector<std::string> all = settings_;
        all.insert(all.end(), more.begin(), more.end());
        return bench::attachToBench(smallSettings(all).network);
    }

    static bench::RunStatus runOf(const bench::Bench& bench) {
        return bench.snapshot().run.value_or(bench::RunStatus{});
    }

    static bool awaitWholeFills(const bench::Bench& bench, std::uint64_t more) {
        const auto whole = [&] {
            const db::FillCounts fills = runOf(bench).fills;
            return fills.written - fills.damaged;
        };
        return eventually([&, goal = whole() + more] { return whole() >= goal; });
    }

    static bool awaitAlarm(const bench::Bench& bench, const std::string& words) {
        return eventually([&] { return testing::Value(runOf(bench).alarms, Contains(HasSubstr(words))); });
    }

    /// Checks that the counts in a run's report add up, and that its file holds what they say.
    void expectSound(const nlohmann::json& run) {
        EXPECT_EQ(run["fills_triggered"], run["fills_written"].get<int>() + run["fills_lost"].get<int>());
        const std::string file = run["file"];
        std::set<std::string> fills;
        for (const std::string& row : table(file, "fills")) {
            fills.insert(row.substr(0, row.find(',')));
        }
        fills.erase("-1");
        EXPECT_EQ(run["fills_written"], fills.size() - 1);
        int missing = 0;
        for (const nlohmann::json& crate : run["crates"]) {
            missing += crate["missing"].get<int>();
            EXPECT_EQ(crate["joined"].get<int>() + crate["missing"].get<int>(),
                      run["crates"][0]["joined"].get<int>() + run["crates"][0]["missing"].get<int>());
            EXPECT_EQ(crate["clock_mismatches"], 0);
            if (crate["front_end"] != 0) {
                EXPECT_GE(crate["messages"], crate["joined"].get<int>() + crate["late"].get<int>());
            }
        }
        EXPECT_EQ(table(file, "missing").size() - 1, missing);
        EXPECT_EQ(call({"inspect", file}).json["truncated"], false);
    }

    /// Starts crates that outlive a run, and names them in the settings.
    nlohmann::json emulateCrates() {
        launch({"emulate", "crate", "--set", "emulator.ipbus_port=0", "--set", "emulator.data_port=0"},
               "emulated");
        nlohmann::json emulated;
        EXPECT_TRUE(eventually([&] {
            return (emulated = nlohmann::json::parse(contentOf(scratch() / "emulated"), nullptr, false))
                .is_object();
        }));
        set({"experiment.amc13=" + emulated["amc13"].dump(), "experiment.link=" + emulated["link"].dump()});
        return emulated;
    }

private:
    std::vector<std::string> settings_{"network.address=" + freeAddress(), "trigger.rate_hz=100"};
    std::set<pid_t> running_;
};

TEST_F(Hosts, TwentyFourCratesOverThreeFrontEndsGiveTheEventsOfOneProcess) {
    set({"experiment.crates=24", "experiment.timeout_seconds=100", "network.silence_seconds=60",
         "calo.histogram_flush=16"});
    const Outcome alone = end(launchRun({"--fills", "24"}), "run");
    ASSERT_EQ(alone.status, 0);
    ASSERT_EQ(call({"keys", "--out", scratch() / "keys"}).status, 0);
    set({"experiment.front_ends=1-8,9-16,17-24", "network.keys=" + (scratch() / "keys").string()});
    std::map<std::string, pid_t> frontEnds;
    for (const char* number : {"1", "2", "3"}) {
        frontEnds[number] = launch({"front-end", number, "--runs", "1"}, number);
    }
    const Outcome spread = end(launchRun({"--fills", "24"}), "run");
    ASSERT_EQ(spread.status, 0) << spread.json;
    expectSound(spread.json);
    for (const char* name : {"islands", "qsum", "pulses", "pedestals", "pileup"}) {
        EXPECT_TRUE(table(spread.json["file"], name) == table(alone.json["file"], name)) << name;
    }
    EXPECT_TRUE(table(spread.json["file"], "histogram") == table(alone.json["file"], "histogram"));
    int unaccounted = 0;
    for (const auto& [number, process] : frontEnds) {
        const Outcome frontEnd = end(process, number);
        EXPECT_EQ(frontEnd.status, 0);
        unaccounted += frontEnd.json["fragments"].get<int>();
    }
    for (const nlohmann::json& crate : spread.json["crates"]) {
        unaccounted -= crate["messages"].get<int>();
    }
    EXPECT_EQ(unaccounted, 0);
}

TEST_F(Hosts, AFrontEndRejoinsAfterItWasKilledOrStopped) {
    set({"experiment.crates=3", "experiment.front_ends=2-3", "network.silence_seconds=2",
         "experiment.timeout_seconds=1"});
    const pid_t run = launchRun();
    const auto bench = attach();
    pid_t frontEnd = launch({"front-end", "1"}, "1");
    for (const auto& [signal, words] : {std::pair{SIGKILL, "front_end_lost: crate 2, 3: front end 1 is silent"},
                                        {SIGINT, "front_end_lost: crate 2, 3: front end 1 was stopped"}}) {
        ASSERT_TRUE(awaitWholeFills(*bench, 20));
        end(frontEnd, "1", signal);
        ASSERT_TRUE(awaitAlarm(*bench, words));
        ASSERT_TRUE(eventually(
            [&, before = runOf(*bench).fillsIncomplete] { return runOf(*bench).fillsIncomplete > before; }));
        frontEnd = launch({"front-end", "1"}, "1");
    }
    ASSERT_TRUE(awaitWholeFills(*bench, 20));
    const auto [status, json] = end(run, "run", SIGINT);
    EXPECT_EQ(status, 1);
    EXPECT_EQ(json["fills_lost"], 0);
    EXPECT_GE(json["crates"][2]["rejoins"], 2) << "a very busy machine may add one";
    expectSound(json);
}

TEST_F(Hosts, ACrateRejoinsAfterLosingPower) {
    set({"experiment.crates=2", "experiment.front_ends=2", "experiment.timeout_seconds=1",
         "crate.ipbus_attempts=8"});
    bench::LabWire crate(
        {bench::plugInto(ip::Endpoint::parse(emulateCrates()["amc13"][1].get<std::string>(), 0))});
    launch({"front-end", "1"}, "1");
    const pid_t run = launchRun();
    const auto bench = attach();
    ASSERT_TRUE(awaitWholeFills(*bench, 20));
    ASSERT_TRUE(crate.send("power 0"));
    ASSERT_TRUE(awaitAlarm(*bench, "crate_lost: crate 2"));
    ASSERT_TRUE(eventually([&] { return runOf(*bench).fillsIncomplete > 0; }));
    ASSERT_TRUE(crate.send("power 1"));
    ASSERT_TRUE(awaitWholeFills(*bench, 20));
    const Outcome outcome = end(run, "run", SIGINT);
    EXPECT_EQ(outcome.json["crates"][1]["rejoins"], 1);
    expectSound(outcome.json);
}

TEST_F(Hosts, AKilledRunsFileHoldsEveryFillThatWasCounted) {
    set({"experiment.crates=2"});
    const pid_t run = launchRun();
    const auto bench = attach();
    ASSERT_TRUE(awaitWholeFills(*bench, 30));
    const std::uint64_t written = runOf(*bench).fills.written;
    end(run, "run", SIGKILL);
    EXPECT_GE(storedFills(firstFile()).size(), written);
    EXPECT_EQ(call({"inspect", firstFile()}).json["truncated"], true);
}

TEST_F(Hosts, AClientHasAnAlarmOnceItsServerIsKilled) {
    const pid_t server = launch({"serve", "--out", scratch() / "runs"}, "serve");
    const auto bench = attach();
    ASSERT_TRUE(eventually([&] { return bench->snapshot().alarms.empty(); }));
    end(server, "serve", SIGKILL);
    EXPECT_TRUE(eventually(
        [&] { return std::ranges::count(bench->snapshot().alarms, "detached", &bench::Alarm::name) == 1; }));
}

TEST_F(Hosts, TheFrontEndOfAKilledRunJoinsTheNext) {
    set({"experiment.crates=2", "experiment.front_ends=1-2", "network.silence_seconds=100",
         "experiment.timeout_seconds=100"});
    emulateCrates();
    const pid_t frontEnd = launch({"front-end", "1", "--runs", "2"}, "1");
    const pid_t first = launchRun();
    const auto bench = attach();
    ASSERT_TRUE(awaitWholeFills(*bench, 30));
    end(first, "run", SIGKILL);

    const Outcome second = end(launchRun({"--fills", "20"}), "run");
    EXPECT_EQ(second.status, 0) << second.json;
    EXPECT_EQ(second.json["fills_written"], 20);
    expectSound(second.json);
    const auto [status, counters] = end(frontEnd, "1");
    EXPECT_EQ(status, 1);
    EXPECT_THAT(counters["alarms"].dump(), HasSubstr("builder_lost"));
    EXPECT_EQ(counters["fragments"], counters["confirmed"].get<int>() + counters["unconfirmed"].get<int>());
}

TEST_F(Hosts, AStalledDiskLosesNoFill) {
    set({"experiment.crates=2", "experiment.front_ends=2", "experiment.queue_mb=1",
         "experiment.timeout_seconds=100", "network.silence_seconds=100", "record.subrun_mb=0.5",
         "alarms.disk_stall_seconds=1", "trigger.rate_hz=300", "crate.buffer_fills=8"});
    const pid_t run = launchRun();
    const auto bench = attach();
    ASSERT_TRUE(eventually([&] { return bench->snapshot().state == bench::State::Configuring; }));
    launch({"front-end", "1"}, "1");
    ASSERT_TRUE(awaitWholeFills(*bench, 1));
    // A later subrun is a pipe, which takes nothing until the test reads it.
    const auto subrun = [&](std::size_t n) {
        return scratch() / ("runs/run00001_" + std::to_string(100000 + n).substr(1) + ".mid.lz4");
    };
    std::size_t number = 1;
    while (mkfifo(subrun(number).c_str(), 0600) != 0) {
        ++number;
    }
    ASSERT_TRUE(awaitAlarm(*bench, "disk_stall"));
    ASSERT_TRUE(eventually(
        [&, before = runOf(*bench).source.throttled] { return runOf(*bench).source.throttled > before; }));
    const std::string content = contentOf(subrun(number));
    fs::remove(subrun(number));
    std::ofstream(subrun(number), std::ios::binary) << content;
    ASSERT_TRUE(awaitWholeFills(*bench, 20));
    const auto [status, json] = end(run, "run", SIGINT);
    EXPECT_EQ(status, 0) << json;
    expectSound(json);
}

TEST_F(Hosts, AWindowThatLeavesDoesNotEndTheRun) {
    const pid_t run = launchRun();
    if (const fs::path window = fs::path(BEAMBENCH_PROGRAM).replace_filename("beambench-gui");
        fs::exists(window)) {
        const std::string attached = "export XDG_CONFIG_HOME='" + (scratch() / "config").string() +
                                     "' QT_QPA_PLATFORM=offscreen; exec '" + window.string() + "' --attach \"$1\"";
        const std::string address = attach()->snapshot().attachedTo;
        const pid_t process = launch({}, "window", "set -- " + address + "; " + attached);
        ASSERT_TRUE(awaitWholeFills(*attach(), 150));
        EXPECT_EQ(end(process, "window", SIGKILL).status, -1) << "it had ended by itself";
    }
    ASSERT_TRUE(awaitWholeFills(*attach(), 20));
    const auto bench = attach();
    ASSERT_TRUE(awaitWholeFills(*bench, 20));
    ASSERT_TRUE(bench->send(bench::PickChannel{3}));
    ASSERT_TRUE(eventually([&] {
        const auto live = bench->snapshot().live;
        return live && live->picked.channel == 3 && live->picked.samples.size() == 12000;
    }));
    EXPECT_TRUE(bench->send(bench::StopRun{}));
    EXPECT_EQ(end(run, "run").status, 0);
}

TEST_F(Hosts, AWindowThatComesLaterGetsTheAnswersToItsOwnQuestions) {
    launch({"serve", "--out", scratch() / ""}, "serve");
    for (const char* name : {"run00001_00000.mid", "run00002_00000.mid"}) {
        const auto bench = attach();
        ASSERT_TRUE(
            eventually([&] { return bench->send(bench::Ask{"file", bench::InspectFile{scratch() / name}}); }));
        ASSERT_TRUE(eventually([&] { return bench->snapshot().replies.contains("file"); }));
        EXPECT_EQ(bench->snapshot().replies.at("file")->number, 1);
        EXPECT_THAT(bench->snapshot().replies.at("file")->error, HasSubstr(name));
    }
}

/// A server with keys.
class HostsWithKeys : public Hosts {
protected:
    void SetUp() override { ASSERT_EQ(call({"keys", "--out", scratch() / "keys"}).status, 0); }

    void serve() {
        set({"network.keys=" + (scratch() / "keys").string()});
        launch({"serve", "--out", scratch() / "runs"}, "serve");
    }

    /// A client that has the role's key under the name control.key, so that only the server can tell its role.
    std::unique_ptr<bench::Bench> holding(const std::string& role) {
        fs::create_directory(scratch() / role);
        fs::copy_file(scratch() / ("keys/" + role + ".key"), scratch() / (role + "/control.key"));
        return attach({"network.keys=" + (scratch() / role).string()});
    }
};

TEST_F(HostsWithKeys, KeysAreNeverReplaced) {
    EXPECT_EQ(call({"keys", "--out", scratch() / "keys"}).status, 2);
}

TEST_F(HostsWithKeys, OnlyItsOwnerCanReadAKey) {
    EXPECT_EQ(fs::status(scratch() / "keys/server.key").permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(HostsWithKeys, AClientWithoutTheRightKeySeesNothing) {
    ASSERT_EQ(call({"keys", "--out", scratch() / "other"}).status, 0);
    serve();
    const std::array strangers{attach({"network.keys="}),
                               attach({"network.keys=" + (scratch() / "other").string()}), holding("front_end")};
    const auto shifter = holding("control");
    ASSERT_TRUE(eventually([&] { return shifter->send(bench::RunRequest{}); }));
    ASSERT_TRUE(awaitWholeFills(*shifter, 100));
    for (const auto& stranger : strangers) {
        EXPECT_FALSE(stranger->snapshot().run);
        EXPECT_FALSE(stranger->send(bench::StopRun{}));
    }
    EXPECT_EQ(shifter->snapshot().state, bench::State::Running);
}

TEST_F(HostsWithKeys, TheWatchKeyGivesNoControl) {
    serve();
    const auto watcher = holding("watch");
    ASSERT_TRUE(eventually([&] { return watcher->send(bench::Ask{"a", bench::ListRuns{}}); }));
    EXPECT_TRUE(watcher->snapshot().watchOnly);
    for (const bench::Command& command :
         std::vector<bench::Command>{bench::RunRequest{}, bench::StopRun{}, bench::Ask{"a", bench::SetBias{5}}}) {
        EXPECT_FALSE(watcher->send(command));
        EXPECT_THAT(watcher->snapshot().refusal, HasSubstr("may only watch"));
    }
}

TEST_F(HostsWithKeys, TheControlKeyControlsARun) {
    serve();
    const auto watcher = holding("watch");
    const auto shifter = holding("control");
    const bench::RunRequest start{{.assignments = {"emulator.faults=bad_crc@1"}}};
    ASSERT_TRUE(eventually([&] { return shifter->send(start); }));
    ASSERT_TRUE(awaitAlarm(*watcher, "damaged_data"));
    EXPECT_EQ(end(launch({"remote", "stop"}, "remote"), "remote").status, 0);
    EXPECT_TRUE(eventually([&] { return watcher->snapshot().state == bench::State::Idle; }));
}

TEST_F(Hosts, AnAddressThatIsNotLoopbackNeedsKeys) {
    const auto [status, json] = call({"serve", "--address", "0.0.0.0:5570"});
    EXPECT_EQ(status, 2);
    EXPECT_THAT(json.dump(), HasSubstr("needs keys"));
}

TEST_F(Hosts, TheWebServerShowsARunOfSeveralCrates) {
    const std::string address = freeAddress();
    set({"experiment.crates=2"});
    launchRun({"--http", address});
    ASSERT_TRUE(awaitWholeFills(*attach(), 30));
    const auto fetch = [&](const std::string& line) {
        ip::TcpStream stream(ip::Endpoint::parse(address, 0), std::chrono::seconds(10));
        stream.write(std::as_bytes(std::span<const char>(line + " HTTP/1.0\r\n\r\n")));
        std::string page;
        std::array<char, 4096> piece{};
        while (const std::size_t got =
                   stream.read(std::as_writable_bytes(std::span(piece)), std::chrono::seconds(100)).value_or(0)) {
            page.append(piece.data(), got);
        }
        return page;
    };
    EXPECT_THAT(fetch("GET /metrics"),
                testing::AllOf(HasSubstr("beambench_state{state=\"running\"} 1"),
                               HasSubstr("beambench_crate_up{crate=\"2\"} 1"),
                               testing::ContainsRegex("\nbeambench_fills_written_total [1-9]")));
    EXPECT_THAT(fetch("GET /"),
                testing::AllOf(HasSubstr("beambench: running"), HasSubstr("Q-sum of fill"), HasSubstr("<svg")));
}

TEST(StatusPage, MarkupInAnAlarmIsShownAsText) {
    EXPECT_THAT(bench::statusPage({.alarms = {{.message = "<script>"}}}), Not(HasSubstr("<script>")));
}

TEST_F(Hosts, EachCrateOfAStoredRunKeepsItsOwnConstants) {
    const std::string file =
        call(run({"--crates", "2", "--fills", "40"}, {"experiment.timeout_seconds=100", "record.raw_prescale=1"}))
            .json["file"];
    const std::string again =
        call(withSettings({"process", file, "--out", scratch() / "runs"}, {"crate.number=2"})).json["file"];
    EXPECT_EQ(db::RunReader(again).header().value_or(db::RunHeader{}).constants.channels.at(0).sensor,
              "calo2:x1y1");
    const auto refitted = [&](const char* crate) {
        call({"export", file, "--table", "pulses", "--out", scratch() / "p.csv", "--force", "--set",
              "calib.use=latest"});
        std::vector<std::string> rows = linesOf(scratch() / "p.csv");
        std::erase_if(rows, [&](const std::string& row) { return row.substr(row.find(','), 3) != crate; });
        EXPECT_GT(rows.size(), 100);
        return rows;
    };
    const std::vector<std::string> first = refitted(",1,");
    const std::vector<std::string> second = refitted(",2,");
    EXPECT_EQ(call({"template", "learn", file, "--out", scratch() / "t", "--set", "crate.number=3"}).status, 2);
    ASSERT_EQ(call({"template", "learn", file, "--out", scratch() / "t", "--set", "crate.number=2"}).json["set"],
              1);
    EXPECT_TRUE(refitted(",1,") == first);
    EXPECT_FALSE(refitted(",2,") == second);
    ASSERT_EQ(call({"template", "learn", file, "--out", scratch() / "t"}).status, 0);
    EXPECT_FALSE(refitted(",1,") == first);
}

TEST_F(Hosts, TheStoredSampleOfABuiltRunOpens) {
    const fs::path folder = inSource("tests/samples/v3");
    for (const char* name : {"missing", "islands"}) {
        EXPECT_EQ(table(folder / "run00002_00000.mid.lz4", name), linesOf(folder / (name + std::string(".csv"))));
    }
}

TEST_F(Hosts, TheStoredSampleOfAKeyOpens) {
    EXPECT_EQ(bench::net::readKey(inSource("tests/samples/v3"), bench::net::kWatch).others.at("server"),
              std::string(40, '1'));
}

TEST_F(Hosts, AKeyOfALaterFormatIsRefused) {
    scratch().write("watch.key", "beambench_key 2\n");
    EXPECT_THROW(static_cast<void>(bench::net::readKey(scratch() / "", bench::net::kWatch)), InputError);
}

class Batch : public Cli {
protected:
    void SetUp() override { SKIP_WITHOUT(fs::path(BEAMBENCH_PROGRAM).replace_filename("libbeambench_mpi.so")); }

    /// Open MPI leaks at exit, from plug-ins that are unloaded by then, and so cannot be suppressed by name.
    Outcome onThreeRanks(const Arguments& arguments) {
        return finish(start(arguments, "out",
                            "export LSAN_OPTIONS=detect_leaks=0; "
                            "set -- mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n 3 \"$@\""));
    }
};

TEST_F(Batch, ThreeRanksGiveTheMatrixElementsOfOneProcess) {
    ASSERT_EQ(call({"phase-space", "--events", "40001", "--out", scratch() / "p.csv"}).status, 0);
    Outcome one = call({"me", scratch() / "p.csv", "--precision", "f32", "--out", scratch() / "one.csv"});
    Outcome three =
        onThreeRanks({"me", scratch() / "p.csv", "--precision", "f32", "--out", scratch() / "three.csv"});
    ASSERT_EQ(three.status, 0);
    EXPECT_THAT(three.json["device"].dump(), HasSubstr("2 more ranks"));
    EXPECT_EQ(three.json["redone"], one.json["redone"]);
    EXPECT_TRUE(contentOf(scratch() / "three.csv") == contentOf(scratch() / "one.csv"));
    EXPECT_EQ(onThreeRanks({"me", scratch() / "absent.csv", "--out", scratch() / "none.csv"}).status, 2);
}

TEST_F(Batch, ThreeRanksGiveTheRunsOfOneProcessDespiteABadFile) {
    Arguments arguments{"process", "--out", scratch() / "runs"};
    for (const char* seed : {"1", "2", "3", "4"}) {
        arguments.push_back(simulate(seed + std::string(".amc13"), 2, {std::string("beam.seed=") + seed}));
    }
    arguments.insert(arguments.begin() + 4, scratch().write("bad.dat", "no recording"));
    const Outcome one = call(withSettings(arguments));
    const Outcome three = onThreeRanks(withSettings(arguments));
    EXPECT_EQ(one.status, 2);
    ASSERT_EQ(three.status, 2);
    EXPECT_EQ(three.json["fills_written"], 8);
    EXPECT_THAT(three.json["runs"][1]["error"].dump(), HasSubstr("bad.dat"));
    for (const std::size_t i : {0U, 2U, 3U, 4U}) {
        EXPECT_EQ(three.json["runs"][i]["run"], 6 + i);
        EXPECT_EQ(table(three.json["runs"][i]["file"], "pulses"), table(one.json["runs"][i]["file"], "pulses"));
    }
}

}  // namespace
}  // namespace beambench::test
