// Commissioning finds what the emulator hides, and ends safely however it ends.

#include <gmock/gmock.h>

#include <csignal>

#include "bench/analysis/stored_run.hpp"
#include "bench/procedures/runner.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/moments.hpp"
#include "db/sqlite/slow_log.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using bench::Answer;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Scripted final : public bench::Operator {
public:
    explicit Scripted(std::map<std::size_t, Answer> answers = {}) : answers_(std::move(answers)) {}

    Answer ask(const std::string& request) override {
        asked_.push_back(request);
        return answers_[asked_.size() - 1];
    }
    bool wantsToAbort() override { return false; }
    std::string signOff(std::string_view /*verdict*/) override { return "<Ada>"; }
    [[nodiscard]] const std::vector<std::string>& asked() const { return asked_; }

private:
    std::map<std::size_t, Answer> answers_;
    std::vector<std::string> asked_;
};

class Procedures : public Cli {
protected:
    bench::ProcedureRequest prompting(const std::string& name, const std::vector<std::string>& more = {}) {
        const bench::Settings settings = smallSettings(quickRamps(more));
        return {.settings = settings,
                .procedure = bench::loadProcedure(name, settings),
                .database = scratch() / "bench.sqlite",
                .out = scratch() / "reports",
                .channels = {0, 1, 2},
                .askOnEmulator = true};
    }

    static std::map<std::size_t, std::string> causesIn(const Outcome& outcome) {
        std::map<std::size_t, std::string> causes;
        for (const auto& failure : outcome.json.at("failures")) {
            causes[failure.at("channel")] = failure.at("cause");
        }
        return causes;
    }

    static bench::ProcedureOutcome perform(const bench::ProcedureRequest& request, bench::Operator& person) {
        bench::AlarmBoard board;
        return bench::runProcedure(request, person, board);
    }

    void holdBias() { ASSERT_EQ(call(withSettings({"bias", "set", "50"}, quickRamps({}))).status, 0); }

    /// A procedure that switches the bias on, and then has one prompt.
    std::string biasThenPrompt() {
        return scratch().write("two.toml", "include = ['gain_bias']\n[[step]]\nname = 'wait'\nprompt = 'Look'\n");
    }

    /// A procedure whose first step fails and stops it.
    std::string stoppingEarly() {
        return scratch().write("strict.toml", R"([[step]]
name = "strict"
measure = "baseline"
limits = [{ quantity = "noise", max = 1, cause = "loud" }]
retries = 2
stop_on_fail = true
[[step]]
name = "never"
measure = "baseline"
)");
    }

    bool biasIsOn() { return call({"bias", "status"}).json.at("on"); }

    /// The rms spread of the positrons' measured energy over their true energy in a new run, in percent.
    double energyWidth(const std::vector<std::string>& settings) {
        const emulator::CrateDetector detector = bench::makeDetector(smallSettings(settings));
        bench::Moments ratios;
        bench::StoredRun(take(request(40, settings)).files.at(0))
            .forEachFill([&](std::int64_t fill, const db::BankReader& banks) {
                emulator::Shot shot;
                detector.shoot(emulator::ShotKind::Fill, static_cast<std::uint64_t>(fill), {12000}, shot);
                for (const calo::Positron& found :
                     banks.reconstruction().value_or(db::Reconstruction{}).positrons) {
                    const auto isNear = [&](const emulator::Positron& p) {
                        return std::abs(p.timeNs - (1.25 * found.time)) < 10;
                    };
                    const auto truth = std::ranges::find_if(shot.positrons, isNear);
                    if (std::ranges::count_if(shot.positrons, isNear) == 1 && found.mev > 1000 &&
                        std::abs(truth->x - 0.5) < 0.38 && std::abs(truth->y - 0.5) < 0.2) {
                        ratios.add(100 * found.mev / truth->energyMev);
                    }
                }
                return true;
            });
        EXPECT_GT(ratios.count(), 80);
        return ratios.width();
    }
};

