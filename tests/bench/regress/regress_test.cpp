// `regress` is never green for what it did not check.

#include <gmock/gmock.h>

#include <csignal>

#include "bench/regress/baseline.hpp"
#include "support/cli.hpp"
#include "support/lhe.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Scenarios : public Cli {
protected:
    static constexpr const char* kPoints = "workload = 'me'\nevents = 5\nexpect = { evaluated = 5 }\n";
    static constexpr const char* kFills =
        "workload = 'calo'\nfills = 2\nset = { crate.channels = 7, crate.samples = 16000 }\nexpect = { fills_lost "
        "= 0 }\n";

    [[nodiscard]] std::filesystem::path pathOf(const std::string& name) const { return scratch() / ("s/" + name); }
    [[nodiscard]] std::filesystem::path junit() const { return scratch() / "r.xml"; }

    std::filesystem::path add(const std::string& name, const std::string& text = kPoints) {
        std::filesystem::create_directories(pathOf(name).parent_path());
        return scratch().write("s/" + name, text);
    }

    Outcome regress(Arguments more = {}) {
        more.insert(more.begin(), {"regress", scratch() / "s", "--junit", junit()});
        return call(more);
    }

    /// Each as "scenario backend outcome".
    static std::vector<std::string> casesOf(const Outcome& outcome) {
        std::vector<std::string> cases;
        for (const nlohmann::json& one : outcome.json.at("cases")) {
            cases.push_back(fmt::format("{} {} {}", one.at("scenario").get<std::string>(),
                                        one.at("backend").get<std::string>(),
                                        one.at("outcome").get<std::string>()));
        }
        return cases;
    }

    void expectFailure(const Outcome& outcome, const std::string& cause, int status = 1) {
        EXPECT_EQ(outcome.status, status);
        EXPECT_THAT(outcome.json.dump(), HasSubstr(cause));
        EXPECT_THAT(contentOf(junit()), testing::AllOf(HasSubstr("<failure"), HasSubstr(cause)));
    }
};

TEST_F(Scenarios, JunitReplacesNoOtherKindOfFile) {
    const auto scenario = add("a.toml");
    for (const auto& file : {scenario, take(request(1)).files.at(0),
                             scratch().write("table.xml", "<?xml version=\"1.0\"?>\n<node/>")}) {
        const std::string before = contentOf(file);
        EXPECT_EQ(call({"regress", scenario, "--junit", file}).status, 2) << file;
        EXPECT_EQ(contentOf(file), before) << file;
    }
}

TEST_F(Scenarios, JunitReplacesAnEmptyFileOrAnotherProgramsResults) {
    add("a.toml");
    for (const char* before : {"", "<?xml version='1.0'?>\n<!-- pytest -->\n<testsuite name='old'/>"}) {
        scratch().write("r.xml", before);
        EXPECT_EQ(regress().status, 0);
        EXPECT_THAT(contentOf(junit()), HasSubstr(R"(tests="1" failures="0")"));
    }
}

TEST_F(Scenarios, ABadRequestLeavesNoGreenJunitFile) {
    add("a.toml");
    for (const Arguments& bad : {Arguments{"--set", "calo.misspelt=1"},
                                 {"--backend", "misspelt"},
                                 {"--baseline", scratch() / "misspelt.csv"}}) {
        ASSERT_EQ(regress().status, 0);
        expectFailure(regress(bad), "misspelt", 2);
    }
}

TEST_F(Scenarios, ANamedBackendMustBeThere) {
    const auto file = add("a.toml", std::string(kPoints) + "backends = ['cpu', 'cuda']");
    const Arguments arguments{"regress", file, "--backend", "cuda", "--junit", junit()};
    expectFailure(finish(start(arguments, "out", "export CUDA_VISIBLE_DEVICES=")), "cuda", 2);
}

TEST_F(Scenarios, SkippingEverythingIsAFailure) {
    add("a.toml", std::string(kFills) + "backends = ['aie']");
    expectFailure(regress(), "nothing was checked");
}

