#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "beambench/errors.hpp"
#include "bench/workloads/vertex/study.hpp"
#include "support/on_backend.hpp"

namespace beambench::vertex {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

/// Lines about points that the test chooses.
class Scene {
public:
    struct Collision {
        double x = 0;
        double y = 0;
        double z = 0;
        std::size_t lines = 30;
        double t = 0;
        double tErr = 10;
        double blurMm = 0;
        double jitterNs = 0;
    };

    explicit Scene(unsigned seed = 1) : random_(seed) {}

    Scene& add(const Collision& c) {
        for (std::size_t i = 0; i < c.lines; ++i) {
            const double phi = within(std::numbers::pi);
            const double slope = within(2);
            const double along = within(20);
            const auto at = [&](double centre, double direction) {
                return static_cast<float>(centre + within(c.blurMm) + (along * direction));
            };
            lines.push_back({at(c.x, std::cos(phi)), at(c.y, std::sin(phi)), at(c.z, slope),
                             static_cast<float>(std::cos(phi)), static_cast<float>(std::sin(phi)),
                             static_cast<float>(slope), c.t + within(c.jitterNs), c.tErr});
        }
        return *this;
    }

    double within(double half) { return std::uniform_real_distribution<>(-1, 1)(random_) * half; }
    void shuffle() { std::ranges::shuffle(lines, random_); }

