// A scan loses no point and doubles none, whatever happens on its way.

#include <csignal>

#include "bench/instruments/emulated_stage.hpp"
#include "bench/procedures/beam_clock.hpp"
#include "bench/procedures/runner.hpp"
#include "scan_fixture.hpp"
#include "support/supply.hpp"

namespace beambench::test {
namespace {

using bench::Answer;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kShortRuns = "run = { events = 60 }\ndefaults = { trigger.source = 'front_panel' }\n";

/// A crate that is served outside the program, as a real one is.
class OutsideCrate {
public:
    explicit OutsideCrate(std::vector<std::string> settings) {
        settings.insert(settings.end(), {"emulator.ipbus_port=0", "emulator.data_port=0"});
        crate_ = bench::serveEmulator(bench::loadSettings({}, settings));
    }

    [[nodiscard]] bench::LabPlug plug() const {
        return bench::plugInto(ip::Endpoint::parse(crate_->amc13Address(), 0));
    }
    [[nodiscard]] std::vector<std::string> named(std::vector<std::string> settings = {}) const {
        settings.insert(settings.end(),
                        {"crate.amc13=" + crate_->amc13Address(), "crate.link=" + crate_->linkAddress()});
        return settings;
    }

private:
    std::unique_ptr<emulator::CrateEmulator> crate_;
};

class Listed final : public bench::Operator {
public:
    explicit Listed(std::map<std::size_t, Answer> answers = {}) : answers_(std::move(answers)) {}