TEST_F(Procedures, AllCalibratesAHealthyCrate) {
    const std::vector<std::string> crate{"crate.channels=27", "emulator.seed=8"};
    const double before = energyWidth(crate);
    const Outcome outcome = call(procedure({"all", "--sign-off", "Ada"}, crate));
    ASSERT_EQ(outcome.json.at("verdict"), "pass") << outcome.json;
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(contentOf(outcome.json.at("report")),
                testing::AllOf(HasSubstr("Ada"), HasSubstr("Noise spectra"), testing::Not(HasSubstr("src="))));
    EXPECT_THAT(contentOf(outcome.json.at("junit")), HasSubstr(R"(tests="324" failures="0")"));
    EXPECT_FALSE(biasIsOn());

    const auto study = call(withSettings({"study", "calibration"}, crate)).json;
    for (const auto& [name, figure, limit] : {std::tuple{"pedestal_counts", "worst", 0.1},
                                              {"gain_percent", "rms", 1},
                                              {"delay_ps", "worst", 50},
                                              {"breakdown_volts", "worst", 0.05}}) {
        EXPECT_EQ(study.at(name).at("channels"), 27);
        EXPECT_LT(study.at(name).at(figure).get<double>(), limit) << name;
    }
    EXPECT_LT(energyWidth(crate), 0.85 * before);
    const auto trimmed = storedFills(take(request(1, crate)).files.at(0)).at(0).channels;
    EXPECT_THAT(trimmed,
                testing::Each(testing::Field(&db::StoredChannel::pedestal, testing::DoubleNear(-1660, 1.5))));
}

TEST_F(Procedures, AllNamesExactlyThePlantedDefects) {
    for (const auto& [seed, polarity] : {std::pair{1, "calo.polarity=positive"}, {2, "calo.polarity=negative"}}) {
        const std::vector<std::string> crate{"crate.channels=9", "emulator.defect_seed=" + std::to_string(seed),
                                             polarity, "calib.tag=" + std::to_string(seed)};
        std::map<std::size_t, std::string> planted;
        for (const emulator::Defect& defect :
             bench::defectsOf(smallSettings(crate).emulator, smallSettings(crate).crate)) {
            planted[defect.channel] = defect.text().substr(0, defect.text().find(':'));
            planted[defect.kind == emulator::Defect::Kind::Swapped ? defect.argument : defect.channel] =
                planted[defect.channel];
        }
        const Outcome outcome = call(procedure({"all"}, crate));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_EQ(outcome.json.at("verdict"), "fail");
        EXPECT_EQ(causesIn(outcome), planted);
        EXPECT_EQ(outcome.json.at("failed_channels").size(), 6);
    }
}

TEST_F(Procedures, FindTheOtherDefects) {
    EXPECT_EQ(causesIn(call(procedure({"all"}, {"emulator.defects=hot:1,crosstalk:3,nonlinear:6"}))),
              (std::map<std::size_t, std::string>{{1, "hot"}, {3, "crosstalk"}, {6, "nonlinear"}}));
}

TEST_F(Procedures, FindEveryStuckBit) {
    std::string defects = "emulator.defects=stuck_bit:0:0";
    for (int bit = 1; bit < 12; ++bit) {
        defects.append(",stuck_bit:").append(std::to_string(bit)).append(":").append(std::to_string(bit));
    }
    const auto failures = call(procedure({"stuck_bits"}, {"crate.channels=15", defects})).json.at("failures");
    ASSERT_EQ(failures.size(), 12);
    for (std::size_t bit = 0; bit < 12; ++bit) {
        EXPECT_THAT(failures[bit].at("detail").get<std::string>(),
                    testing::EndsWith("; bit " + std::to_string(bit) + " is always 1"));
    }
}

TEST_F(Procedures, AMissingBoardFailsOnlyItsOwnChannels) {
    const auto crate =
        bench::serveEmulator(smallSettings({"crate.channels=5", "emulator.ipbus_port=0", "emulator.data_port=0"}));
    EXPECT_EQ(causesIn(call(procedure(
                  {"link"}, {"crate.amc13=" + crate->amc13Address(), "crate.link=" + crate->linkAddress()}))),
              (std::map<std::size_t, std::string>{{5, "no_board"}, {6, "no_board"}}));
}

TEST_F(Procedures, WhatWasNotTestedIsIncomplete) {
    const Outcome dark = call(procedure({"dead_hot"}, {"procedure.laser=off"}));
    EXPECT_EQ(dark.json.at("verdict"), "incomplete");
    EXPECT_EQ(dark.status, 1);
}

TEST_F(Procedures, ASkippedChannelCanBeDoneLater) {
    EXPECT_THAT(call(procedure({"timing", "--skip", "4"})).json.at("untested_channels"), ElementsAre(4));
    EXPECT_EQ(call(procedure({"timing", "--channels", "4"})).json.at("verdict"), "pass");
    EXPECT_EQ(count("SELECT count(*) FROM calibrations WHERE set_id = 2"), 1);
    EXPECT_LT(call(withSettings({"study", "calibration"})).json.at("delay_ps").at("worst"), 10);
}