TEST_F(Scenarios, AMisspeltSettingFailsItsScenarioAlone) {
    add("a.toml");
    add("b.toml");
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    add("a.toml", std::string(kPoints) + "set = { me.top_mas = 170 }");
    const Outcome outcome = regress();
    expectFailure(outcome, "a.toml:4");
    EXPECT_THAT(casesOf(outcome), ElementsAre("a file failed", "b cpu passed"));
}

TEST_F(Scenarios, SubfoldersAreSearchedOnce) {
    add("a.toml");
    add("deep/er/a.toml");
    add(".hidden/a.toml");
    std::filesystem::create_directory_symlink("..", pathOf("deep/loop"));
    EXPECT_THAT(casesOf(regress()), ElementsAre("a cpu passed", "deep/er/a cpu passed"));
}

TEST_F(Scenarios, ASubfoldersBaselineHoldsWhereverTheSuiteStarts) {
    add("a.toml");
    const auto inner = add("sub/a.toml", std::string(kPoints) + "seed = 2");
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    EXPECT_EQ(regress().status, 0);
    EXPECT_EQ(call({"regress", inner}).status, 0);
    add("sub/a.toml");
    EXPECT_THAT(casesOf(regress()), ElementsAre("a cpu passed", "sub/a cpu failed"));
    EXPECT_EQ(call({"regress", inner}).status, 1);
}

TEST_F(Scenarios, ANamedBaselineKeepsSubfoldersApart) {
    add("a.toml");
    add("sub/a.toml", std::string(kPoints) + "seed = 2");
    ASSERT_EQ(regress({"--baseline", scratch() / "b.csv", "--save-baseline"}).status, 0);
    EXPECT_EQ(regress({"--baseline", scratch() / "b.csv"}).status, 0);
    EXPECT_EQ(db::readBaseline(scratch() / "b.csv").back().scenario, "sub/a");
}

TEST_F(Scenarios, ARenamedScenarioFailsUnderBothNames) {
    add("a.toml");
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    std::filesystem::rename(pathOf("a.toml"), pathOf("b.toml"));
    const Outcome outcome = regress();
    expectFailure(outcome, "has no baseline");
    EXPECT_THAT(casesOf(outcome), ElementsAre("b cpu failed", "a cpu failed"));
}

TEST_F(Scenarios, SavingDropsTheRowsOfScenariosThatAreGone) {
    add("a.toml");
    add("b.toml");
    add("sub/c.toml");
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    std::filesystem::remove(pathOf("b.toml"));
    std::filesystem::remove(pathOf("sub/c.toml"));
    EXPECT_THAT(casesOf(regress()), ElementsAre("a cpu passed", "b cpu failed", "sub/c cpu failed"));
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    EXPECT_THAT(casesOf(regress()), ElementsAre("a cpu passed"));
}

TEST_F(Scenarios, OneFileLeavesItsNeighboursRowsAlone) {
    const auto file = add("a.toml");
    add("b.toml");
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    EXPECT_EQ(call({"regress", file}).status, 0);
    ASSERT_EQ(call({"regress", file, "--save-baseline"}).status, 0);
    EXPECT_EQ(regress().status, 0);
}

TEST_F(Scenarios, TheBaselineComparesQuantitiesThatHaveNoLimit) {
    add("a.toml", kFills);
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    EXPECT_EQ(regress().status, 0);
    expectFailure(regress({"--set", "calo.threshold=250"}), "islands is ");
}

