// What a client may ask of a server, and what a run may ask of a front end.

#include <gmock/gmock.h>

#include "bench/multicrate/front_end_settings.hpp"
#include "bench/remote/bench_server.hpp"
#include "support/cli.hpp"
#include "support/ports.hpp"

namespace beambench::test {
namespace {

class Remote : public Cli {
protected:
    void serve(const std::vector<std::string>& settings = {}) {
        server_ = std::make_unique<bench::BenchServer>(*bench_, request(std::nullopt, settings).setup, network_);
        client_ = bench::attachToBench(network_);
        ASSERT_TRUE(eventually([&] { return !client_->snapshot().watchOnly; }));
    }

    /// Why the server refuses the command. Empty if it accepts it.
    std::string refusalOf(const bench::Command& command) {
        const bool accepted = client_->send(command);
        EXPECT_EQ(accepted, client_->snapshot().refusal.empty());
        return client_->snapshot().refusal;
    }

    bench::Reply answerTo(const bench::Question& question, const bench::Setup& setup = {}) {
        const std::string topic = std::to_string(++questions_);
        if (const std::string refusal = refusalOf(bench::Ask{topic, question, setup}); !refusal.empty()) {
            return {.error = refusal};
        }
        EXPECT_TRUE(eventually([&] { return client_->snapshot().replies.contains(topic); }));
        return *client_->snapshot().replies.at(topic);
    }

    bench::RunStatus takeRemotely(const bench::RunRequest& start) {
        EXPECT_EQ(refusalOf(start), "");
        return awaitEnd(*client_).run.value_or(bench::RunStatus{});
    }