TEST_F(Procedures, TheOperatorIsAskedOnceForEachChannelsCable) {
    const auto file = scratch().write(
        "cables.toml", "include = ['channel_map', 'crosstalk']\n[[teardown]]\nprompt = 'Close the box'\n");
    Scripted person({{1, Answer::Skip}});
    const bench::ProcedureOutcome outcome = perform(prompting(file), person);
    EXPECT_THAT(person.asked(),
                ElementsAre(HasSubstr("calo1:x1y1"), HasSubstr("calo1:x2y1"), HasSubstr("calo1:x3y1"),
                            HasSubstr("Take the pulser off"), "Close the box"));
    EXPECT_EQ(outcome.verdict, "incomplete");
    EXPECT_EQ(outcome.channels.at(1).verdict, db::Verdict::NotTested);
    EXPECT_EQ(outcome.channels.at(2).verdict, db::Verdict::Pass);
}

TEST_F(Procedures, TheOperatorSignsTheResultOff) {
    Scripted person;
    EXPECT_THAT(contentOf(perform(prompting("link"), person).report), HasSubstr("&#60;Ada&#62;"));
    EXPECT_EQ(count("SELECT count(*) FROM procedures WHERE signed_off_by = '<Ada>'"), 1);
}

TEST_F(Procedures, WithoutASupplyTheOperatorIsAskedForTheBiasOnce) {
    const auto file = scratch().write("hand.toml", "include = ['channel_map', 'dead_hot', 'timing']\n");
    Scripted person;
    const bench::ProcedureOutcome outcome = perform(prompting(file, {"supply.address=none"}), person);
    ASSERT_EQ(person.asked().size(), 5);
    EXPECT_THAT(person.asked().front(), HasSubstr("with the bias off"));
    EXPECT_THAT(person.asked().back(), HasSubstr("Ramp the bias to 67"));
    EXPECT_EQ(outcome.verdict, "pass");
    EXPECT_THAT(outcome.warnings, testing::Contains(HasSubstr("still at 67")));
}

TEST_F(Procedures, ADeclinedBiasIsAskedForOnceInEachStep) {
    const auto file = scratch().write("hand.toml", "include = ['dead_hot', 'timing']\n");
    Scripted unwilling({{0, Answer::Skip}, {1, Answer::Skip}, {2, Answer::Skip}});
    EXPECT_EQ(perform(prompting(file, {"supply.address=none"}), unwilling).verdict, "incomplete");
    EXPECT_EQ(unwilling.asked().size(), 3);
}

TEST_F(Procedures, ABiasThatWasDeclinedCanBeSetForALaterStep) {
    const auto file = scratch().write("twice.toml", R"(step = [{ name = "a", measure = "baseline", bias = true },
    { name = "b", measure = "baseline", bias = true }])");
    Scripted late({{0, Answer::Skip}});
    EXPECT_EQ(perform(prompting(file, {"supply.address=none"}), late).record.results.at("b").at(0).verdict,
              db::Verdict::Pass);
}

TEST_F(Procedures, AnAbortAtTheCablePromptWarnsOfABiasSetByHand) {
    const auto file = scratch().write("hand.toml", R"(step = [{ name = "on", bias = true },
    { name = "cable", measure = "pulser" }])");
    Scripted leaving({{1, Answer::Abort}});
    EXPECT_THAT(perform(prompting(file, {"supply.address=none"}), leaving).warnings,
                testing::Contains(HasSubstr("still at 67")));
}

TEST_F(Procedures, ABiasThatTheTeardownHadSwitchedOffByHandGivesNoWarning) {
    const auto file = scratch().write("hand.toml", R"(step = [{ name = "a", measure = "baseline", bias = true }]
teardown = [{ bias = false }])");
    Scripted person;
    EXPECT_THAT(perform(prompting(file, {"supply.address=none"}), person).warnings, testing::IsEmpty());
    EXPECT_THAT(person.asked(), ElementsAre(HasSubstr("Ramp the bias to"), HasSubstr("Ramp the bias down")));
}