TEST_F(Scenarios, ARecordingIsFittedWithTheCalibrationsThatItsScenarioBrings) {
    // The built-in template is only for a WFD5's sample period.
    const auto recording = simulate("s/fills.npy", 40, {"beam.positrons_per_fill=60"});
    const std::string text =
        "workload = 'calo'\ninput = 'fills.npy'\nset = { calo.sample_ns = 2 }\nexpect = { pulses = { min = 1 } "
        "}\n";
    add("a.toml", text);
    expectFailure(regress(), "pulses is 0");
    ASSERT_EQ(
        call({"template", "learn", recording, "--set", "calo.sample_ns=2", "--out", scratch() / "runs"}).status,
        0);
    ASSERT_EQ(call({"calib", "export", "--out", pathOf("constants.csv")}).status, 0);
    const Outcome processed =
        call({"process", recording, "--set", "calo.sample_ns=2", "--out", scratch() / "runs"});
    add("a.toml", text + "calibrations = 'constants.csv'");
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    const auto rows = db::readBaseline(pathOf("baseline.csv"));
    EXPECT_EQ(std::ranges::find(rows, "pulses", &db::RegressionValue::quantity)->value,
              processed.json.at("pulses").get<double>());
}

TEST_F(Scenarios, CalibrationsWinOverThoseOfARunFile) {
    const std::filesystem::path run = take(request(2, {"record.raw_prescale=1"})).files.at(0);
    const std::string text =
        fmt::format("workload = 'calo'\ninput = '{}'\nexpect = {{ fills_lost = 0 }}\n", run.string());
    add("a.toml", text);
    ASSERT_EQ(regress({"--save-baseline"}).status, 0);
    add("gains.csv", "kind,part,value,emulated\ngain,calo1:x1y1,0.01,1\n");
    add("a.toml", text + "calibrations = 'gains.csv'");
    expectFailure(regress(), "energy_mean_mev is ");
}

TEST_F(Scenarios, CalibrationsThatDoNotApplyFail) {
    add("gains.csv", "kind,part,value,emulated\ngain,elsewhere:x0y0,1,1\n");
    add("a.toml", std::string(kFills) + "calibrations = 'gains.csv'");
    expectFailure(regress(), "none of its constants applies");
}

TEST_F(Scenarios, ARecordingThatIsCutShortFails) {
    const auto recording = simulate("s/fills.amc13", 3);
    add("a.toml", "workload = 'calo'\ninput = 'fills.amc13'\nexpect = { islands = { min = 1 } }");
    ASSERT_EQ(regress().status, 0);
    std::filesystem::resize_file(recording, std::filesystem::file_size(recording) - 8000);
    expectFailure(regress(), "not whole");
}

TEST_F(Scenarios, AnEventFileThatIsCutShortFails) {
    add("events.lhe", mixedLhe().substr(0, mixedLhe().size() - 200));
    add("a.toml", "workload = 'me'\ninput = 'events.lhe'\nexpect = { invalid = 0 }");
    expectFailure(regress(), "cut short");
}

TEST_F(Scenarios, ADamagedFillFailsUnlessItIsExpected) {
    const auto recording = simulate("s/fills.amc13", 3);
    std::string bytes = contentOf(recording);
    bytes.at(bytes.size() / 2) ^= 1;
    add("fills.amc13", bytes);
    add("a.toml", "workload = 'calo'\ninput = 'fills.amc13'\nexpect = { islands = { min = 1 } }");
    expectFailure(regress(), "fills_damaged is 1");
    add("a.toml", "workload = 'calo'\ninput = 'fills.amc13'\nexpect = { fills_damaged = 1 }");
    EXPECT_EQ(regress().status, 0);
}

TEST_F(Scenarios, AnInterruptIsAFailureThatKeepsTheFinishedCases) {
    add("a.toml");
    add("b.toml",
        "workload = 'calo'\nfills = 1000000\nset = { crate.channels = 7, crate.samples = 16000 }\nexpect = { "
        "fills_lost = 0 }");
    const pid_t process = start({"regress", scratch() / "s", "--junit", junit(), "--save-baseline"});
    EXPECT_TRUE(eventually([&] { return contentOf(junit()).find(R"(classname="a")") != std::string::npos; }));
    kill(process, SIGINT);
    const Outcome outcome = finish(process);
    expectFailure(outcome, "interrupted before its end");
    EXPECT_EQ(outcome.json.at("interrupted"), true);
    EXPECT_FALSE(std::filesystem::exists(pathOf("baseline.csv")));
}

