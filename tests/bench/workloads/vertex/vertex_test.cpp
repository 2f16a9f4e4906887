#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include <future>

#include "beambench/errors.hpp"
#include "bench/workloads/vertex/study.hpp"
#include "db/table.hpp"
#include "db/vertex_files.hpp"
#include "support/cli.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using vertex::Vertex;

TEST(TimeFrame, HasTheSizesOfPbPb) {
    const bench::FrameSource source;
    const bench::TimeFrame frame(source, 3);
    EXPECT_NEAR(static_cast<double>(frame.lines.size()), 200000, 10000);
    EXPECT_EQ(frame.truth.size(), 140);
    EXPECT_EQ(std::ranges::max(frame.truth, {}, &Vertex::lines).lines, 6000);
    EXPECT_NEAR(2 * frame.lines[0].tErr, 14820, 1);
    EXPECT_TRUE(std::ranges::is_sorted(frame.lines, {}, &vertex::Line::t));
}

TEST(TimeFrame, IsTheSameOnlyForTheSameSeedAtTheSameIndex) {
    bench::FrameSource source;
    const bench::TimeFrame frame(source, 3);
    EXPECT_EQ(bench::TimeFrame(source, 3).lines.back().z, frame.lines.back().z);
    EXPECT_NE(bench::TimeFrame(source, 4).lines.back().z, frame.lines.back().z);
    ++source.seed;
    EXPECT_NE(bench::TimeFrame(source, 3).lines.back().z, frame.lines.back().z);
}

TEST(VertexScore, CountsOneMatchForEachFindableCollision) {
    const std::vector<Vertex> known{{.z = 0, .t = 1, .lines = 20},
                                    {.z = 9, .t = 2, .lines = 20},
                                    {.z = 9.9, .t = 9, .lines = 3},
                                    {.z = 0, .t = 11, .lines = 20},
                                    {.z = 5, .t = 3, .lines = 19}};
    const auto at = [](double z) { return Vertex{.z = z, .t = 5, .tErr = 5}; };
    bench::VertexScore score{.apartMm = 1, .readoutNs = 10};
    score.add(std::vector{at(0.3), at(-0.1), at(9), at(5), at(7)}, known);
    EXPECT_EQ(score.findable, 2);
    EXPECT_EQ(score.matched, 1);
    EXPECT_EQ(score.fakes, 2);
    EXPECT_DOUBLE_EQ(score.medianZResidual(), 0.1);
}

TEST(VertexScore, AVertexAtNoNumberDiffersFromAnyOther) {
    EXPECT_EQ(bench::differenceOf({.vertices = {{.z = NAN}}}, {.vertices = {{.z = 0}}}), HUGE_VAL);
}

TEST(LineFile, ReadsWhatASpreadsheetSaved) {
    const Scratch scratch;
    const db::LineFile file = db::readLines(scratch.write(
        "a.csv",
        "\xEF\xBB\xBFRun 5\r\nDZ;dy;dx;z;y;X;note\r\n0,5;0;1;3;2;1,25;a\r\n\r\n0;NaN;1;-inf;0;1e99;b\r\n"));
    ASSERT_EQ(file.lines.size(), 2);
    EXPECT_THAT(file.lines[0], testing::FieldsAre(1.25, 2, 3, 1, 0, 0.5, 0, 0));
    EXPECT_EQ(file.firstInvalid, 5);
}

TEST(LineFile, NamesEachFault) {
    const Scratch scratch;
    for (const auto& [text, words] : {std::pair{"x,y,z,dx,dy\n", "dz"},
                                      {"x,y,z,dx,dy,dz\n1,2,3,4,5,six\n", "dz is 'six'"},
                                      {"x,y,z,dx,dy,dz,t\n1,2,3,4,5,6\n", "t is ''"},
                                      {"x,y,z,dx,dy,dz\n1,2,3,4,5,6,7\n", "more cells"}}) {
        const std::filesystem::path path = scratch.write("a.csv", text);
        EXPECT_THAT([&] { static_cast<void>(db::readLines(path)); },
                    ThrowsMessage<InputError>(testing::AllOf(HasSubstr("a.csv"), HasSubstr(words))));
    }
}