TEST_F(Procedures, AUsersOwnSweepRunsAsWritten) {
    const auto file = scratch().write("own.toml", R"([[step]]
name = "dac"
measure = "baseline"
sweep = { procedure.offset_dac = [20000, 40000, 30000], crate.samples = [4096, 8192] }
fit = { x = "procedure.offset_dac", y = "pedestal" }
limits = [{ quantity = "slope", min = -0.055, max = -0.05 }]
[[step]]
name = "after"
measure = "baseline"
)");
    Scripted person;
    const auto results = perform(prompting(file), person).record.results;
    EXPECT_EQ(results.at("dac").at(0).rows.size(), 6 + 2);
    EXPECT_EQ(results.at("dac").at(0).verdict, db::Verdict::Pass);
    EXPECT_NEAR(results.at("after").at(0).rows.at(0).values.at("pedestal"), -1725, 50)
        << "the offsets are restored";
}

TEST_F(Procedures, NoStepFollowsAFailureWithStopOnFail) {
    Scripted person;
    const bench::ProcedureOutcome outcome = perform(prompting(stoppingEarly()), person);
    EXPECT_THAT(outcome.channels.at(0).causes, ElementsAre("loud"));
    EXPECT_FALSE(outcome.record.results.contains("never"));
}

TEST_F(Procedures, ResumingDoesNotPassAFailureWithStopOnFail) {
    Scripted person;
    bench::ProcedureRequest again = prompting(stoppingEarly());
    perform(again, person);
    // This is what a crash during the teardown leaves.
    db::Database(again.database)
        .connection()
        .executeScript("UPDATE procedures SET reached_end = 0, signed_off_by = NULL");
    again.resume = true;
    const bench::ProcedureOutcome outcome = perform(again, person);
    EXPECT_TRUE(outcome.resumed);
    EXPECT_FALSE(outcome.record.results.contains("never"));
}

TEST_F(Procedures, AHeldBiasComesBackAtTheEnd) {
    holdBias();
    Scripted patient;
    EXPECT_EQ(perform(prompting(biasThenPrompt()), patient).verdict, "pass");
    EXPECT_EQ(call({"bias", "status"}).json.at("volts"), 50);
}

TEST_F(Procedures, AHeldBiasDoesNotComeBackAfterAnAbort) {
    holdBias();
    Scripted leaving({{0, Answer::Abort}});
    const bench::ProcedureOutcome aborted = perform(prompting(biasThenPrompt()), leaving);
    EXPECT_EQ(aborted.verdict, "incomplete");
    EXPECT_EQ(aborted.signedOffBy, "");
    EXPECT_FALSE(biasIsOn());
}

TEST_F(Procedures, AHeldBiasDoesNotComeBackAfterATrip) {
    holdBias();
    Scripted patient;
    EXPECT_THAT(perform(prompting(biasThenPrompt(), {"emulator.short_volts=66.7"}), patient).error,
                HasSubstr("tripped"));
    EXPECT_FALSE(biasIsOn());
}

TEST_F(Procedures, ADefaultBiasBeyondTheLimitIsRefusedBeforeTheFirstStep) {
    Scripted person;
    EXPECT_THAT([&] { perform(prompting("dead_hot", {"supply.max_volts=40"}), person); },
                ThrowsMessage<InputError>(HasSubstr("a bias of 67.5 V")));
    EXPECT_EQ(count("SELECT count(*) FROM procedures"), 0);
}

TEST_F(Procedures, ARequestWithNoChannelOfTheDigitizerIsRefused) {
    Scripted person;
    bench::ProcedureRequest beyond = prompting("link");
    beyond.channels = {99};
    EXPECT_THAT([&] { perform(beyond, person); }, ThrowsMessage<InputError>(HasSubstr("no channel to test")));
}

TEST_F(Procedures, AKilledOneIsResumedSafely) {
    const pid_t process = start(procedure({"all"}), "killed");
    ASSERT_TRUE(eventually([&] { return count("SELECT count(*) FROM procedure_steps") >= 8; }));
    kill(process, SIGKILL);
    finish(process, "killed");
    EXPECT_EQ(count("SELECT count(*) FROM calibration_sets"), 0);
    EXPECT_EQ(count("SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'"), 0);
    EXPECT_THAT(call({"bias", "status"}).json.at("warning").get<std::string>(), HasSubstr("crashed"));
    EXPECT_THAT(call(run({"--fills", "1"})).json.at("alarms").dump(), HasSubstr("bias_unattended"));
    const std::string log = scratch() / "log";
    EXPECT_EQ(
        finish(start(procedure({"all", "--resume"}, {"calib.detector=other"}), "out", "exec 2>" + log)).status, 2);
    EXPECT_THAT(contentOf(log), HasSubstr("crashed"));

    const Outcome resumed = call(procedure({"all", "--resume"}));
    EXPECT_EQ(resumed.json.at("verdict"), "pass");
    EXPECT_EQ(resumed.json.at("run"), 1);
    EXPECT_THAT(resumed.json.at("warnings").dump(), HasSubstr("crashed"));
    EXPECT_EQ(count("SELECT count(*) FROM calibration_sets"), 10);
    EXPECT_EQ(count("SELECT count(DISTINCT kind) FROM calibration_sets"), 10);
    EXPECT_FALSE(biasIsOn());
    EXPECT_EQ(
        count("SELECT count(*) FROM calibrations JOIN calibration_sets ON id = set_id WHERE kind = 'pedestal' "
              "AND abs(value + 1660) < 3"),
        7);
}