TEST_F(Scenarios, HaveNoAlarmCommand) {
    const auto file = add("a.toml", std::string(kPoints) + "set = { alarms.command = 'echo secret' }");
    EXPECT_EQ(bench::loadScenario(file, {}).job.settings.alarms.command, "");
    EXPECT_EQ(bench::loadScenario(file, {"alarms.command=echo other"}).job.settings.alarms.command, "");
}

TEST_F(Scenarios, ASpeedOfAnotherDeviceIsASkipOfItsOwn) {
    add("a.toml", "workload = 'me_speed'\nevents = 40\nexpect = { results_match = 1 }");
    add("baseline.csv",
        "scenario,backend,device,quantity,value\na,cpu,other,results_match,1\na,cpu,other,speed,1e9\n");
    EXPECT_THAT(casesOf(regress()), ElementsAre("a cpu passed", "a cpu speed skipped"));
    expectFailure(regress({"--require", "cpu"}), "the baseline has no speed");
}

/// The faults of a result `now` on the device "this", beside a baseline `then`.
std::vector<std::string> faultsBeside(const std::map<std::string, double>& now,
                                      const std::map<std::string, double>& then,
                                      const std::string& device = "this",
                                      const std::vector<bench::Expectation>& expectations = {}) {
    std::vector<db::RegressionValue> rows;
    for (const auto& [quantity, value] : then) {
        rows.push_back({"a", "cpu", device, quantity, value});
    }
    const bench::Scenario scenario{.name = "a", .expectations = expectations, .slowdown = 0.25};
    return compareWithBaseline(scenario, Backend::Cpu, {"this", now}, rows).faults;
}

TEST(Baseline, AnotherDeviceMayRoundOtherwise) {
    EXPECT_THAT(faultsBeside({{"mean", 1.0001}}, {{"mean", 1}}),
                ElementsAre("mean is 1.0001, but 1 in the baseline"));
    EXPECT_THAT(faultsBeside({{"mean", 1.0001}}, {{"mean", 1}}, "other"), IsEmpty());
    EXPECT_THAT(faultsBeside({{"mean", 1.01}}, {{"mean", 1}}, "other"), Not(IsEmpty()));
}

TEST(Baseline, OnlyAGivenToleranceWidensTheComparison) {
    EXPECT_THAT(faultsBeside({{"islands", 12}}, {{"islands", 10}}, "this", {{"islands", 8, 12, 2}}), IsEmpty());
    EXPECT_THAT(faultsBeside({{"islands", 12}}, {{"islands", 10}}, "this", {{"islands", 8, 12}}), Not(IsEmpty()));
}

TEST(Baseline, ARoundingErrorMayShrinkButNotGrowFar) {
    EXPECT_THAT(
        faultsBeside({{"mean_error", 1e-9}, {"worst_error", 3e-7}}, {{"mean_error", 1e-7}, {"worst_error", 1e-7}}),
        IsEmpty());
    EXPECT_THAT(faultsBeside({{"worst_error", 5e-7}}, {{"worst_error", 1e-7}}),
                ElementsAre(HasSubstr("worst_error")));
}

TEST(Baseline, ASpeedMayFallByTheSlowdown) {
    EXPECT_THAT(faultsBeside({{"speed", 80}}, {{"speed", 100}}), IsEmpty());
    EXPECT_THAT(faultsBeside({{"speed", 70}}, {{"speed", 100}}), ElementsAre(HasSubstr("25 % below")));
}

TEST(Baseline, AResultThatIsNoNumberFails) {
    EXPECT_THAT(faultsBeside({{"mean", NAN}}, {{"mean", 1}}), ElementsAre(HasSubstr("mean is nan")));
}

TEST(Baseline, AQuantityOnOneSideAloneFails) {
    EXPECT_THAT(faultsBeside({{"new", 1}}, {{"old", 1}}),
                ElementsAre(HasSubstr("old is in the baseline"), HasSubstr("new is 1")));
}

}  // namespace
}  // namespace beambench::test