TEST(LineFile, AnyDamageGivesAnErrorOrFiniteVertices) {
    const Scratch scratch;
    bench::FrameSource source;
    source.settings.frame = bench::VertexSettings::Frame::Pp;
    source.settings.frameLength = 0.002;
    db::writeLines(scratch / "whole.csv", db::Existing::Keep, bench::TimeFrame(source, 0).lines);
    const std::string whole = contentOf(scratch / "whole.csv");
    const auto engine = vertex::makeEngine({}, Backend::Cpu);
    EXPECT_TRUE(rc::check([&] {
        try {
            const std::vector<vertex::Line> lines = db::readLines(scratch.write("a.csv", mutated(whole))).lines;
            for (const Vertex& v :
                 engine->find(lines, vertex::findBeam(lines).value_or(vertex::Beam{})).vertices) {
                RC_ASSERT(std::isfinite(v.x + v.y + v.z + v.t + v.covariance[5]));
            }
        } catch (const InputError& error) {
            RC_ASSERT(std::string(error.what()).find("a.csv") != std::string::npos);
        }
    }));
}

class VertexCommand : public Cli {
protected:
    Outcome writeFrame() {
        return call({"time-frame", "--frame", "pp", "--seed", "3", "--set", "vertex.frame_length=0.1", "--out",
                     scratch() / "f"});
    }

    void expectRecorded(const std::string& name, const char* big, int findable, int matched) {
        const std::filesystem::path folder = outsideData("vertices/" + name);
        SKIP_WITHOUT(folder);
        const db::Table spot(folder / "beamspot.csv", {"x", "y"});
        for (const Arguments& beam :
             {Arguments{"--beam=" + spot.text(0, 0) + "," + spot.text(0, 1)}, Arguments{}}) {
            Arguments arguments{
                "vertex", folder / "lines.csv", "--truth", folder / "vertices.csv", "--least-lines", big};
            arguments.insert(arguments.end(), beam.begin(), beam.end());
            const auto [status, json] = call(arguments);
            ASSERT_EQ(status, 0);
            EXPECT_EQ(json["findable"], findable);
            EXPECT_GE(json["matched"], matched);
            EXPECT_LE(json["fake_rate"], 0.03);
            EXPECT_LT(json["median_z_residual_um"], 40);
            EXPECT_NEAR(json["beam"]["x"], spot.number(0, 0), 0.03);
            EXPECT_NEAR(json["beam"]["y"], spot.number(0, 1), 0.03);
        }
    }
};

TEST_F(VertexCommand, FindsTheVerticesOfActs) {
    expectRecorded("acts_mu20", "10", 18, 17);
}

TEST_F(VertexCommand, FindsTheVerticesOfCms) {
    expectRecorded("cms_minbias", "20", 63, 56);
}

TEST_F(VertexCommand, FindsTheVerticesOfAWrittenFrame) {
    ASSERT_EQ(writeFrame().json["collisions"], 210);
    const Arguments find{
        "vertex", scratch() / "f/lines.csv", "--truth", scratch() / "f/vertices.csv", "--preset", "pp",
        "--out",  scratch() / "found.csv"};
    const auto [status, json] = call(find);
    ASSERT_EQ(status, 0);
    EXPECT_GT(json["efficiency"], 0.95);
    EXPECT_EQ(json["beam"]["from"], "lines");
    EXPECT_THAT(linesOf(scratch() / "found.csv").front(), testing::StartsWith("x,y,z,t,n_lines,"));
    EXPECT_EQ(json["vertices"], db::readVertices(scratch() / "found.csv").size());
}

TEST_F(VertexCommand, KeepsFilesThatExist) {
    ASSERT_EQ(writeFrame().status, 0);
    EXPECT_EQ(writeFrame().status, 2);
    EXPECT_EQ(call({"vertex", scratch() / "f/lines.csv", "--out", scratch().write("found.csv", "older")}).status,
              2);
}