    [[nodiscard]] const bench::Settings::Network& network() const { return network_; }
    [[nodiscard]] bench::Snapshot seen() const { return client_->snapshot(); }

private:
    bench::Settings::Network network_{.address = freeAddress()};
    std::unique_ptr<bench::Bench> bench_ = bench::makeLocalBench(bench::LiveFills::On);
    std::unique_ptr<bench::BenchServer> server_;
    std::unique_ptr<bench::Bench> client_;
    int questions_ = 0;
};

TEST_F(Remote, TheAlarmCommandIsRefusedInEverySpelling) {
    serve();
    for (const char* spelling :
         {"alarms.command=true", "ALARMS.COMMAND=true", "  Alarms.Command = 'true'", R"("alarms"."command"=true)",
          R"(alarms={command="true"})", "alarms . command=true"}) {
        EXPECT_NE(refusalOf(bench::RunRequest{{.assignments = {spelling}}}), "") << spelling;
    }
    EXPECT_FALSE(seen().run);
}

TEST_F(Remote, NoCommandOrQuestionSetsAPathAnAddressOrALimit) {
    serve();
    for (const std::string key :
         {"crate.amc13", "crate.channel_map", "crate.number", "pulses.template", "supply.address",
          "supply.max_volts", "supply.volts_per_second", "pulser.address", "slow.thermometer",
          "slow.temperature_query", "aie.device", "aie.xclbin", "emulator.host", "experiment.amc13"}) {
        const bench::Setup setup{.assignments = {key + "=2"}};
        for (const bench::Command& command : std::vector<bench::Command>{
                 bench::RunRequest{setup}, bench::StartProcedure{setup, "pedestal"},
                 bench::StartEngine{.workload = "me", .assignments = setup.assignments},
                 bench::Ask{"a", bench::ListBoards{}, setup}, bench::Ask{"a", bench::SetBias{1}, setup}}) {
            EXPECT_THAT(refusalOf(command), testing::HasSubstr("cannot change " + key));
        }
    }
}

TEST_F(Remote, AnAllowedSettingTakesEffectInAnySpelling) {
    serve();
    const bench::RunStatus run = takeRemotely({.setup = {.assignments = {" CALO.Threshold = 4000"}}, .fills = 2});
    EXPECT_EQ(run.fills.written, 2);
    EXPECT_EQ(run.count("islands"), 0);
}

TEST_F(Remote, ARunUsesTheServersFilesWhateverTheClientNames) {
    serve();
    const bench::RunStatus run = takeRemotely({.setup = {.settingsFile = scratch() / "absent.toml",
                                                         .out = scratch() / "mine",
                                                         .database = scratch() / "mine.sqlite"},
                                               .fills = 1});
    EXPECT_THAT(run.files, testing::ElementsAre(firstFile()));
    EXPECT_FALSE(std::filesystem::exists(scratch() / "mine.sqlite"));
}

TEST_F(Remote, AFileThatIsNoRunOfTheBenchIsNotOpened) {
    serve();
    const std::filesystem::path recording = simulate("fills.npy", 1);
    for (const std::filesystem::path& file :
         {recording, scratch() / "runs/../run00001_00000.mid", scratch() / "runs/server.key"}) {
        for (const bench::Command& command : std::vector<bench::Command>{
                 bench::RunRequest{.replay = file}, bench::Ask{"a", bench::InspectFile{file}},
                 bench::Ask{"a", bench::BrowseFile{file}}}) {
            EXPECT_THAT(refusalOf(command), testing::HasSubstr("only the bench's own runs"));
        }
    }
}

TEST_F(Remote, ACataloguedRunInAnotherFolderIsOpened) {
    bench::RunRequest earlier = request(1);
    earlier.setup.out = scratch() / "elsewhere";
    take(earlier);
    serve();
    const bench::Table runs = answerTo(bench::ListRuns{}).table;
    const bench::Reply reply =
        answerTo(bench::BrowseFile{std::get<std::string>(runs.at(runs.rows.at(0), "file"))});
    EXPECT_EQ(reply.error, "");
    EXPECT_TRUE(reply.browsed);
}

TEST_F(Remote, ACommentThatIsNotUtf8Survives) {
    take(request(1));
    serve();
    const bench::Table runs = answerTo(bench::ListRuns{.run = 1, .comment = "caf\xE9"}).table;
    EXPECT_THAT(std::get<std::string>(runs.at(runs.rows.at(0), "comments")), testing::HasSubstr("caf\xE9"));
}

TEST_F(Remote, EveryKindOfTableReachesTheClient) {
    take(request(1));
    serve();
    for (const bench::Question& question : std::vector<bench::Question>{
             bench::ListBoards{}, bench::AccessRegisters{}, bench::ReadInstruments{}, bench::ListAlarms{},
             bench::ListProcedures{}, bench::ListRuns{}, bench::ListCalibrations{},
             bench::ChangeMask{.sensor = "x1y1", .emulated = true, .masked = true}}) {
        const bench::Reply reply = answerTo(question);
        EXPECT_EQ(reply.error, "") << question.index();
        EXPECT_FALSE(reply.table.columns.empty()) << question.index();
    }
}

TEST_F(Remote, AProceduresVerdictsReachTheClient) {
    serve(quickRamps({}));
    ASSERT_EQ(refusalOf(bench::StartProcedure{.name = "pedestal"}), "");
    ASSERT_TRUE(eventually([&] { return seen().procedure && !seen().procedureIsRunning(); }));
    EXPECT_EQ(seen().procedure->verdict, "pass");
    EXPECT_FALSE(seen().procedure->channels.rows.empty());
}

TEST_F(Remote, ALiveEnginesDisplayReachesTheClient) {
    serve();
    ASSERT_EQ(refusalOf(bench::StartEngine{.workload = "vertex"}), "");
    EXPECT_TRUE(eventually([&] {
        return std::ranges::any_of(seen().engines, [](const bench::EngineStatus& engine) {
            return engine.vertices && !engine.vertices->lines.empty();
        });
    }));
}

TEST_F(Remote, OnlyShippedProceduresStart) {
    serve();
    const auto file = scratch().write("own.toml", "include = ['pedestal']");
    EXPECT_THAT(refusalOf(bench::StartProcedure{.name = file}), testing::HasSubstr("only the shipped"));
    EXPECT_EQ(refusalOf(bench::StartProcedure{.name = "pedestal"}), "");
}

TEST_F(Remote, ASettingThatIsRefusedDoesNotKeepTheBiasUp) {
    serve();
    EXPECT_EQ(answerTo(bench::SetBias{}, {.assignments = {"supply.max_volts=200"}}).error, "");
}

TEST_F(Remote, TheAlarmCommandIsNeverSentToAClient) {
    serve({"alarms.command=true s3cret"});
    const bench::RunStatus run =
        takeRemotely({.setup = {.assignments = {"emulator.faults=bad_crc@1"}}, .fills = 3});
    ASSERT_TRUE(answerTo(bench::BrowseFile{run.files.at(0)}).browsed);
    ASSERT_FALSE(seen().alarms.empty());
    EXPECT_EQ(bench::net::encode(bench::net::Response{.snapshot = seen()}).head.find("s3cret"), std::string::npos);
}

TEST_F(Remote, ARightGuessOfTheAlarmCommandIsRefusedLikeAWrongOne) {
    serve({"alarms.command=true"});
    const std::string wrong = refusalOf(bench::RunRequest{{.assignments = {"alarms.command=false"}}});
    EXPECT_EQ(refusalOf(bench::RunRequest{{.assignments = {"alarms.command=true"}}}), wrong);
}

TEST_F(Remote, TheCommandPrintsTheReasonOfARefusal) {
    serve();
    const Outcome outcome =
        call({"remote", "start", "--address", network().address, "--set", "Supply.Address=none"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.json.dump(), testing::HasSubstr("cannot change supply.address"));
}

/// The test serves without keys, and starts the program as another user.
class TwoUsers : public Remote {
protected:
    void SetUp() override {
        if (geteuid() != 0) {
            GTEST_SKIP() << "only root can start a program as a second user";
        }
        std::filesystem::permissions(scratch() / "", std::filesystem::perms::all);
        if (finish(startAsOther({"settings"}, "out")).status != 0) {
            GTEST_SKIP() << "setpriv is missing, or a second user cannot run the program where it was built";
        }
    }

    pid_t startAsOther(const Arguments& arguments, const std::string& name) {
        return start(arguments, name,
                     fmt::format("set -- setpriv --reuid 12345 --regid 12345 --clear-groups \"$@\" && exec 3>'{}' "
                                 "&& set -- sh -c 'exec \"$@\" 2>&3' sh \"$@\"",
                                 (scratch() / (name + ".log")).string()));
    }
};

TEST_F(TwoUsers, AnotherUserWatchesButDoesNotControl) {
    serve();
    ASSERT_EQ(refusalOf(bench::RunRequest{}), "");
    const Outcome stop = finish(startAsOther({"remote", "stop", "--address", network().address}, "out"));
    EXPECT_EQ(stop.status, 1);
    EXPECT_THAT(stop.json.dump(), testing::HasSubstr("only root controls"));
    const Outcome status = finish(startAsOther({"remote", "status", "--address", network().address}, "out"));
    EXPECT_EQ(status.json["watch_only"], true);
    EXPECT_THAT(status.json["state"].dump(), testing::AnyOf("\"configuring\"", "\"running\""));
}

TEST_F(TwoUsers, AFrontEndDoesNotCallAnotherUsersRun) {
    bench::net::Listener run(network(), bench::net::Port::FrontEnds, {bench::net::kFrontEnd});
    const pid_t frontEnd = startAsOther({"front-end", "1", "--address", network().address}, "front_end");
    EXPECT_TRUE(eventually([&] {
        EXPECT_FALSE(run.receive(std::chrono::milliseconds(5)));
        return std::filesystem::exists(scratch() / "front_end.log") &&
               contentOf(scratch() / "front_end.log").find("only the runs of its own user") != std::string::npos;
    }));
    kill(frontEnd, SIGKILL);
    finish(frontEnd, "front_end");
}

TEST(FrontEndSettings, ARunDoesNotChangeWhatBelongsToTheHost) {
    const bench::Settings host = smallSettings({"alarms.command=own", "network.keys=keys"});
    const bench::Settings run = smallSettings({"alarms.command=theirs", "aie.xclbin=x", "supply.address=x",
                                               "network.keys=x", "crate.amc13=crate{crate}", "calo.threshold=7"});
    bench::Settings expected = host;
    expected.crate.amc13 = run.crate.amc13;
    expected.calo.engine.threshold = 7;
    EXPECT_EQ(listSettings(bench::net::frontEndSettings(listSettings(run), host)), listSettings(expected));
}

TEST(FrontEndSettings, WithKeysARunChoosesNoPath) {
    for (const std::string key : {"crate.channel_map", "pulses.template"}) {
        const db::SettingList run = listSettings(smallSettings({key + "=theirs"}));
        EXPECT_THROW(std::ignore = bench::net::frontEndSettings(run, smallSettings({"network.keys=keys"})),
                     InputError);
        const bench::Settings host = smallSettings({"network.keys=keys", key + "=own"});
        EXPECT_EQ(listSettings(bench::net::frontEndSettings(run, host)), listSettings(host));
    }
}

}  // namespace
}  // namespace beambench::test
