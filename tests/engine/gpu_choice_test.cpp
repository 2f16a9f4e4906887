// Whether a GPU is used, and how code is compiled for it. Only the suite RealGpu needs a GPU.

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "engine/cuda/choice.hpp"
#include "engine/cuda/launch_bounds.hpp"
#include "engine/inference/cuda/compile_options.hpp"

namespace beambench::test {
namespace {

using inference::gpu::cacheKey;
using inference::gpu::CompileOptions;
using inference::gpu::compileOptionsFor;
using inference::gpu::Nvrtc;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

TEST(LaunchBounds, HopperGetsWhatTheKernelsAskFor) {
    EXPECT_EQ(cuda::blocksThatFit(20, 32, 90), 20);
    EXPECT_EQ(cuda::blocksThatFit(10, 128, 90), 10);
}

TEST(LaunchBounds, KeepToTheBlocksOfAMultiprocessor) {
    EXPECT_EQ(cuda::blocksThatFit(20, 32, 75), 16);
    EXPECT_EQ(cuda::blocksThatFit(20, 32, 86), 16);
    EXPECT_EQ(cuda::blocksThatFit(40, 32, 89), 24);
}

TEST(LaunchBounds, KeepToTheThreadsOfAMultiprocessor) {
    EXPECT_EQ(cuda::blocksThatFit(10, 128, 75), 8);
    EXPECT_EQ(cuda::blocksThatFit(16, 128, 86), 12);
}

/// Why a GPU with a driver for CUDA 13.0 is not used by a build with CUDA 13.2.
std::string whyNotUsed(int capability, cuda::Loading loading) {
    const cuda::Status status = cuda::statusOf({"Card", capability, 13000, 13020, loading, "CUDA's reason"});
    EXPECT_FALSE(status.usable);
    return status.text;
}

TEST(GpuChoice, AGpuThatLoadsAKernelIsUsable) {
    const cuda::Status status = cuda::statusOf({.name = "Card", .capability = 75});
    EXPECT_TRUE(status.usable);
    EXPECT_EQ(status.text, "Card");
}

TEST(GpuChoice, AGpuBeforeTuringIsTooOld) {
    EXPECT_THAT(whyNotUsed(70, cuda::Loading::Worked), HasSubstr("7.5 or later"));
}

TEST(GpuChoice, ABuildForALaterGpuMustBeMadeAgain) {
    EXPECT_THAT(whyNotUsed(86, cuda::Loading::NoCode),
                AllOf(HasSubstr("capability 8.6"), HasSubstr("-DCMAKE_CUDA_ARCHITECTURES=86")));
}

TEST(GpuChoice, ADriverOlderThanThePtxMustBeUpdated) {
    EXPECT_THAT(whyNotUsed(120, cuda::Loading::DriverTooOld),
                AllOf(HasSubstr("only CUDA 13.0"), HasSubstr("a driver for CUDA 13.2")));
}

TEST(GpuChoice, ADriverThatCannotCompilePtxNeedsMachineCode) {
    EXPECT_THAT(whyNotUsed(120, cuda::Loading::NoPtxCompiler), HasSubstr("-DCMAKE_CUDA_ARCHITECTURES=120"));
}

TEST(GpuChoice, AnyOtherFailureGivesCudasReason) {
    EXPECT_THAT(whyNotUsed(90, cuda::Loading::Failed), HasSubstr("CUDA's reason"));
}

TEST(GpuChoice, TheProcessesOfAHostTakeItsGpusInTurn) {
    EXPECT_EQ(cuda::gpuInTurn(1, 4), 1);
    EXPECT_EQ(cuda::gpuInTurn(6, 4), 2);
}

TEST(GpuChoice, ALoneProcessKeepsTheGpuThatItsProgramChose) {
    EXPECT_EQ(cuda::gpuInTurn(0, 4), std::nullopt);
}

TEST(GpuChoice, AHostWithoutGpusHasNoTurns) {
    EXPECT_EQ(cuda::gpuInTurn(3, 0), std::nullopt);
}

TEST(GpuChoice, TheCpuBackendIgnoresANamedGpu) {
    cuda::chooseGpuFor(Backend::Cpu, 63);
    EXPECT_NE(cuda::chosenGpu(), 63);
}

Nvrtc nvrtcBeforeBlackwell() {
    return {12040, {70, 75, 80, 86, 89, 90}};
}

TEST(NvrtcOptions, AKnownGpuGetsMachineCode) {
    const CompileOptions options = compileOptionsFor(nvrtcBeforeBlackwell(), 86, 12000);
    EXPECT_FALSE(options.ptx);
    EXPECT_THAT(options.arguments, Contains("--gpu-architecture=sm_86"));
}

TEST(NvrtcOptions, ANewerGpuGetsTheLatestPtx) {
    const CompileOptions options = compileOptionsFor(nvrtcBeforeBlackwell(), 120, 12080);
    EXPECT_TRUE(options.ptx);
    EXPECT_THAT(options.arguments, Contains("--gpu-architecture=compute_90"));
}

TEST(NvrtcOptions, PtxIsNoUseToAnOlderDriver) {
    EXPECT_THAT(compileOptionsFor(nvrtcBeforeBlackwell(), 88, 12020).problem, HasSubstr("NVRTC 12.4"));
}

TEST(NvrtcOptions, AGpuThatNvrtcHasDroppedIsRefused) {
    EXPECT_THAT(compileOptionsFor({14000, {80, 90}}, 75, 14000).problem, HasSubstr("capability 7.5"));
}

TEST(KernelCacheKey, ChangesWithNvrtcsVersion) {
    const CompileOptions options{.arguments = {"--fmad=false"}};
    EXPECT_NE(cacheKey({.version = 12040}, options, "text"), cacheKey({.version = 12060}, options, "text"));
}

TEST(KernelCacheKey, ChangesWithTheOptions) {
    EXPECT_NE(cacheKey({}, {.arguments = {"--fmad=false"}}, "text"),
              cacheKey({}, {.arguments = {"--fmad=true"}}, "text"));
}

TEST(KernelCacheKey, ChangesWithTheSource) {
    EXPECT_NE(cacheKey({}, {}, "one"), cacheKey({}, {}, "two"));
}

class RealGpu : public testing::Test {
protected:
    void SetUp() override {
        if (const cuda::Status gpu = cuda::probe(); !gpu.usable) {
            GTEST_SKIP() << gpu.text;
        }
    }

    static void launchAKernel() {
        const Buffer buffer = cuda::allocateDevice(1024);
        std::ignore = cuda::secondsToRead({&buffer, 1}, 1);
    }
};

TEST_F(RealGpu, AFailedAllocationIsNotBlamedOnTheNextLaunch) {
    EXPECT_THROW(std::ignore = cuda::allocateDevice(std::size_t{1} << 50), DeviceError);
    EXPECT_NO_THROW(launchAKernel());
}

TEST_F(RealGpu, AFailedChoiceIsNotBlamedOnTheNextLaunch) {
    EXPECT_THROW(cuda::chooseGpuFor(Backend::Auto, cuda::countGpus()), BackendUnavailable);
    EXPECT_NO_THROW(launchAKernel());
}

}  // namespace
}  // namespace beambench::test
