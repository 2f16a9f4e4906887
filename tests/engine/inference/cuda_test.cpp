// The compiler and its cache, which need no GPU, and the promises about streams, which do.

#include <gmock/gmock.h>

#include "bench/tagger/models.hpp"
#include "db/model_file.hpp"
#include "engine/cuda/runtime.hpp"
#include "engine/inference/backends.hpp"
#include "engine/inference/cuda/compiler.hpp"
#include "engine/inference/cuda/generator.hpp"
#include "engine/inference/halves.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"

namespace beambench::test {
namespace {

using namespace inference;

class Compiler : public testing::Test {
protected:
    void SetUp() override {
        if (!whyNoCompiler(90).empty()) {
            GTEST_SKIP() << whyNoCompiler(90);
        }
    }

    static gpu::Code codeOf(const Model& model, const Config& config = {}, gpu::Target target = {90, 227 << 10}) {
        Program program = *model.program();
        if (config.precision == Precision::F16) {
            chooseHalves(program, {});
        }
        return gpu::generate(program, config, target);
    }

    static auto isMachineCode() { return testing::Each(testing::StartsWith("\177ELF")); }
};

TEST_F(Compiler, MakesOneKernelOfANarrowNetwork) {
    const gpu::Code code = codeOf(Model(bench::tpcOnnx(), "net"), {Precision::F16, Precision::F16});
    EXPECT_EQ(code.passes.size(), 1);
    EXPECT_EQ(code.scratch, 0);
    EXPECT_THAT(gpu::loadableCode(code.texts, 90, nullptr), isMachineCode());
}

TEST_F(Compiler, GivesTheStepsOfARecurrentLayerTheSameCode) {
    const auto textsFor = [](std::int64_t steps) {
        Net net({Net::kFree, steps, 3});
        net.then("Transpose")
            .withList("perm", {1, 0, 2})
            .then("LSTM", {net.weights({1, 32, 3}), net.weights({1, 32, 8})});
        return codeOf(net.then("Transpose").withList("perm", {2, 0, 1, 3}).model()).texts.size();
    };
    EXPECT_LE(textsFor(100), textsFor(10) + 3);
}

TEST_F(Compiler, ServesOlderGpus) {
    const Model model = chainOf({20, 300, 8}).then("Softmax").model();
    for (const gpu::Target target : {gpu::Target{75, 64 << 10}, {86, 99 << 10}}) {
        EXPECT_THAT(gpu::loadableCode(codeOf(model, {Precision::F16}, target).texts, target.capability, nullptr),
                    isMachineCode());
    }
}

TEST_F(Compiler, MakesPtxForAGpuThatNvrtcDoesNotKnow) {
    constexpr int kUnknown = 85;  // no GPU has this capability
    if (!whyNoCompiler(kUnknown).empty()) {
        GTEST_SKIP() << whyNoCompiler(kUnknown);
    }
    const std::string ptx = gpu::loadableCode(codeOf(chainOf({4, 2}).model()).texts, kUnknown, nullptr).at(0);
    EXPECT_THAT(ptx, testing::HasSubstr(".target sm_80"));
}

TEST_F(Compiler, TakesItsCodeFromTheCache) {
    const Scratch scratch;
    db::KernelFolder cache(scratch / "kernels");
    const std::vector<std::string> text{codeOf(chainOf({4, 2}).model()).texts.at(0)};
    const std::vector<std::string> code = gpu::loadableCode(text, 90, &cache);
    const std::filesystem::path entry = *std::filesystem::directory_iterator(scratch / "kernels");
    const auto written = std::filesystem::last_write_time(entry);
    EXPECT_EQ(gpu::loadableCode(text, 90, &cache), code);
    EXPECT_EQ(std::filesystem::last_write_time(entry), written);
}

TEST_F(Compiler, MendsADamagedCacheEntry) {
    const Scratch scratch;
    db::KernelFolder cache(scratch / "kernels");
    const std::vector<std::string> text{codeOf(chainOf({4, 2}).model()).texts.at(0)};
    const std::vector<std::string> code = gpu::loadableCode(text, 90, &cache);
    const std::filesystem::path entry = *std::filesystem::directory_iterator(scratch / "kernels");
    std::filesystem::resize_file(entry, 100);
    EXPECT_EQ(gpu::loadableCode(text, 90, &cache), code);
    EXPECT_GT(std::filesystem::file_size(entry), code.at(0).size());
}

// NVRTC knows neither capability, so it makes PTX for 7.5 and for 8.0, which any newer GPU runs.
TEST(OlderGpus, GetCodeThatMatchesTheReference) {
    if (!cuda::probe().usable) {
        GTEST_SKIP() << cuda::probe().text;
    }
    constexpr std::size_t kRows = 20001;
    const Model model = chainOf({20, 600, 700, 40, 30, 8}).then("Softmax").model();
    const Numbers rows = noise(kRows * 20);
    const Numbers expected = evaluate(model, {rows}, Backend::Cpu);
    const Buffer input = cuda::copyToDevice(std::as_bytes(std::span(rows)));
    for (const auto& [capability, precision] :
         {std::pair{76, Precision::F32}, {85, Precision::F32}, {85, Precision::F16}}) {
        Program program = *model.program();
        if (precision == Precision::F16) {
            chooseHalves(program, {});
        }
        const auto engine = makeCudaEngine(program, {precision}, capability);
        const Buffer scratch = cuda::allocateDevice(engine->scratchBytes(kRows));
        for (const std::size_t count : {std::size_t{50}, kRows}) {
            const Buffer output = cuda::allocateDevice(count * 8 * sizeof(float));
            engine->run(
                {count, std::array{input.as<const void>()}, std::array{output.as<void>()}, scratch.bytes()});
            Numbers results(count * 8);
            cuda::copyToHost(output.as<void>(), std::as_writable_bytes(std::span(results)));
            EXPECT_LT(bench::errorOfScale(results, std::span(expected).first(results.size())),
                      bench::toleranceOf(precision))
                << capability << " in " << precisionName(precision);
        }
    }
}

// A capture fails at any allocation or synchronisation, and misses work on another stream.
TEST(Streams, ACallCanBeCapturedInAGraph) {
    if (!cuda::probe().usable) {
        GTEST_SKIP() << cuda::probe().text;
    }
    constexpr std::size_t kRows = 1001;
    const Model model = chainOf({20, 600, 8}).then("Softmax").model();
    const Numbers rows = noise(kRows * 20);
    const auto engine = makeEngine(model, {}, Backend::Cuda);
    const Buffer input = cuda::copyToDevice(std::as_bytes(std::span(rows)));
    const Buffer output = cuda::allocateDevice(kRows * 8 * sizeof(float));
    const Buffer scratch = cuda::allocateDevice(engine->scratchBytes(kRows));
    const cuda::Stream stream = cuda::makeStream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    cuda::check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "beginning the capture");
    engine->run(
        {kRows, std::array{input.as<const void>()}, std::array{output.as<void>()}, scratch.bytes(), stream.get()});
    cuda::check(cudaStreamEndCapture(stream.get(), &graph), "ending the capture");

    Numbers results(kRows * 8);
    cuda::copyToHost(output.as<void>(), std::as_writable_bytes(std::span(results)));
    EXPECT_EQ(results, Numbers(results.size()));
    cuda::check(cudaGraphInstantiateWithFlags(&ready, graph, 0), "making the graph");
    cuda::check(cudaGraphLaunch(ready, stream.get()), "launching the graph");
    cuda::check(cudaStreamSynchronize(stream.get()), "waiting for the graph");
    cuda::copyToHost(output.as<void>(), std::as_writable_bytes(std::span(results)));
    EXPECT_EQ(results, evaluate(model, {rows}, Backend::Cuda));
    cuda::check(cudaGraphExecDestroy(ready), "freeing the graph");
    cuda::check(cudaGraphDestroy(graph), "freeing the graph");
}

}  // namespace
}  // namespace beambench::test