TEST_F(VertexCommand, ReplacesOnlyItsOwnTableOfLinesWithoutForce) {
    const Arguments find{"vertex", scratch().write("a.csv", "x,y,z,dx,dy,dz\n0,0,0,1,0,0\n"), "--out",
                         scratch() / "b.csv"};
    const auto second = scratch().write("b.lines.csv", "notes\n");
    EXPECT_EQ(call(find).status, 2);
    EXPECT_FALSE(std::filesystem::exists(scratch() / "b.csv"));
    std::ignore = scratch().write("b.lines.csv", "line,vertex\n0,7\n");
    EXPECT_EQ(call(find).json["lines_file"], second.string());
    EXPECT_THAT(linesOf(second), testing::ElementsAre("line,vertex", "0,-1"));
}

TEST_F(VertexCommand, WritesItsTableOfLinesIntoAPipeOfThatName) {
    const auto pipe = scratch() / "b.lines.csv";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    auto rows = std::async(std::launch::async, [&] { return linesOf(pipe); });
    EXPECT_EQ(
        call({"vertex", scratch().write("a.csv", "x,y,z,dx,dy,dz\n0,0,0,1,0,0\n"), "--out", scratch() / "b.csv"})
            .status,
        0);
    EXPECT_THAT(rows.get(), testing::ElementsAre("line,vertex", "0,-1"));
}

TEST_F(VertexCommand, NeverOverwritesItsInput) {
    const auto lines = scratch().write("a.csv", "x,y,z,dx,dy,dz\n0,0,0,1,0,0\n");
    EXPECT_EQ(call({"vertex", lines, "--out", lines, "--force"}).status, 2);
}

TEST_F(VertexCommand, RefusesABeamThatIsNotTwoNumbers) {
    ASSERT_EQ(writeFrame().status, 0);
    for (const char* beam : {"--beam=1", "--beam=nan,0", "--beam=a,b", "--beam=1,2,3"}) {
        EXPECT_EQ(call({"vertex", scratch() / "f/lines.csv", beam}).status, 2) << beam;
    }
}

TEST_F(VertexCommand, GivesNoVertexForNoLines) {
    const Outcome empty =
        call({"vertex", scratch().write("a.csv", "x,y,z,dx,dy,dz,t,t_err\n"), "--out", scratch() / "b.csv"});
    EXPECT_EQ(empty.status, 0);
    EXPECT_EQ(linesOf(scratch() / "b.csv").size(), 1);
}

TEST_F(VertexCommand, GivesNoVertexForParallelLines) {
    const auto [status, json] = call(
        {"vertex",
         scratch().write("a.csv", "x,y,z,dx,dy,dz\n0,0,0,1,0,0\n0,0.1,0,1,0,0\n0,0,0.1,1,0,0\nnan,0,0,1,0,0\n")});
    EXPECT_EQ(status, 0);
    EXPECT_EQ(json["vertices"], 0);
    EXPECT_EQ(json["rejected"]["parallel"], 1);
    EXPECT_EQ(json["dropped"]["invalid"], 1);
    EXPECT_EQ(json["beam"]["from"], "default");
}

TEST_F(VertexCommand, TheStudyChecksItsResults) {
    const Outcome study = call({"study", "vertex", "--frames", "2", "--set", "vertex.frame_length=0.2"});
    EXPECT_EQ(study.json["results_match"], true);
    EXPECT_GT(study.json["efficiency"], 0.97);
}

TEST_F(VertexCommand, SpeedChecksItsResults) {
    const auto [status, json] = call({"speed", "vertex", "--backend", "cpu", "--growth", "--seconds", "0.01",
                                      "--set", "vertex.frame_length=0.05"});
    EXPECT_EQ(status, 0);
    EXPECT_EQ(json["results_match"], true);
    for (const char* key : {"backend", "device", "items_per_s", "baseline_items_per_s", "ten_times_the_lines"}) {
        EXPECT_TRUE(json.contains(key)) << key;
    }
}

}  // namespace
}  // namespace beambench::test