    Answer ask(const std::string& request) override {
        asked_.push_back(request);
        return answers_[asked_.size() - 1];
    }
    bool wantsToAbort() override { return false; }
    std::string signOff(std::string_view /*verdict*/) override { return ""; }
    [[nodiscard]] const std::vector<std::string>& asked() const { return asked_; }

private:
    std::map<std::size_t, Answer> answers_;
    std::vector<std::string> asked_;
};

class AttendedScans : public Scans {
protected:
    bench::ProcedureOutcome perform(const std::string& file, Listed& person, const Texts& more = {}) {
        const bench::Settings settings = bench::loadSettings({}, testBeam(more));
        bench::AlarmBoard board;
        return bench::runProcedure({.settings = settings,
                                    .procedure = bench::loadProcedure(file, settings),
                                    .database = scratch() / "bench.sqlite",
                                    .out = scratch() / "runs",
                                    .askOnEmulator = true},
                                   person, board);
    }
};

TEST_F(Scans, TwentyFivePointsSurviveAKillAPauseOfTheBeamAndAStall) {
    const OutsideCrate crate(testBeam({}));
    bench::LabWire cables({crate.plug()});
    const bench::EmulatedStage stage(
        {.mmPerSecond = 2000, .obstacleMm = 159, .obstacleStalls = 1, .isLinedUp = true}, {.wire = &cables});
    Texts settings = crate.named({"procedure.run_events=100", "alarms.beam_pause_seconds=0.5"});
    for (const char* axis : {"x", "y"}) {
        std::ranges::copy(stage.settingsOf(axis), std::back_inserter(settings));
    }
    const pid_t first = start(scan({"position_scan"}, settings));
    ASSERT_TRUE(eventually([&] { return pointsTaken() >= 8; }));
    kill(first, SIGKILL);
    finish(first);
    const std::int64_t beforeKill = pointsTaken();

    ASSERT_TRUE(cables.send("beam 0"));
    const pid_t second = start(scan({"position_scan", "--resume"}, settings));
    ASSERT_TRUE(eventually([&] { return count("SELECT count(*) FROM alarms WHERE name = 'no_data'") > 0; }));
    EXPECT_EQ(pointsTaken(), beforeKill);
    ASSERT_TRUE(cables.send("beam 1"));
    const Outcome outcome = finish(second);

    ASSERT_EQ(outcome.json.at("verdict"), "pass") << outcome.json;
    EXPECT_EQ(count("SELECT count(*) FROM alarms WHERE name = 'stage_move'"), 1);
    EXPECT_EQ(count("SELECT count(DISTINCT run) FROM scan_points JOIN runs USING (run) WHERE fills_written = 100"),
              25);
    const std::vector<db::ScanPoint> points = pointsOf(1, "position_scan");
    ASSERT_EQ(points.size(), 25);
    for (int i = 0; const db::ScanPoint& point : points) {
        const auto [row, column] = std::div(i++, 5);
        EXPECT_NEAR(point.conditions.at("stage_x_mm"), 137.5 + (6.25 * column), 0.01);
        EXPECT_NEAR(point.conditions.at("stage_y_mm"), 137.5 + (6.25 * row), 0.01);
        EXPECT_NEAR(point.whole.values.at("x"), 5.5 - (0.25 * column), 0.05);
        EXPECT_NEAR(point.whole.values.at("y"), 3.5 - (0.25 * row), 0.05);
    }
}

TEST_F(Scans, AStageThatKeepsStallingEndsTheScanWithTheBiasOff) {
    const std::string file =
        step(std::string(kShortRuns) + "bias = true\nsweep = { stage.x.offset_mm = [0, 10] }\n");
    const Outcome stalled = call(scan({file}, {"emulator.stage_obstacle_mm=155"}));
    EXPECT_EQ(stalled.json.at("verdict"), "incomplete");
    EXPECT_THAT(errorOf(stalled), HasSubstr("axis x is at 155"));
    EXPECT_FALSE(done({"bias", "status"}).at("on"));
    EXPECT_THAT(done(scan({file, "--resume"})).at("runs"), ElementsAre(2, 3));
}

TEST_F(Scans, ADamagedPointIsTakenAgain) {
    const OutsideCrate crate(testBeam({}));
    const std::string file = step(std::string(kShortRuns) + "sweep = { calo.threshold = [50, 60] }\n");
    ASSERT_TRUE(crate.plug()("beam 0"));
    const pid_t process = start(scan({file}, crate.named({"alarms.beam_pause_seconds=0.2"})));
    ASSERT_TRUE(eventually(
        [&] { return pointsTaken() == 0 && std::filesystem::exists(scratch() / "runs/run00002_00000.mid.lz4"); }));
    ASSERT_TRUE(crate.plug()("fault bad_crc:3") && crate.plug()("beam 1"));
    const Outcome outcome = finish(process);
    EXPECT_EQ(outcome.json.at("verdict"), "pass");
    EXPECT_THAT(outcome.json.at("runs"), ElementsAre(3, 4));
    EXPECT_THAT(logged({"--run", "2"}), Contains(HasSubstr("The scan does not use this run")));
}

TEST_F(Scans, APointThatIsAlwaysDamagedIsKeptAndMakesTheScanIncomplete) {
    const Outcome outcome =
        call(scan({step(std::string(kShortRuns) + "retries = 1\n")}, {"emulator.faults=bad_crc@0:3"}));
    EXPECT_EQ(outcome.json.at("verdict"), "incomplete");
    EXPECT_THAT(outcome.json.at("runs"), ElementsAre(3));
    EXPECT_THAT(outcome.json.at("scan_problems").at(0), HasSubstr("damaged events"));
}

TEST_F(Scans, AnotherProgramPausesAScanAndLetsItGoOn) {
    const std::string file =
        step(std::string(kShortRuns) + "sweep = { calo.threshold = { from = 30, to = 90, step = 10 } }\n");
    EXPECT_THAT(failure(scan({file, "--pause"}), 2), HasSubstr("no procedure own is running"));
    const pid_t process = start(scan({file}), "scan");
    ASSERT_TRUE(eventually([&] { return pointsTaken() >= 1; }));
    EXPECT_TRUE(done(scan({file, "--pause"})).at("paused"));
    // Once every run that has begun is a point, the scan is waiting.
    const auto isWaiting = [&] { return count("SELECT count(*) FROM runs") == pointsTaken() + 1; };
    ASSERT_TRUE(eventually([&] {
        const std::int64_t before = pointsTaken();
        std::this_thread::sleep_for(std::chrono::seconds(2));
        return isWaiting() && pointsTaken() == before;
    }));
    EXPECT_LT(pointsTaken(), 7);
    EXPECT_THAT(contentOf(scratch() / "runs/run00001_own.html"), HasSubstr("still going"));
    EXPECT_FALSE(done(scan({file, "--resume"})).at("paused"));
    EXPECT_EQ(finish(process, "scan").json.at("runs").size(), 7);
}

TEST_F(Scans, AnInterruptStopsTheStage) {
    const bench::EmulatedStage stage({.mmPerSecond = 2, .isLinedUp = true}, {});
    const std::string file = step(std::string(kShortRuns) + "sweep = { stage.x.offset_mm = [100] }\n");
    const pid_t process = start(scan({file}, stage.settingsOf("x")), "scan");
    const auto axis = [&] {
        return done(withSettings({"stage", "status"}, stage.settingsOf("x"))).at("axes").at(0);
    };
    ASSERT_TRUE(eventually([&] { return axis().at("moving").get<bool>(); }));
    kill(process, SIGINT);
    EXPECT_THAT(errorOf(finish(process, "scan")), HasSubstr("interrupted"));
    EXPECT_FALSE(axis().at("moving"));
}

TEST_F(Scans, APositionBeyondTheLimitsIsRefusedBeforeAnythingMoves) {
    EXPECT_THAT(failure(scan({step(std::string(kShortRuns) + "sweep = { stage.x.offset_mm = [0, 200] }\n")}), 2),
                HasSubstr("350 mm is beyond the limits"));
    EXPECT_EQ(count("SELECT count(*) FROM runs"), 0);
}

TEST_F(AttendedScans, TheOperatorIsAskedOnceForEachChange) {
    Listed person({{3, Answer::Skip}});
    const bench::ProcedureOutcome outcome = perform(
        step(std::string(kShortRuns) + "by_hand = { lead_mm = [0, 5] }\nset = { beam.test_beam_mev = 900 }\n"
                                       "sweep = { stage.z.offset_mm = [1], calo.threshold = [50, 60] }\n"),
        person);
    EXPECT_THAT(person.asked(), ElementsAre("Set lead_mm to 0", "Set the beam's energy to 900 MeV",
                                            HasSubstr("axis z to 151 mm"), "Set lead_mm to 5"));
    EXPECT_EQ(outcome.verdict, "incomplete");
    EXPECT_EQ(count("SELECT count(run) FROM scan_points"), 2);
    EXPECT_EQ(count("SELECT json_extract(settings, '$.beam.test_beam_mev') = 900 FROM runs WHERE run = 3"), 1);
}

TEST_F(Scans, TheGainFollowsASweptBiasAndEachRunStoresIt) {
    const WatchedSupply supply;
    const nlohmann::json report = done(
        scan({step(std::string(kShortRuns) +
                   "bias = true\nmeasure = 'histogram'\nhistogram = { x = 'height(22)' }\n"
                   "sweep = { supply.offset_volts = [-1.5, -1, 0] }\nfit = { x = 'bias_volts', y = 'mean' }\n")},
             {supply.setting(), "procedure.run_events=600"}));
    const auto truth = bench::makeDetector(bench::loadSettings({}, testBeam({}))).truth(22);
    EXPECT_NEAR(report.at("results").at("zero"), truth.breakdownVolts, 0.03);
    EXPECT_EQ(count("SELECT avg(value) = 66.5 FROM readings WHERE run = 3 AND name = 'bias_volts'"), 1);
    EXPECT_EQ(supply.volts(), 0);
}

TEST_F(Scans, AFurtherSupplyIsSweptWithinItsOwnLimitAndLeftOff) {
    const WatchedSupply supply;
    const std::string file = step(std::string(kShortRuns) + "sweep = { bias.pmt.volts = [10, 20] }\n");
    Texts settings{"bias.pmt.address=" + supply.address(), "bias.pmt.volts_per_second=500",
                   "bias.pmt.max_volts=15"};
    EXPECT_THAT(failure(scan({file}, settings), 2), HasSubstr("bias.pmt.max_volts"));
    settings.pop_back();
    done(scan({file}, settings));
    EXPECT_EQ(pointsOf(1).at(1).conditions.at("bias_volts_pmt"), 20);
    EXPECT_LE(supply.largestStep(), 1);
    EXPECT_EQ(supply.volts(), 0);
}

TEST_F(Scans, SeveralCratesAreScannedTogether) {
    const std::string file = step(
        "run = { events = 20 }\nmeasure = 'histogram'\nhistogram = { x = 'height', per_channel = 'on' }\n"
        "sweep = { calo.threshold = [100, 400] }\nlimits = [{ quantity = 'entries', min = 1 }]\n");
    const Outcome outcome =
        call(procedure({file, "--channels", "2,3"},
                       {"experiment.crates=2", "emulator.defects=dead:3", "beam.positrons_per_fill=2000"}));
    EXPECT_THAT(column(outcome.json.at("failures"), "crate"), ElementsAre("1", "2")) << outcome.json;
    EXPECT_THAT(outcome.json.at("failed_channels"), ElementsAre(3));
    const std::vector<db::ScanPoint> points = pointsOf(1);
    EXPECT_EQ(points.at(0).channels.size(), 4);
    EXPECT_GT(points.at(0).conditions.at("peaks_per_event"), points.at(1).conditions.at("peaks_per_event"));
}

TEST_F(Scans, ATestBeamScanNeedsOneOfSeveralCrates) {
    const std::string file = step(kShortRuns);
    EXPECT_THAT(failure(scan({file}, {"experiment.crates=2"}), 2), HasSubstr("--crate"));
    done(scan({file, "--crate", "2"}, {"experiment.crates=2"}));
    EXPECT_THAT(column(done({"runs", "show", "2"}).at("crates"), "crate"), ElementsAre("2"));
}

TEST_F(Scans, OtherStepsUseTheCrateBeforeAndAfterAScan) {
    const OutsideCrate crate(testBeam({}));
    const std::string file = scratch().write(
        "own.toml", fmt::format("include = ['link']\n[[step]]\nname = 'own'\nbias = true\nmeasure = 'energy'\n{}"
                                "sweep = {{ beam.test_beam_mev = [1000, 2000, 3000] }}\n[[step]]\nname = "
                                "'after'\nmeasure = 'baseline'\n"
                                "limits = [{{ quantity = 'noise', max = 3 }}]\n",
                                kShortRuns));
    const nlohmann::json report =
        done(scan({file}, crate.named({"procedure.run_events=300", "crate.samples=16000"})));
    EXPECT_NEAR(report.at("results").at("energy_scale"), 1, 0.1);
}

TEST_F(Scans, ACopyOfAScanIsAnalysedAgainWithAnotherHistogram) {
    const std::string lines = std::string(kShortRuns) +
                              "measure = 'histogram'\nsweep = { beam.test_beam_mev = [1000, 2000, 3000] }\n"
                              "fit = { x = 'beam.test_beam_mev', y = 'mean' }\n";
    const nlohmann::json first = done(scan({step(lines + "histogram = { x = 'energy' }\n")}));
    done({"runs", "copy", scratch() / "copy", "1"});
    std::filesystem::remove_all(scratch() / "runs");
    const Arguments again{"--analyse", "1", "--db", scratch() / "copy/bench.sqlite"};
    const auto analyse = [&](const std::string& file) {
        Arguments all = scan({file});
        all.insert(all.end(), again.begin(), again.end());
        return done(all).at("results");
    };
    EXPECT_EQ(analyse(scratch() / "own.toml"), first.at("results"));
    EXPECT_NEAR(analyse(step(lines + "histogram = { x = '2 * energy' }\n")).at("slope"),
                2 * first.at("results").at("slope").get<double>(), 1e-6);
    EXPECT_THAT(logged({"--kind", "scan"}), ElementsAre(HasSubstr("slope")));
}

TEST_F(Scans, MistakesInAScanAreNamedWithTheirLine) {
    for (const auto& [lines, message] : std::map<std::string, std::string>{
             {"measure = 'energy'", "own.toml:3: measure = \"energy\" needs a table"},
             {"run = {}", "would never end"},
             {"run = { events = 1 }\nset = { alarms.command = 'x' }",
              "own.toml:4: a procedure cannot set alarms.command"},
             {"run = { events = 1 }\nsweep = { stage.x.max_mm = [1] }", "cannot set stage.x.max_mm"},
             {"run = { events = 1 }\ndefaults = { crate.amc13 = 'x' }", "cannot set crate.amc13"},
             {"measure = 'baseline'\nset = { calo.presamples = 1 }", "unless it takes runs"},
             {"run = { events = 1 }\nsweep = { calo.threshold = { from = 1, to = 2, step = 0.3 } }",
              "a whole number of steps"},
             {"run = { events = 1 }\nsweep = { calo.threshold = { from = 1, to = 2, step = 0 } }",
              "a whole number of steps"},
             {"run = { events = 1 }\nstore = { gain = 'rate' }", "a measurement of each channel"}}) {
        EXPECT_THAT(failure(scan({step(lines)}), 2), HasSubstr(message));
    }
    EXPECT_THAT(failure(scan({"iv_curve", "--sweep", "calo.threshold=1,2"}), 2),
                HasSubstr("no step of iv_curve sweeps"));
}

TEST_F(Scans, APointThatEndsByTimeCountsOnlyTheSpills) {
    done(scan(
        {step("run = { seconds = 1 }\ndefaults = { trigger.source = 'front_panel' }\n")},
        {"crate.channels=5", "beam.front_panel_hz=1000", "beam.spill_seconds=0.6", "beam.spill_pause_seconds=2"}));
    EXPECT_GT(pointsOf(1).at(0).conditions.at("events"), 700);
}

TEST(BeamClock, LeavesAPauseOut) {
    bench::BeamClock clock;
    for (std::uint64_t tick = 1; tick <= 20; ++tick) {
        clock.look((0.1 * static_cast<double>(tick)) + (tick > 10 ? 30 : 0), 50 * tick);
    }
    EXPECT_NEAR(clock.seconds(), 1.8, 1e-9);
    EXPECT_NEAR(clock.rate(), 500, 1e-6);
}

TEST(BeamClock, CountsTheGapsOfASlowSource) {
    bench::BeamClock clock;
    for (std::uint64_t event = 1; event <= 11; ++event) {
        clock.look(7 * static_cast<double>(event), event);
    }
    clock.look(5000, 12);
    EXPECT_NEAR(clock.seconds(), 70, 1e-9);
}

}  // namespace
}  // namespace beambench::test