    std::vector<Line> lines;

private:
    std::mt19937_64 random_;
};

auto isAt(double z, std::uint32_t lines, double withinMm = 1e-4) {
    return AllOf(Field("z", &Vertex::z, DoubleNear(z, withinMm)), Field("lines", &Vertex::lines, lines));
}

class Vertexer : public test::OnBackend {
protected:
    static Result find(std::span<const Line> lines, const Cuts& cuts = {}, const Beam& beam = {}) {
        return makeEngine({.cuts = cuts, .assignsLines = true}, GetParam())->find(lines, beam);
    }
};

TEST_P(Vertexer, FindsWhereExactLinesMeet) {
    const Result result = find(Scene().add({.x = 3.2, .y = -1.9, .z = 101.5, .t = 75}).lines, {}, {3, -2});
    ASSERT_THAT(result.vertices, ElementsAre(isAt(101.5, 30)));
    const Vertex& vertex = result.vertices[0];
    EXPECT_NEAR(vertex.x, 3.2, 1e-5);
    EXPECT_NEAR(vertex.y, -1.9, 1e-5);
    EXPECT_EQ(vertex.t, 75);
    EXPECT_EQ(vertex.tErr, 10);
    EXPECT_LT(vertex.meanSquare, 1e-9);
}

TEST_P(Vertexer, GivesTheErrorsOfACaseDoneByHand) {
    // Along x and along y, each 0.01 above and below: A = diag(2, 2, 4), and the scatter is 4e-4 in zz alone.
    const std::vector<Line> lines{
        {0, 0, 0.01F, 1, 0, 0}, {0, 0, -0.01F, 1, 0, 0}, {0, 0, 0.01F, 0, 7, 0}, {0, 0, -0.01F, 0, -1, 0}};
    const Result result = find(lines);
    ASSERT_THAT(result.vertices, ElementsAre(isAt(0, 4)));
    EXPECT_NEAR(result.vertices[0].meanSquare, 1e-4, 1e-10);
    const double pooled = 4e-4 / 5 * 3 / 8;
    EXPECT_THAT(result.vertices[0].covariance,
                testing::Pointwise(DoubleNear(1e-11),
                                   std::array{pooled / 2, 0.0, 0.0, pooled / 2, 0.0, (4e-4 / 16) + (pooled / 4)}));
}

TEST_P(Vertexer, ItsCovarianceIsTheScatterOfItsResults) {
    Scene scene;
    for (int i = 0; i < 1000; ++i) {
        scene.add({.lines = 25, .t = 100.0 * i, .blurMm = 0.05});
    }
    std::array<bench::Moments, 3> pulls;
    for (const Vertex& v : find(scene.lines).vertices) {
        pulls[0].add(v.x / std::sqrt(v.covariance[0]));
        pulls[1].add(v.y / std::sqrt(v.covariance[3]));
        pulls[2].add(v.z / std::sqrt(v.covariance[5]));
    }
    for (const bench::Moments& pull : pulls) {
        EXPECT_EQ(pull.count(), 1000);
        EXPECT_NEAR(pull.rms(), 1.03, 0.08);
    }
}

TEST_P(Vertexer, RefitsWithoutTheLinesBeyondThePairCut) {
    Scene scene;
    scene.add({.z = 5});
    scene.lines.push_back({0, 0.9F, 5.3F, 1, 0, 0});
    EXPECT_THAT(find(scene.lines).vertices, ElementsAre(isAt(5, 30)));
    EXPECT_THAT(find(scene.lines, {.pairCut = 2}).vertices, ElementsAre(isAt(5, 31, 0.1)));
}

TEST_P(Vertexer, SaysWhichLineWentToWhichVertex) {
    Scene scene;
    scene.add({.z = 5, .lines = 4, .t = 50}).add({.z = -9, .lines = 700}).add({.z = 30, .lines = 1});
    scene.lines.push_back({0, 0.9F, -9.3F, 1, 0, 0});
    scene.lines.push_back({NAN, 0, 0, 1, 0, 0});
    std::vector<std::int32_t> expected(4, 1);
    expected.resize(704, 0);
    expected.resize(707, kNoVertex);
    EXPECT_EQ(find(scene.lines).vertexOfLine, expected);
    EXPECT_THAT(makeEngine({}, GetParam())->find(scene.lines, {}).vertexOfLine, IsEmpty());
}

TEST_P(Vertexer, CollisionsAtOneZDoNotHideEachOther) {
    Scene scene;
    scene.add({.z = 7, .lines = 6, .t = 20})
        .add({.z = 7, .lines = 3000})
        .add({.z = 7, .lines = 9, .t = -20})
        .shuffle();
    EXPECT_THAT(find(scene.lines).vertices, ElementsAre(isAt(7, 9), isAt(7, 3000), isAt(7, 6)));
}

TEST_P(Vertexer, ALineWithALongIntervalDoesNotMergeThem) {
    Scene scene;
    scene.add({.z = 7, .lines = 10, .t = -10})
        .add({.z = 7, .lines = 12, .t = 10})
        .add({.z = 7, .lines = 1, .tErr = 20});
    const Result result = find(scene.lines);
    ASSERT_THAT(result.vertices, ElementsAre(isAt(7, 11), isAt(7, 13)));
    EXPECT_EQ(result.vertices[0].t, -10);
    EXPECT_EQ(result.vertexOfLine.back(), 1) << "a shared line goes to the larger vertex";
}

TEST_P(Vertexer, ItsTimeIsWhatItsLinesHaveInCommon) {
    Scene scene;
    scene.add({.lines = 5, .t = 1e15, .tErr = 4}).add({.lines = 5, .t = 1e15 + 6, .tErr = 4});
    EXPECT_THAT(find(scene.lines).vertices,
                ElementsAre(AllOf(isAt(0, 10), Field(&Vertex::t, 1e15 + 3), Field(&Vertex::tErr, 1))));
    // Both overlap the sharp line that is their peak, but not each other.
    scene = Scene();
    scene.add({.lines = 5, .t = -5, .tErr = 4}).add({.lines = 5, .t = 5, .tErr = 4}).add({.lines = 3, .tErr = 2});
    EXPECT_THAT(find(scene.lines).vertices,
                ElementsAre(AllOf(isAt(0, 13), Field(&Vertex::t, 0), Field(&Vertex::tErr, 1))));
}

TEST_P(Vertexer, TheCutsRemoveLesserVerticesOfTheSameTime) {
    Scene scene;
    scene.add({.z = 0, .lines = 100})
        .add({.z = 2, .lines = 20})
        .add({.z = 50, .lines = 8})
        .add({.z = 50, .lines = 4, .t = 99});
    Cuts cuts{.duplicateZ = 1, .debrisLines = 8, .significance = 0};
    EXPECT_THAT(find(scene.lines, cuts).vertices,
                ElementsAre(isAt(0, 100), isAt(2, 20), isAt(50, 8), isAt(50, 4)));
    cuts = {.duplicateZ = 3, .debrisLines = 9, .significance = 0};
    const Result result = find(scene.lines, cuts);
    EXPECT_THAT(result.vertices, ElementsAre(isAt(0, 100), isAt(50, 4)));
    EXPECT_EQ(result.rejected, (Result::Rejected{.duplicates = 1, .debris = 1}));
    cuts.significance = 0.70;  // the root of 128 is 11.3
    EXPECT_EQ(find(scene.lines, cuts).rejected.debris, 0);
    cuts.significance = 0.71;
    EXPECT_EQ(find(scene.lines, cuts).rejected.debris, 1);
}

TEST_P(Vertexer, SaysWhyAPeakGaveNoVertex) {
    Scene scene;
    scene.add({.z = -20, .lines = 2}).add({.x = 0.2, .z = 20});
    for (int i = 0; i < 40; ++i) {
        scene.lines.push_back({0.001F * static_cast<float>(i), 0, 0, 0.3F, 0.5F, 0.7F});
    }
    const Result result = find(scene.lines, {.beamRadius = 0.15});
    EXPECT_THAT(result.vertices, IsEmpty());
    EXPECT_EQ(result.rejected, (Result::Rejected{.parallel = 1, .fewLines = 1, .offBeam = 1}));
}

TEST_P(Vertexer, CountsTheLinesThatItCannotUse) {
    EXPECT_THAT(find({}).vertices, IsEmpty());
    std::vector<Line> bad{{1, 1, 1, 0, 0, 0},
                          {0, 0, 0, 1, 0, 0, 0, -1},
                          {0, 0, 0, 0, 0, 1},
                          {0, 0, 250, 1, 0, 0},
                          {0, 9, 0, 1, 0, 0}};
    for (const float value : {NAN, INFINITY, -INFINITY, 3e38F}) {
        for (float Line::* member : {&Line::x, &Line::y, &Line::z, &Line::dx, &Line::dy, &Line::dz}) {
            bad.emplace_back(Line{0, 0, 0, 1, 0, 0}).*member = value;
        }
        bad.push_back({0, 0, 0, 1, 0, 0, value, 1});
        bad.push_back({0, 0, 0, 1, 0, 0, 1, value});
    }
    const Result::Dropped dropped{.invalid = 34, .alongBeam = 1, .outside = 2};
    EXPECT_EQ(find(bad).dropped, dropped);
    Scene scene;
    scene.lines = bad;
    scene.add({}).shuffle();
    const Result result = find(scene.lines);
    EXPECT_THAT(result.vertices, ElementsAre(isAt(0, 30)));
    EXPECT_EQ(result.dropped, dropped);
}

TEST_P(Vertexer, RefusesCutsThatMeanNothing) {
    for (const Cuts& cuts : {Cuts{.maxZ = 0}, {.window = NAN}, {.pairCut = -1}, {.minLines = 1}}) {
        EXPECT_THROW(static_cast<void>(find({}, cuts)), InputError);
    }
}

TEST_P(Vertexer, RefusesABeamThatIsNotFinite) {
    EXPECT_THROW(static_cast<void>(find({}, {}, {0, NAN})), InputError);
}

TEST_P(Vertexer, RefusesLanesThatAreNoPowerOfTwo) {
    EXPECT_THROW(static_cast<void>(makeEngine({{}, 3}, GetParam())), InputError);
}

TEST_P(Vertexer, TakesAPeakForEveryThreeLines) {
    Scene scene;
    for (int i = 0; i < 3000; ++i) {
        scene.add({.lines = 3, .t = 50.0 * i, .tErr = 0});
    }
    EXPECT_EQ(find(scene.lines).vertices.size(), 3000);
}

/// Intervals of all lengths, close collisions, stray lines and repeated ones.
std::vector<Line> tangle(unsigned seed) {
    Scene scene(seed);
    for (int i = 0; i < 60; ++i) {
        const double tErr = seed % 3 == 0 ? 10 : std::exp(scene.within(2));
        scene.add({.x = scene.within(0.2),
                   .z = scene.within(8),
                   .lines = static_cast<std::size_t>(std::exp(3 + scene.within(3))),
                   .t = std::round(scene.within(5)) * 20,
                   .tErr = tErr,
                   .blurMm = i % 10 == 0 ? 2 : 0.1,
                   .jitterNs = seed % 2 == 0 ? 0 : tErr});
    }
    scene.add({.lines = 3, .t = seed % 5 == 0 ? 1e20 : 0, .tErr = seed % 7 == 0 ? 1e6 : 1});
    const std::vector<Line> repeated(scene.lines.begin(), scene.lines.begin() + 50);
    scene.lines.insert(scene.lines.end(), repeated.begin(), repeated.end());
    scene.shuffle();
    return scene.lines;
}

void expectSame(const Result& found, const Result& expected) {
    ASSERT_LT(bench::differenceOf(found, expected), 1e-5);
    EXPECT_EQ(found.vertexOfLine, expected.vertexOfLine);
    for (std::size_t i = 0; i < found.vertices.size(); ++i) {
        const Vertex& other = expected.vertices[i];
        EXPECT_EQ(found.vertices[i].tErr, other.tErr);
        EXPECT_NEAR(found.vertices[i].meanSquare, other.meanSquare, 1e-7);
        const double size = other.covariance[0] + other.covariance[3] + other.covariance[5];
        EXPECT_THAT(found.vertices[i].covariance, testing::Pointwise(DoubleNear(1e-3 * size), other.covariance));
    }
}

// The tests below, and results_match, rely on this comparison.
TEST(VertexDifference, ShowsAVertexThatMovedOrIsMissing) {
    const Result expected{.vertices = {{.z = 5, .lines = 30}}};
    EXPECT_EQ(bench::differenceOf(expected, expected), 0);
    for (const Result& other : {Result{},
                                {.vertices = {{.z = 5.01, .lines = 30}}},
                                {.vertices = {{NAN, NAN, NAN, 0, 0, 30}}},
                                {.vertices = {{.z = 5, .lines = 29}}}}) {
        EXPECT_FALSE(bench::differenceOf(other, expected) < bench::kSameVertexMm);
    }
}

class FastVertexer : public Vertexer {};

TEST_P(FastVertexer, AgreesWithTheReferenceOnTangledInput) {
    const auto engine = makeEngine({.assignsLines = true}, GetParam());
    for (unsigned seed = 1; seed <= 42; ++seed) {
        SCOPED_TRACE(seed);
        const std::vector<Line> lines = tangle(seed);
        const Result expected = makeEngine({.assignsLines = true}, Backend::Reference)->find(lines, {});
        EXPECT_GT(expected.vertices.size(), 10);
        expectSame(engine->find(lines, {}), expected);
    }
}

TEST_P(FastVertexer, GivesTheSameBitsEachTime) {
    const bench::TimeFrame frame({}, 0);
    const auto engine = makeEngine({pbPbCuts()}, GetParam());
    const auto numbers = [&] {
        std::vector<double> all;
        for (const Vertex& v : engine->find(frame.lines, {}).vertices) {
            all.insert(all.end(), {v.x, v.y, v.z, v.t, v.meanSquare});
            all.insert(all.end(), v.covariance.begin(), v.covariance.end());
        }
        return all;
    };
    const std::vector<double> first = numbers();
    EXPECT_GT(first.size(), 1000);
    for (unsigned again = 1; again < 4; ++again) {
        static_cast<void>(engine->find(tangle(again), {}));
        EXPECT_EQ(numbers(), first);
    }
}

class GpuVertexer : public Vertexer {};

TEST_P(GpuVertexer, FitsLinesInGpuMemoryWithAnyNumberOfLanes) {
    const std::vector<Line> lines = tangle(1);
    const Buffer onDevice = cuda::copyToDevice(std::as_bytes(std::span(lines)));
    const Result expected = makeEngine({}, Backend::Cpu)->find(lines, {});
    for (unsigned lanes = 1; lanes <= 64; lanes *= 2) {
        SCOPED_TRACE(lanes);
        expectSame(makeEngine({{}, lanes}, Backend::Cuda)->find({onDevice.as<Line>(), lines.size()}, {}),
                   expected);
    }
}

INSTANTIATE_TEST_SUITE_P(, Vertexer, testing::Values(Backend::Reference, Backend::Cpu, Backend::Cuda),
                         test::OnBackend::name);
INSTANTIATE_TEST_SUITE_P(, FastVertexer, testing::Values(Backend::Cpu, Backend::Cuda), test::OnBackend::name);
INSTANTIATE_TEST_SUITE_P(, GpuVertexer, testing::Values(Backend::Cuda), test::OnBackend::name);

TEST(FindBeam, IsNotMisledByStrayLines) {
    Scene scene;
    for (int i = 0; i < 20; ++i) {
        scene.add({.x = 12, .y = -7, .z = 5.0 * i, .blurMm = 0.05});
    }
    scene.add({.x = 40, .lines = 150, .blurMm = 30}).lines.push_back({NAN, 0, 0, 1, 0, 0});
    const Beam beam = findBeam(scene.lines).value_or(Beam{});
    EXPECT_NEAR(beam.x, 12, 0.01);
    EXPECT_NEAR(beam.y, -7, 0.01);
}

TEST(FindBeam, GivesNothingWhereNoLinesCross) {
    EXPECT_FALSE(findBeam({}));
    EXPECT_FALSE(findBeam(std::vector<Line>{{0, 0, 0, 1, 2, 3}, {1, 0, 0, -2, -4, 1}, {0, 0, 0, 0, 0, 1}}));
}

}  // namespace
}  // namespace beambench::vertex
