// What every backend of the inference engine must do.

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "beambench/errors.hpp"
#include "bench/workloads/inference/speed_suite.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/cuda/generator.hpp"
#include "engine/inference/half.hpp"
#include "engine/inference/levels.hpp"
#include "engine/inference/trial.hpp"
#include "support/mutation.hpp"
#include "support/networks.hpp"

namespace beambench::test {
namespace {

using namespace inference;
using bench::errorOfScale;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t kFree = Net::kFree;
constexpr std::array<Config, 3> kConfigs{{{}, {Precision::F16}, {Precision::F16, Precision::F16}}};

void expectAsReference(const Net& net, Backend backend, std::size_t rows = 75) {
    const Model model = net.model();
    std::vector<Numbers> inputs;
    for (const Port& port : model.inputs()) {
        inputs.push_back(noise(rows * port.size(), 1, inputs.size()));
    }
    const Numbers expected = evaluate(model, inputs, Backend::Reference);
    for (const Config& config : kConfigs) {
        EXPECT_LT(errorOfScale(evaluate(model, inputs, backend, config), expected),
                  bench::toleranceOf(config.precision))
            << model.inputs()[0].size() << " to " << model.outputs()[0].size() << " in "
            << precisionName(config.precision) << " with rows of " << precisionName(config.rows);
    }
}

// The tests below, and results_match, rely on this comparison.
TEST(ErrorOfScale, ShowsAResultThatIsWrongOrNoNumber) {
    const Numbers expected{1, 2, 3};
    EXPECT_EQ(errorOfScale(expected, expected), 0);
    for (const Numbers& other : {Numbers{1, 2.1F, 3}, Numbers{1, NAN, 3}}) {
        EXPECT_FALSE(errorOfScale(other, expected) < bench::toleranceOf(Precision::F16));
    }
}

class Networks : public OnBackend {};

TEST_P(Networks, ADenseLayerGivesWhatIsWorkedOutByHand) {
    Net net({kFree, 2});
    const std::string matrix = net.constant({2, 3}, {1, 2, 3, -4, 5, -6});
    net.then("Gemm", {matrix, net.constant({3}, {0.5, 0, 1})}).then("Relu");
    for (const Config& config : kConfigs) {
        EXPECT_EQ(evaluate(net.model(), {{1, 1, 2, -1}}, GetParam(), config), (Numbers{0, 7, 0, 6.5, 0, 13}));
    }
}

TEST_P(Networks, ChainsOfAnyWidthsMatchTheReference) {
    for (const Axes& widths : {Axes{246, 128, 128, 7},
                               {1, 1},
                               {3, 17, 5},
                               {102, 64, 32, 1},
                               {33, 256, 200, 130},
                               {608, 128, 10},
                               {20, 300, 513, 2},
                               {3000, 9},
                               {50, 50, 50, 50, 50, 50, 50, 4}}) {
        expectAsReference(chainOf(widths), GetParam());
    }
    for (const char* activation : {"LeakyRelu", "Elu", "Sigmoid", "Tanh", "Softmax"}) {
        expectAsReference(chainOf({10, 24, 6}, activation).then(activation), GetParam());
    }
    expectAsReference(chainOf({7, 16, 3}), GetParam(), 200003);
}

TEST_P(Networks, OtherGraphsMatchTheReference) {
    Net residual = chainOf({12, 40});
    const std::string skip = residual.output().last();
    residual.then("Tanh").dense(40, 40).then("Add", {skip}).then("Concat", {residual.addInput({kFree, 5})});
    expectAsReference(residual.with("axis", 1).dense(45, 3), GetParam());

    Net normalised({kFree, 9});
    normalised.then("Sub", {normalised.weights({9})}).dense(9, 4);
    normalised.then("BatchNormalization", {normalised.weights({4}), normalised.weights({4}),
                                           normalised.weights({4}), normalised.constant({4}, {1, 2, 0.5, 3})});
    expectAsReference(normalised.then("Relu").then("MatMul", {normalised.weights({4, 2})}), GetParam());

    Net image({kFree, 4, 6, 7});
    image.then("Conv", {image.weights({6, 2, 3, 2}), image.weights({6})}).with("group", 2);
    image.withList("pads", {1, 0, 1, 1}).withList("strides", {2, 1}).then("Relu");
    expectAsReference(image.then("Transpose").withList("perm", {0, 2, 3, 1}).then("Flatten").dense(126, 5),
                      GetParam());

    Net attention({kFree, 5, 8});
    const std::string tokens = attention.then("MatMul", {attention.weights({8, 6})}).last();
    attention.then("Transpose").withList("perm", {0, 2, 1}).node("MatMul", {tokens, attention.last()});
    expectAsReference(attention.then("Softmax").then("Reshape", {attention.integers({-1, 25})}), GetParam());
}

/// A graph with the operators that pool, cut, look up, rank and recur.
Net manyKinds() {
    Net net({kFree, 2, 9}, 17);
    net.then("Pad", {net.integers({0, 0, 1, 0, 0, 2})}).then("MaxPool").withList("kernel_shape", {3});
    net.withList("strides", {2}).with("ceil_mode", 1).then("LayerNormalization", {net.weights({6})});
    net.then("Transpose").withList("perm", {2, 0, 1});
    net.then("GRU", {net.weights({1, 12, 2}), net.weights({1, 12, 4}), net.weights({1, 24})});
    net.then("Slice", {net.integers({-1}), net.integers({-9}), net.integers({0}), net.integers({-2})});
    net.then("ReduceMean").withList("axes", {0, 1}).with("keepdims", 0).dense(4, 8).then("Softplus");
    net.then("Gather", {net.integers({7, 0, -2, 3})}).with("axis", 1).then("TopK", {net.integers({3})});
    return net.then("Tile", {net.integers({1, 2})}).then("Unsqueeze", {net.integers({-1})});
}

TEST_P(Networks, OperatorsOfEveryKindMatchTheReference) {
    const Model model = manyKinds().model();
    const Numbers rows = noise(std::size_t{18} * 300);
    EXPECT_LT(errorOfScale(evaluate(model, {rows}, GetParam()), evaluate(model, {rows}, Backend::Reference)),
              2e-5);
    for (const char* activation : {"Gelu", "Selu", "Mish", "HardSwish", "Softsign", "Erf", "Cos", "Abs"}) {
        expectAsReference(chainOf({10, 21, 6}, activation).then(activation), GetParam());
    }
}

TEST_P(Networks, ALayerBeforeADecisionStaysInSinglePrecision) {
    const Model model = chainOf({20, 64, 9}).then("ArgMax").with("axis", 1).model();
    const Numbers rows = noise(std::size_t{20} * 20000);
    EXPECT_EQ(evaluate(model, {rows}, GetParam(), {Precision::F16}), evaluate(model, {rows}, GetParam()));
}

TEST_P(Networks, AnIndexOutOfRangeOrAChoiceAmongNansGivesNan) {
    Net table({kFree, 1});
    table.node("Gather", {table.constant({3}, {5, 6, 7}), table.last()});
    const testing::Matcher<float> nan = testing::IsNan();
    EXPECT_THAT(evaluate(table.model(), {{0, -1, 3, -4, NAN, 1e30F}}, GetParam()),
                testing::ElementsAre(5, 7, nan, nan, nan, nan));
    EXPECT_THAT(evaluate(Net({kFree, 2}).then("ArgMax").with("axis", 1).model(), {{1, 2, NAN, 0}}, GetParam()),
                testing::ElementsAre(1, nan));
}

/// A GPU takes tiles of other sizes for other batches.
void expectSameBitsInAnyBatch(const Model& model, Backend backend, std::size_t count) {
    const Numbers rows = noise(model.inputs()[0].size() * count);
    for (const Config& config : kConfigs) {
        bench::Runner runner(model, config, backend, count);
        Numbers all;
        runner.apply(rows, all);
        for (std::size_t batch = 1; batch < count; batch = (3 * batch) + 1) {
            Numbers results;
            runner.apply(std::span(rows).last(batch * model.inputs()[0].size()), results);
            EXPECT_TRUE(std::ranges::equal(results, std::span(all).last(results.size()))) << batch;
        }
    }
}

TEST_P(Networks, ARowHasTheSameBitsInAnyBatch) {
    const bool onGpu = GetParam() == Backend::Cuda;
    expectSameBitsInAnyBatch(chainOf({246, 128, 128, 7}).model(), GetParam(), onGpu ? 40000 : 130);
    expectSameBitsInAnyBatch(chainOf({70, 600, 300, 9}, "Gelu").model(), GetParam(), onGpu ? 20000 : 50);
    expectSameBitsInAnyBatch(manyKinds().model(), GetParam(), 500);
}

class TunedNetworks : public OnBackend {};

INSTANTIATE_TEST_SUITE_P(Each, TunedNetworks, testing::Values(Backend::Cpu, Backend::Cuda), OnBackend::name);

TEST_P(TunedNetworks, OfTheSuiteMatchTheReference) {
    for (const bench::SuiteNetwork& network : bench::suiteNetworks()) {
        const Model model(network.onnx(), network.name);
        const Numbers rows = noise(model.inputs()[0].size() * 7);
        const Numbers expected = evaluate(model, {rows}, Backend::Reference);
        for (const Precision precision : {Precision::F32, Precision::F16}) {
            EXPECT_LT(errorOfScale(evaluate(model, {rows}, GetParam(), {precision}), expected),
                      bench::toleranceOf(precision))
                << network.name << " in " << precisionName(precision);
        }
    }
}

TEST_P(Networks, StepsThatUseAValueTwiceMatchTheReference) {
    for (const std::int64_t width : {24, 300}) {
        Net net({kFree, 11});
        const std::string sums =
            net.then("Mul", {net.last()}).then("Sub", {net.weights({11})}).dense(11, width).last();
        const std::string half = net.then("Mul", {net.constant({}, {0.5})}).last();
        net.node("Div", {sums, net.constant({}, {1.5})}).then("Erf").then("Add", {net.weights({width})});
        net.then("Mul", {half}).dense(width, 3);
        EXPECT_EQ(makeEngine(net.model(), {}, Backend::Cpu)->passes(), 1);
        expectAsReference(net, GetParam());
    }
}

TEST_P(Networks, ALayerThatHalvesWouldSpoilStaysInSinglePrecision) {
    // The first layer takes the small difference of two large numbers.
    Net net({kFree, 2});
    net.then("Add", {net.constant({}, {300})}).then("MatMul", {net.constant({2, 2}, {1, -1, -1, 1})});
    const Model model = net.then("Relu").dense(2, 30).then("Relu").dense(30, 3).model();
    const Numbers rows = noise(400);
    const Numbers found = evaluate(model, {rows}, GetParam(), {Precision::F16});
    EXPECT_LT(errorOfScale(found, evaluate(model, {rows}, Backend::Reference)), 2e-3);
    EXPECT_EQ(found == evaluate(model, {rows}, GetParam()), GetParam() == Backend::Reference);
}

TEST_P(Networks, ASampleShowsWhatRandomRowsDoNot) {
    Net net({kFree, 2});
    const Model model = net.then("MatMul", {net.constant({2, 1}, {1, -1})}).model();
    const std::vector<std::vector<double>> sample{{1000.25, 1000, 999.125, 999.25}};
    EXPECT_EQ(evaluate(model, {{1000.25, 1000}}, GetParam(), {.precision = Precision::F16, .sample = sample}),
              Numbers{0.25});
}

/// Dense layers of 8 bits, as Brevitas exports them. The units are powers of two, so FP32 computes them exactly.
Net quantisedChainOf(const Axes& widths, bool isSigned) {
    Net net({kFree, widths.front()});
    const auto quantised = [&](const std::string& from, float unit, bool withSign) {
        net.node("Quant", {from, net.constant({}, {unit}), net.constant({}, {0}), net.constant({}, {8})});
        net.graph().mutable_node()->rbegin()->set_domain("qonnx.custom_op.general");
        return net.with("signed", withSign ? 1 : 0).with("narrow", 0).last();
    };
    for (std::size_t i = 1; i < widths.size(); ++i) {
        const std::string rows = quantised(net.last(), 0x1p-5F, isSigned);
        net.node("MatMul", {rows, quantised(net.weights({widths[i - 1], widths[i]}, 0.05), 0x1p-9F, true)});
    }
    return net;
}

TEST_P(Networks, QuantisedLayersAreExact) {
    for (const auto& [widths, isSigned] :
         {std::pair{Axes{20, 30, 4}, true}, {{20, 600, 520, 4}, true}, {{20, 600, 520, 4}, false}}) {
        const Model model = quantisedChainOf(widths, isSigned).model();
        Numbers rows = noise(std::size_t{20} * (GetParam() == Backend::Cuda ? 9000 : 20));
        rows[47] = NAN;
        const Numbers found = evaluate(model, {rows}, GetParam());
        EXPECT_EQ(errorOfScale(found, evaluate(model, {rows}, Backend::Cpu)), 0);
        EXPECT_EQ(std::ranges::count_if(found, [](float number) { return std::isnan(number); }), 4);
    }
}

TEST(Levels, AQuantisedLayerBecomesAProductOfBytes) {
    for (const bool isSigned : {false, true}) {
        const Model model = quantisedChainOf({20, 30, 4}, isSigned).model();
        Program program = *model.program();
        multiplyLevels(program);
        EXPECT_EQ(
            std::ranges::count(program.operations, isSigned ? Bytes::Signed : Bytes::Unsigned, &Operation::bytes),
            2);
        const Columns rows = randomRows(model.inputs(), 50);
        EXPECT_EQ(resultsOf(program, rows, 50), resultsOf(*model.program(), rows, 50));
    }
}

TEST_P(Networks, IntegersWrapRoundAndDivideAsTheirTypesDo) {
    constexpr std::int64_t kInt8 = 3;
    constexpr std::int64_t kInt64 = 7;
    Net net({kFree, 1});
    net.then("Cast")
        .with("to", kInt64)
        .then("Mul", {net.integers({(1 << 30) + 1})})
        .then("Add", {net.integers({130})});
    net.then("Div", {net.integers({1})}).then("Cast").with("to", kInt8).then("Cast").with("to", 1);
    // The last product is past 2^53.
    EXPECT_THAT(evaluate(net.model(), {{0, 3.7F, -5, 1e7}}, GetParam()),
                testing::ElementsAre(-126, -123, 125, testing::Matcher<float>(testing::IsNan())));
}

TEST_P(Networks, NumbersBeyondTheRangeOfHalvesStayRight) {
    Net scaled({kFree, 3});
    scaled.then("Div", {scaled.constant({3}, {1e6, 3e9, 1e-7F})}).dense(3, 20).then("Relu").dense(20, 2);
    Net growing = chainOf({3, 20});
    growing.then("Relu").then("MatMul", {growing.weights({20, 20}, 1e5)}).then("Relu").dense(20, 2);
    Net wide = chainOf({3, 300});
    wide.then("Mul", {wide.constant({}, {3e4})}).then("Relu").dense(300, 300).then("Relu").dense(300, 2);
    for (const auto& [net, rows] : {std::pair{scaled, Numbers{2e6, -1e9, 1e-7F, 5e5, 4e9, -3e-7F}},
                                    {growing, noise(30)},
                                    {wide, noise(600)},
                                    {chainOf({3, 300, 300, 2}), noise(30, 1e7)},
                                    {chainOf({3, 20, 2}), noise(30, 1e7)}}) {
        EXPECT_LT(errorOfScale(evaluate(net.model(), {rows}, GetParam(), {Precision::F16}),
                               evaluate(net.model(), {rows}, Backend::Reference)),
                  5e-3);
    }
}

TEST_P(Networks, ANanSpoilsExactlyItsOwnRow) {
    Numbers rows = noise(100);
    for (const auto& [width, config] :
         {std::pair{16, kConfigs[0]}, {16, kConfigs[2]}, {700, kConfigs[0]}, {700, kConfigs[2]}}) {
        const Model model = chainOf({5, width, 2}).model();
        rows[17] = 0;
        const Numbers clean = evaluate(model, {rows}, GetParam(), config);
        rows[17] = NAN;
        const Numbers found = evaluate(model, {rows}, GetParam(), config);
        for (std::size_t i = 0; i < found.size(); ++i) {
            EXPECT_TRUE(i / 2 == 3 ? std::isnan(found[i]) : found[i] == clean[i]) << i;
        }
    }
}

TEST_P(Networks, AFixedBatchTakesAnyNumberOfRows) {
    Net fixed({16, 2, 3});
    fixed.then("Reshape", {fixed.integers({16, 6})}).dense(6, 4);
    EXPECT_EQ(fixed.model().rowsTogether(), 1);
    EXPECT_THAT(fixed.model().inputs()[0].shape, testing::ElementsAre(2, 3));
    expectAsReference(fixed, GetParam(), 37);
}

TEST_P(Networks, ACallWithoutItsMemoryIsRefused) {
    const auto engine = makeEngine(chainOf({4, 600, 600, 4}).then("Softmax").model(), {}, GetParam());
    alignas(kAlignment) std::array<float, 8> memory{};
    const std::array<const void*, 1> from{memory.data()};
    const std::array<void*, 1> to{memory.data()};
    EXPECT_NO_THROW(engine->run({0, from, to}));
    EXPECT_THAT([&] { engine->run({1, from, to}); }, ThrowsMessage<InputError>(HasSubstr("scratch")));
    EXPECT_THAT([&] { engine->run({1, from, {}}); }, ThrowsMessage<InputError>(HasSubstr("1 outputs")));
}

/// The bytes of a model's results, for rows and results that begin `shift` numbers after an aligned address.
std::vector<std::byte> resultsWhenShifted(const Model& model, const Config& config, Backend backend,
                                          std::size_t shift) {
    constexpr std::size_t kRows = 77;
    const bool half = config.rows == Precision::F16;
    const std::size_t numberBytes = half ? 2 : 4;
    const Numbers singles = noise(kRows * model.inputs()[0].size());
    std::vector<std::uint16_t> halves(singles.size());
    std::ranges::transform(singles, halves.begin(), toHalf);
    std::vector<std::byte> rows(shift * numberBytes);
    std::ranges::copy(half ? std::as_bytes(std::span(halves)) : std::as_bytes(std::span(singles)),
                      std::back_inserter(rows));
    std::vector<std::byte> results(kRows * model.outputs()[0].size() * numberBytes);

    const auto engine = makeEngine(model, config, backend);
    const bool onGpu = backend == Backend::Cuda;
    const auto allocate = [&](std::size_t bytes) {
        return onGpu ? cuda::allocateDevice(bytes) : allocateBuffer(backend, bytes);
    };
    const Buffer input = onGpu ? cuda::copyToDevice(rows) : Buffer();
    const Buffer output = allocate(results.size() + (shift * numberBytes));
    const Buffer scratch = allocate(engine->scratchBytes(kRows) + kAlignment);
    const std::byte* from = (onGpu ? input.as<std::byte>() : rows.data()) + (shift * numberBytes);
    std::byte* to = output.as<std::byte>() + (shift * numberBytes);
    engine->run({kRows, std::array<const void*, 1>{from}, std::array<void*, 1>{to}, scratch.bytes()});
    if (onGpu) {
        cuda::copyToHost(to, results);
    } else {
        std::copy_n(to, results.size(), results.begin());
    }
    return results;
}

TEST_P(Networks, RowsNeedOnlyTheAlignmentOfOneNumber) {
    // A GPU copies narrow rows to shared memory, padded or not, and reads wide ones where they are.
    for (const Model& model : {chainOf({7, 9, 3}).model(), chainOf({24, 9, 3}).model(), chainOf({2000, 5}).model(),
                               chainOf({16, 304}).model(), Net({Net::kFree, 7}).then("Softmax").model()}) {
        for (const Config& config : {Config{}, Config{Precision::F16}, Config{Precision::F16, Precision::F16}}) {
            const std::vector<std::byte> aligned = resultsWhenShifted(model, config, GetParam(), 0);
            ASSERT_NE(aligned, std::vector<std::byte>(aligned.size()));
            for (const std::size_t shift : {2U, 7U}) {
                EXPECT_EQ(resultsWhenShifted(model, config, GetParam(), shift), aligned)
                    << model.inputs()[0].size() << " wide, shifted by " << shift;
            }
        }
    }
}

TEST_P(Networks, ARowThatBeginsInsideANumberIsRefused) {
    const auto engine = makeEngine(Net({Net::kFree, 2}).then("Relu").model(), {}, GetParam());
    alignas(kAlignment) std::array<std::byte, 1024> memory{};
    const std::array<const void*, 1> from{&memory[1]};
    const std::array<void*, 1> to{&memory[16]};
    EXPECT_THAT([&] { engine->run({1, from, to, std::span(memory).subspan(32)}); },
                ThrowsMessage<InputError>(HasSubstr("the 4 bytes of a number")));
}

INSTANTIATE_TEST_SUITE_P(Each, Networks, testing::Values(Backend::Reference, Backend::Cpu, Backend::Cuda),
                         OnBackend::name);

TEST(NetworkSimd, EachInstructionSetOfThisProcessorMatchesTheReference) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        SCOPED_TRACE(hwy::TargetName(target));
        for (const char* activation : {"Relu", "Elu", "Tanh", "Softmax"}) {
            expectAsReference(chainOf({37, 70, 19, 1}, activation), Backend::Cpu);
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(Halves, EveryOneComesBack) {
    for (std::uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
        const float value = fromHalf(static_cast<std::uint16_t>(bits));
        ASSERT_TRUE(std::isnan(value) ? (bits & 0x7FFFU) > 0x7C00 : toHalf(value) == bits) << bits;
    }
    EXPECT_EQ(narrow(2049), 2048);
    EXPECT_EQ(narrow(2051), 2052);
}

void expectRefused(const std::string& onnx, const testing::Matcher<std::string>& message) {
    EXPECT_THAT([&] { Model(onnx, "net"); },
                ThrowsMessage<InputError>(AllOf(testing::StartsWith("net: "), message)));
}

TEST(Loading, ARefusalNamesItsCause) {
    expectRefused(chainOf({4, 4}).then("Det").then("Relu").then("Det").then("Unique").bytes(),
                  HasSubstr("'Det' (in node 'n2'), 'Unique' (in node 'n5')."));
    Net twice = chainOf({4, 4});
    const std::string sums = twice.last();
    expectRefused(twice.then("Softmax").with("axis", 7).node("Conv", {sums}).bytes(),
                  AllOf(HasSubstr("'n2' (Softmax)"), HasSubstr("'n3' (Conv)")));
    expectRefused(chainOf({4, 4}).dense(5, 2).bytes(), HasSubstr("'n2' (Gemm)"));
    expectRefused(chainOf({4, 4}).then("Add", {"nobody"}).bytes(), HasSubstr("nobody"));
    expectRefused(chainOf({4, 4}).then("Softmax").with("axis", 0).bytes(), HasSubstr("mixes the rows"));
    expectRefused(Net({kFree, kFree}).then("Relu").bytes(), HasSubstr("free axes"));
    expectRefused(chainOf({40, 40}).bytes().substr(0, 3000), HasSubstr("cut short"));
    expectRefused("version https://git-lfs.github.com/spec/v1\n", HasSubstr("Git LFS"));
    Net huge({kFree, 1});
    huge.node("ConstantOfShape", {huge.integers({1 << 20, 1 << 20})});
    expectRefused(huge.bytes(), HasSubstr("limit"));
}

TEST(Loading, ConstantsAreFoldedAsSinglePrecisionWould) {
    Net net({kFree, 1});
    const std::string x = net.last();
    net.node("Mul", {net.constant({}, {0.7F}), net.constant({}, {10})}).then("Floor").then("Add", {x});
    EXPECT_EQ(evaluate(net.model(), {{0}}, Backend::Reference), Numbers{7});
}

TEST(Loading, AChainWithItsScalingIsOnePass) {
    Net net({kFree, 30});
    net.then("Mul", {net.weights({30})}).dense(30, 64).then("Relu").then("Identity").dense(64, 1).then("Sigmoid");
    EXPECT_EQ(gpu::generate(*net.model().program(), {Precision::F16}, {90, 227 << 10}).passes.size(), 1);
}

TEST(Loading, AMutatedModelIsRefusedOrRuns) {
    Net net({kFree, 2, 3, 3});
    net.then("Conv", {net.weights({2, 2, 2, 2})}).withList("pads", {1, 0, 0, 1}).then("Transpose");
    net.withList("perm", {0, 3, 1, 2}).then("Reshape", {net.integers({0, -1})}).dense(18, 2);
    const std::string valid = net.then("Concat", {net.last()}).with("axis", 1).then("Softmax").bytes();
    Net spread({kFree, 2, 3});
    spread.then("ConvTranspose", {spread.weights({2, 1, 2})})
        .withList("strides", {2})
        .then("Resize", {"", spread.constant({3}, {1, 1, 2})});
    spread.then("CumSum", {spread.integers({2})}).then("Flatten").then("Cast").with("to", 6);
    spread.then("ScatterElements", {spread.last(), spread.last()}).with("axis", 1);
    const std::array all{valid, manyKinds().bytes(), spread.bytes(), quantisedChainOf({3, 4, 2}, true).bytes()};
    EXPECT_TRUE(rc::check([&] {
        try {
            const Model model(mutated(all.at(below(all.size()))), "net");
            for (const Backend backend : {Backend::Reference, Backend::Cpu}) {
                const bench::Runner runner(model, {}, backend, 2);
                runner.run(runner.capacity());
            }
            Program program = *model.program();
            multiplyLevels(program);
            std::ignore = gpu::generate(program, {}, {90, 227 << 10});
        } catch (const InputError& error) {
            RC_ASSERT(std::string_view(error.what()).starts_with("net: "));
        }
    }));
}

}  // namespace
}  // namespace beambench::test
