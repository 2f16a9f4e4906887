// `me`, `phase-space`, `helicities` and `speed me`, on MadGraph's values and on files as people and generators
// write them.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "bench/support/energy.hpp"
#include "bench/workloads/amplitude/evaluate_file.hpp"
#include "db/table.hpp"
#include "support/amplitude_fixture.hpp"
#include "support/cli.hpp"
#include "support/lhe.hpp"
#include "support/recordings.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::ThrowsMessage;

class Me : public Cli {
protected:
    bench::FileEvaluation read(const std::filesystem::path& file, const std::vector<std::string>& settings = {},
                               Backend backend = Backend::Auto) {
        results_.clear();
        return bench::evaluateFile(file, bench::loadSettings({}, settings), backend,
                                   [&](std::uint64_t event, double me2) { results_[event] = me2; });
    }

    bench::FileEvaluation readText(const std::string& text, const std::vector<std::string>& settings = {}) {
        return read(scratch().write("input", text), settings);
    }

    void expectRefusal(const std::string& text, const char* cause) {
        EXPECT_THAT([&] { readText(text); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    }

    void expectMalformed(const std::string& text, const char* cause) {
        EXPECT_THAT(readText(text).warnings, testing::Contains(HasSubstr(cause)));
    }

    Outcome me(const std::filesystem::path& file, Arguments more = {}) {
        more.insert(more.begin(), {"me", file, "--force", "--out", scratch() / "me2.csv"});
        return call(more);
    }

    static std::filesystem::path sample(const std::string& process) {
        return inSource("tests/samples/madgraph/" + process + ".csv");
    }

    [[nodiscard]] const std::map<std::uint64_t, double>& results() const { return results_; }

private:
    std::map<std::uint64_t, double> results_;
};

TEST_F(Me, EveryBackendGivesMadGraphsValues) {
    for (const char* process : {"gg_tt", "gg_ttg", "gg_ttgg", "gg_ttggg"}) {
        for (const Backend backend : {Backend::Reference, Backend::Cpu, Backend::Auto}) {
            const bench::FileEvaluation outcome = read(sample(process), {}, backend);
            EXPECT_GE(outcome.fromFile.errors.count(), 12);
            EXPECT_LT(outcome.fromFile.worst, 1e-10) << process;
            EXPECT_THAT(outcome.warnings, testing::IsEmpty());
        }
    }
}

TEST_F(Me, AllOfMadGraphsRowsMatch) {
    SKIP_WITHOUT(outsideData("matrix-elements"));
    for (const char* process : {"gg_tt", "gg_ttg", "gg_ttgg", "gg_ttggg"}) {
        for (const auto& [suffix, width] : {std::pair{"", "me.top_width=1.4915"}, {"_width0", "me.top_width=0"}}) {
            const auto file = outsideData(fmt::format("matrix-elements/{}{}.csv", process, suffix));
            EXPECT_LT(read(file, {width}).fromFile.worst, 1e-10) << file;
        }
    }
}

TEST_F(Me, F32IsMoreAccurateThanThePaper) {
    SKIP_WITHOUT(outsideData("matrix-elements"));
    for (const char* process : {"gg_tt", "gg_ttg", "gg_ttgg", "gg_ttggg"}) {
        for (const auto& [suffix, width] : {std::pair{"", "me.top_width=1.4915"}, {"_width0", "me.top_width=0"}}) {
            const auto file = outsideData(fmt::format("matrix-elements/{}{}.csv", process, suffix));
            const bench::Differences single = read(file, {width, "me.precision=f32"}).fromFile;
            EXPECT_GE(single.errors.count(), 128);
            EXPECT_LT(single.errors.mean(), 0.6e-6) << file;
            EXPECT_LT(single.worst, 10e-6) << file;
        }
    }
}

TEST_F(Me, MadGraphsLheFilesGiveItsValues) {
    SKIP_WITHOUT(outsideData("lhe"));
    for (const auto& [events, values] : {std::pair{"mg_gg_tt_first500.lhe.gz", "mg_gg_tt_first500"},
                                         {"mg_gg_ttg_first1000.lhe.gz", "mg_gg_ttg_first1000"},
                                         {"DERIVED_gg_ttg_first50_Dexp.lhe", "mg_gg_ttg_first1000"},
                                         {"mg_gg_ttgg_first300.lhe.gz", "mg_gg_ttgg_first300"}}) {
        EXPECT_THAT(read(outsideData("lhe") / events).warnings, testing::IsEmpty());
        EXPECT_GE(results().size(), 50);
        const db::Table expected(outsideData(fmt::format("lhe/{}.me2.csv", values)), {"me2"});
        for (const auto& [event, me2] : results()) {
            EXPECT_NEAR(me2 / expected.number(event, 0), 1, 1e-6) << events << event;
        }
    }
}

TEST_F(Me, OtherProcessesInLheFilesAreSkipped) {
    SKIP_WITHOUT(outsideData("lhe"));
    for (const auto& [name, evaluated, skipped] : {std::tuple{"mg_gg_tt01g_first300", 300, 0},
                                                   {"pylhe-testfile-pythia-6.413-ttbar", 6, 94},
                                                   {"pylhe-testfile-powheg-box-v2-hvq", 0, 6},
                                                   {"pylhe-testfile-sherpa-3.0.1-eejjj", 0, 100},
                                                   {"pylhe-testfile-whizard-3.1.4-eeWW", 0, 10},
                                                   {"pylhe-testlhef3", 0, 59}}) {
        const bench::FileEvaluation outcome = read(outsideData(fmt::format("lhe/{}.lhe", name)));
        EXPECT_EQ(outcome.evaluated + outcome.tally.invalid, evaluated) << name;
        EXPECT_EQ(outcome.skipped, skipped) << name;
        EXPECT_EQ(outcome.cut, "") << name;
    }
}

TEST_F(Me, EachLheEventGivesItsOwnValueUnderItsOwnNumber) {
    const std::string text = mixedLhe();
    const bench::FileEvaluation outcome = readText(text);
    EXPECT_EQ(outcome.skipped, 2);
    EXPECT_EQ(outcome.ownAlphaS, 2);
    const auto expected = [](amplitude::Process process, double alphaS) {
        const double me2 = evaluate(draw({.process = process, .alphaS = alphaS}, 1), {}, Backend::Cpu).me2[0];
        return testing::DoubleNear(me2, 1e-12 * me2);
    };
    using enum amplitude::Process;
    const auto all = ElementsAre(testing::Pair(0, expected(GgTtg, 0.1)), testing::Pair(2, expected(GgTt, 0.118)),
                                 testing::Pair(4, expected(GgTtgg, 0.13)));
    EXPECT_THAT(results(), all);
    readText(replaced(replaced(replaced(text, "\n", "\r\n"), "E+", "D+"), "<event n='1'>\r\n", "<event>"));
    EXPECT_THAT(results(), all);
}

TEST_F(Me, AnLheEventMayHaveThreeGluonsButNotFour) {
    const Collisions three = draw({.process = amplitude::Process::GgTtggg}, 1);
    std::vector<LheLine> lines{{21, -1, 0, 0}, {21, -1, 0, 1}, {21, 1, 1, 6}, {6, 1, 1, 2},
                               {21, 1, 1, 4},  {-6, 1, 1, 3},  {21, 1, 1, 5}};
    std::string text = "<LesHouchesEvents version=\"3.0\">\n<init>\n2212 2212\n</init>\n";
    text += lheEvent(three, 0.118, lines);
    lines.push_back({21, 1, 1, 5});
    EXPECT_EQ(readText(text + lheEvent(three, 0.118, lines) + "</LesHouchesEvents>\n").skipped, 1);
    const double me2 = evaluate(three, {}, Backend::Reference).me2[0];
    EXPECT_THAT(results(), ElementsAre(testing::Pair(0, testing::DoubleNear(me2, 1e-11 * me2))));
}

TEST_F(Me, NoHelicitiesVanishWithAnOutgoingGluon) {
    for (const auto& [process, combinations] : {std::pair{"gg_ttg", 32}, {"gg_ttgg", 64}, {"gg_ttggg", 128}}) {
        const Outcome outcome = call({"helicities", "--process", process, "--events", "20"});
        EXPECT_EQ(outcome.json.at("combinations"), combinations);
        EXPECT_EQ(outcome.json.at("shares").size(), combinations);
        EXPECT_EQ(outcome.json.at("vanishing"), 0);
        EXPECT_GT(outcome.json.at("half_sum_error"), 1e-8);
    }
    EXPECT_LT(call({"helicities", "--top-width", "0"}).json.at("half_sum_error"), 1e-11);
}

TEST_F(Me, FourHelicitiesOfATopPairVanishOnlyInItsRestFrameWithoutAWidth) {
    const Outcome atRest = call({"helicities", "--process", "gg_tt", "--top-width", "0"});
    std::vector<std::string> vanishing;
    for (const auto& row : atRest.json.at("shares")) {
        if (row.at("largest_share") < 1e-22) {
            vanishing.push_back(row.at("helicities"));
        }
    }
    EXPECT_THAT(vanishing, testing::UnorderedElementsAre("---+", "--+-", "++-+", "+++-"));
    EXPECT_EQ(atRest.json.at("vanishing"), 4);
    EXPECT_EQ(call({"helicities", "--process", "gg_tt"}).json.at("vanishing"), 0);
    EXPECT_EQ(call({"helicities", "--process", "gg_tt", "--top-width", "0", "--set", "me.max_rapidity=1"})
                  .json.at("vanishing"),
              0);
}

TEST_F(Me, ANamedProcessSkipsTheOthers) {
    const std::string text = mixedLhe();
    EXPECT_EQ(readText(text, {"me.process=gg_ttgg"}).skipped, 4);
    EXPECT_THAT(results(), ElementsAre(Key(4)));
}

TEST_F(Me, InspectCountsTheEventsOfOtherProcesses) {
    scratch().write("input", mixedLhe());
    EXPECT_EQ(call({"inspect", scratch() / "input"}).json.at("processes").at("other"), 2);
}

TEST_F(Me, ACutLheFileGivesItsWholeEvents) {
    const std::string text = mixedLhe();
    const std::size_t last = text.rfind("<event ");
    for (const std::size_t size : {last, last + 4, last + 20, last + 200, text.rfind("</event>") - 30}) {
        EXPECT_THAT(readText(text.substr(0, size)).cut, HasSubstr("at line"));
        EXPECT_THAT(results(), ElementsAre(Key(0), Key(2)));
    }
}

TEST_F(Me, ADamagedLheEventIsNamedByItsLine) {
    const std::string start = "<LesHouchesEvents>\n<event>\n";
    expectMalformed(start + "2000000000 1 1 1 1 0.1\n", "line 3: an event may have up to 10000");
    expectMalformed(start + "2 1 1 1 1 0.1\n21 -1 0 0 0 0 0 0 1 1 0\n</event>\n",
                    "line 5: a particle's line needs 11");
    expectMalformed(start + "1 1 1 1 1 0.1\n21 -1 0 0 0 0 0 **** 1 1 0\n", "line 4: py is '****'");
    expectMalformed(start + "1 1 1 1 1 0.1\n21 1 7 0 0 0 0 0 1 1 0\n", "line 4: the mother is particle 7");
}

TEST_F(Me, CsvColumnsGoByNameInAnySpreadsheetsForm) {
    const std::string text = contentOf(sample("gg_ttg"));
    readText(text);
    const auto expected = results();
    std::string reversed;
    for (const std::string& line : linesOf(sample("gg_ttg"))) {
        std::vector<std::string> cells;
        std::istringstream row(line);
        for (std::string cell; std::getline(row, cell, ',');) {
            cells.insert(cells.begin(), cell);
        }
        reversed += fmt::format("note;{}\r\n", replaced(fmt::to_string(fmt::join(cells, ";")), ".", ","));
    }
    readText("\xEF\xBB\xBFMy points\r\n\r\n" + replaced(reversed, "px", "PX"));
    EXPECT_EQ(results(), expected);
}

TEST_F(Me, AFaultInACsvFileIsNamed) {
    const std::string text = contentOf(sample("gg_ttg"));
    expectRefusal(replaced(text, "py_tbar", "y"), "see to py_tbar");
    expectRefusal(replaced(text, "px_g3", "x"), "has columns of gg_ttg, but not px_g3");
    expectRefusal(replaced(text, ".", ","), "input:2: the row has more cells");
    expectMalformed(text + "750,0,0\n", "line 102: pz_g1 is ''");
}

TEST_F(Me, RefusesACsvFileOfAnotherProcessThanTheNamedOne) {
    EXPECT_EQ(me(sample("gg_ttg"), {"--process", "gg_tt"}).status, 2);
}

TEST_F(Me, AWarningOfOneEventIsInTheSingular) {
    expectMalformed(contentOf(sample("gg_ttg")) + "750,0,0\n", "1 event has no result");
}

TEST_F(Me, AnMe2ColumnIsOnlyCompared) {
    const std::vector<std::string> lines = linesOf(sample("gg_tt"));
    const std::size_t comma = lines[1].rfind(',') + 1;
    const std::string point = lines[1].substr(0, comma);
    const Outcome outcome = me(scratch().write("in.csv", fmt::format("{0}\n{1}nan\n{1}1e6\n", lines[0], point)));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.json.at("compared"), 1);
    EXPECT_THAT(outcome.json.at("warnings").dump(), HasSubstr("in event 1"));
    const db::Table written(scratch() / "me2.csv", {"event", "me2"});
    EXPECT_NEAR(written.number(1, 1), std::stod(lines[1].substr(comma)), 1e-10);
}

TEST_F(Me, NeverOverwritesItsInput) {
    scratch().write("in.csv", contentOf(sample("gg_tt")));
    EXPECT_EQ(call({"me", scratch() / "in.csv", "--force", "--out", scratch() / "in.csv"}).status, 2);
}

TEST_F(Me, AWrongTopMassIsNamed) {
    const auto points = scratch() / "points.csv";
    ASSERT_EQ(call({"phase-space", "--events", "40000", "--top-mass", "172.5", "--out", points}).status, 0);
    const Outcome wrong = me(points);
    EXPECT_EQ(wrong.status, 1);
    EXPECT_EQ(wrong.json.at("off_shell"), 40000);
    EXPECT_EQ(wrong.json.at("invalid"), 40000);
    EXPECT_THAT(wrong.json.at("warnings").dump(), HasSubstr("imply a mass of 172.5 GeV"));
    EXPECT_TRUE(me(points, {"--top-mass", "172.5", "--precision", "f32"}).json.at("warnings").empty());
    EXPECT_THAT(linesOf(scratch() / "me2.csv").back(), testing::StartsWith("39999,"));
}

TEST_F(Me, AnUnbalancedEventIsNamed) {
    const std::string header = linesOf(sample("gg_ttg")).at(0);
    const Outcome pole =
        me(scratch().write("pole.csv", header + "\n9,0,0,9,9,0,0,-9,173,0,0,0,173,0,0,0,5,0,0,5,0.1\n"));
    EXPECT_EQ(pole.status, 1);
    EXPECT_EQ(pole.json.at("invalid"), 1);
    EXPECT_THAT(pole.json.at("warnings").dump(),
                testing::AllOf(HasSubstr("unbalanced"), HasSubstr("event 0, line 2")));
    EXPECT_THAT(linesOf(scratch() / "me2.csv"), ElementsAre("event,me2", "0,"));
}

TEST_F(Me, AGluonInUnknownColumnsLeavesItsEventsWithoutAResult) {
    std::string text = contentOf(sample("gg_ttgg"));
    for (std::size_t at = text.find("_g4"); at != std::string::npos; at = text.find("_g4")) {
        text[at + 1] = 'j';
    }
    for (const char* backend : {"cpu", "aie"}) {
        const Outcome outcome = me(scratch().write("other.csv", text), {"--backend", backend});
        EXPECT_EQ(outcome.status, 1) << backend;
        EXPECT_EQ(outcome.json.at("invalid"), 40) << backend;
        EXPECT_EQ(outcome.json.at("unbalanced"), 40) << backend;
        EXPECT_EQ(linesOf(scratch() / "me2.csv").at(1), "0,") << backend;
    }
}

TEST_F(Me, SpeedGivesACheckedRateBesideThePeers) {
    const Arguments speed{
        "speed",     "me",
        "--events",  "40",
        "--seconds", "0.01",
        "--peer",    "echo 'EvtsPerSec[MECalcOnly] (3a) = ( 2.500000e+05                 )  sec^-1'"};
    const Outcome outcome = call(speed);
    EXPECT_EQ(outcome.json.at("results_match"), true);
    EXPECT_EQ(outcome.json.at("compared"), 40);
    EXPECT_EQ(outcome.json.at("peer_items_per_s"), 2.5e5);
}

TEST_F(Me, SpeedRefusesAPeerThatPrintsNoRate) {
    EXPECT_EQ(call({"speed", "me", "--events", "40", "--seconds", "0.01", "--peer", "true"}).status, 2);
}

TEST(EnergyMeter, AddsUpRaplsPackagesAcrossAWrap) {
    const Scratch folder;
    EXPECT_EQ(bench::EnergyMeter(Backend::Cpu, folder / "absent").joules(), std::nullopt);
    for (const auto& [zone, name] :
         {std::pair{"intel-rapl:0", "package-0"}, {"intel-rapl:1", "package-1"}, {"intel-rapl:0:0", "core"}}) {
        std::filesystem::create_directory(folder / zone);
        folder.write(zone + std::string("/name"), name);
        folder.write(zone + std::string("/energy_uj"), "9000000");
        folder.write(zone + std::string("/max_energy_range_uj"), "10000000");
    }
    bench::EnergyMeter meter(Backend::Cpu, folder / "");
    folder.write("intel-rapl:0/energy_uj", "9500000");
    folder.write("intel-rapl:0:0/energy_uj", "9400000");
    folder.write("intel-rapl:1/energy_uj", "1000000");
    EXPECT_EQ(meter.joules(), 2.5);
}

}  // namespace
}  // namespace beambench::test