TEST_F(Procedures, AFailedChannelsConstantsDoNotTakeForce) {
    EXPECT_EQ(call(procedure({"laser_gain", "--channels", "2"}, {"emulator.laser_mev=30"})).json.at("verdict"),
              "fail");
    EXPECT_THAT(call(run({"--fills", "1"})).json.at("calibration_sets"), testing::IsEmpty());
}

TEST_F(Procedures, AChannelThatFailsALaterStepStoresNoConstants) {
    // The pedestal step passes in every channel, and a later step fails one.
    const auto file = scratch().write("two.toml", "include = ['pedestal', 'dead_hot']\n");
    EXPECT_THAT(call(procedure({file}, {"emulator.defects=dead:3"})).json.at("failed_channels"), ElementsAre(3));
    EXPECT_EQ(count("SELECT count(*) FROM calibrations"), 2 * 6);
    EXPECT_EQ(count("SELECT count(*) FROM calibrations WHERE part = 'wfd5-101:3'"), 0);
}

TEST_F(Procedures, SigningComesAfterTheResult) {
    const Outcome failed = call(procedure({"dead_hot", "--sign-off", "Ada"}, {"emulator.defects=dead:3"}));
    EXPECT_FALSE(failed.json.contains("signed_off_by"));
    EXPECT_THAT(contentOf(failed.json.at("report")), testing::Not(HasSubstr("Ada")));
    EXPECT_EQ(call({"runs", "sign", "1", "<Bob>"}).status, 0);
    EXPECT_THAT(contentOf(failed.json.at("report")), HasSubstr("Signed off by &#60;Bob&#62;"));
    EXPECT_EQ(call({"runs", "list"}).json.at("runs").at(0).at("signed_off_by"), "<Bob>");
    EXPECT_EQ(call({"runs", "sign", "1", "Eve"}).status, 2);
}

TEST_F(Procedures, AReportThatCannotBeWrittenMakesItIncomplete) {
    std::filesystem::create_directories(scratch() / "reports/run00001_link.xml");
    const Outcome outcome = call(procedure({"link", "--sign-off", "Ada"}));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json.at("verdict"), "incomplete");
    EXPECT_EQ(count("SELECT count(*) FROM procedures WHERE verdict = 'incomplete' AND signed_off_by IS NULL"), 1);
}

TEST_F(Procedures, AFaultyFileIsRefusedWithItsLineBeforeAnythingIsDone) {
    for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
             {"limit = []", "p.toml:4: there is no key 'limit'"},
             {"limits = [{ quantity = 'hieght', max = 1 }]",
              "p.toml:4: there is no quantity of this step named 'hieght'"},
             {"set = { supply.max_volts = 200 }", "cannot set supply.max_volts"},
             {"set = { crate.samples = 3 }", "p.toml:4: crate.samples must be a multiple of 8"},
             {"bias = true\nsweep = { supply.volts = [60, 80] }", "a bias of 80 V"},
             {"store = { template = 'gain' }", "no kind of calibration"}}) {
        const auto file =
            scratch().write("p.toml", std::string("[[step]]\nname = 'a'\nmeasure = 'laser'\n") + text);
        EXPECT_THAT([&] { std::ignore = bench::loadProcedure(file, {}); },
                    ThrowsMessage<InputError>(HasSubstr(cause)));
    }
}

TEST_F(Procedures, AFileThatIncludesItselfIsRefused) {
    EXPECT_THAT([&] { std::ignore = bench::loadProcedure(scratch().write("p.toml", "include = ['p.toml']"), {}); },
                ThrowsMessage<InputError>(HasSubstr("include itself")));
}

TEST_F(Procedures, AnUnknownNameIsRefusedWithTheKnownOnes) {
    EXPECT_THAT(call({"procedure", "pedestals"}).json.at("error").get<std::string>(),
                HasSubstr("pedestal, position_scan"));
}

}  // namespace
}  // namespace beambench::test
