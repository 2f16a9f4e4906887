#include "engine/cuda/runtime.hpp"
#include "engine/vertex/backends.hpp"
#include "engine/vertex/cuda/kernels.hpp"

namespace beambench::vertex {
namespace {

bool isOnDevice(const void* memory) {
    cudaPointerAttributes attributes{};
    cuda::check(cudaPointerGetAttributes(&attributes, memory), "asking where the lines are");
    return attributes.type == cudaMemoryTypeDevice;
}

class CudaEngine final : public Engine {
public:
    explicit CudaEngine(const Config& config) : config_(config) {
        task_.counters = counters_.as<gpu::Counters>();
        task_.hostCounters = fetched_.as<gpu::Counters>();
        task_.keyBits = kFirstKeyBits;
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cuda; }
    [[nodiscard]] std::string device() const override { return cuda::gpuName(); }

    [[nodiscard]] Result find(std::span<const Line> lines, const Beam& beam) override {
        task_.plan = makePlan(config_.cuts, beam, lines.size());
        if (lines.empty()) {
            return {};
        }
        task_.count = static_cast<std::uint32_t>(lines.size());
        reserveLines(task_.count);
        reservePeaks(task_.count / kLinesForPeak);
        task_.lines = lines.data();
        if (!isOnDevice(lines.data())) {
            cuda::check(
                cudaMemcpyAsync(copy_, lines.data(), lines.size_bytes(), cudaMemcpyHostToDevice, stream_.get()),
                "copying lines to the GPU");
            task_.lines = copy_;
        }
        const gpu::Counters& counters = *task_.hostCounters;
        runChain();
        if (counters.keyBits > task_.keyBits) {
            task_.keyBits = (counters.keyBits + kBitsInPass - 1) / kBitsInPass * kBitsInPass;
            runChain();
        }
        if (counters.peaks > task_.peakRoom) {
            reservePeaks(counters.peaks);
            runChain();
        }
        float fitMs = 0;
        cuda::check(cudaEventElapsedTime(&fitMs, beforeFit_.get(), afterFit_.get()), "timing the fit");
        const unsigned found = counters.tally.verdicts.at(static_cast<std::size_t>(Verdict::Accepted));
        return makeResult({task_.vertices, task_.vertices + found}, fetchClaims(), counters.tally, 1e-3 * fitMs);
    }

private:
    /// A guess of the lines for each peak. If there turn out to be more peaks, the kernels run again with more
    /// room.
    static constexpr std::uint32_t kLinesForPeak = 16;
    /// The sort takes a pass for each 8 bits of the keys. The first guess is enough for 255 cells of time. If the
    /// keys turn out to be longer, the kernels run again, and later calls keep the longer keys.
    static constexpr unsigned kBitsInPass = 8;
    static constexpr unsigned kFirstKeyBits = kStepBits + kBitsInPass;

    /// Adds a margin, so that frames of about the same size need no new allocation.
    static std::uint32_t withMargin(std::uint32_t count) { return count + (count / 4) + 256; }

    void reserveLines(std::uint32_t count) {
        if (count > lineRoom_) {
            lineRoom_ = 0;
            forLines_.clear();
            const auto allocate = [&]<class T>(T*& array) {
                array =
                    forLines_.emplace_back(cuda::allocateDevice(withMargin(count) * sizeof(T))).template as<T>();
            };
            std::apply([&](auto&... arrays) { (allocate(arrays), ...); },
                       std::tie(copy_, task_.keys, task_.sortedKeys, task_.marks, task_.selected, task_.largePeaks,
                                task_.steps, task_.sources, task_.paths, task_.times, task_.densities,
                                task_.groupDensities, task_.cells));
            if (config_.assignsLines) {
                allocate(task_.claims);
            }
            task_.scratch =
                forLines_.emplace_back(cuda::allocateDevice(gpu::scratchBytesFor(withMargin(count)))).bytes();
            lineRoom_ = withMargin(count);
        }
    }

    void reservePeaks(std::uint32_t count) {
        if (count >= task_.peakRoom) {
            task_.peakRoom = 0;
            candidates_ = cuda::allocateDevice(withMargin(count) * sizeof(Candidate));
            vertices_ = cuda::allocatePinned(withMargin(count) * sizeof(Found));
            task_.candidates = candidates_.as<Candidate>();
            task_.vertices = vertices_.as<Found>();
            task_.peakRoom = withMargin(count);
        }
    }

    void runChain() {
        cudaStream_t stream = stream_.get();
        if (config_.assignsLines) {
            cuda::check(cudaMemsetAsync(task_.claims, 0, task_.count * sizeof(Claim), stream), "clearing claims");
        }
        gpu::launchPeaks(task_, multiprocessors_, stream);
        cuda::check(cudaEventRecord(beforeFit_.get(), stream), "timing the fit");
        gpu::launchFit(task_, config_.lanes, multiprocessors_, stream);
        cuda::check(cudaEventRecord(afterFit_.get(), stream), "timing the fit");
        gpu::launchJudge(task_, multiprocessors_, stream);
        cuda::check(cudaStreamSynchronize(stream), "finding vertices");
    }

    [[nodiscard]] std::vector<Claim> fetchClaims() const {
        std::vector<Claim> claims(config_.assignsLines ? task_.count : 0);
        if (!claims.empty()) {
            cuda::check(
                cudaMemcpy(claims.data(), task_.claims, claims.size() * sizeof(Claim), cudaMemcpyDeviceToHost),
                "fetching the lines' vertices");
        }
        return claims;
    }

    Config config_;
    unsigned multiprocessors_ = cuda::multiprocessors();
    gpu::Task task_{};
    Line* copy_ = nullptr;
    std::uint32_t lineRoom_ = 0;
    std::vector<Buffer> forLines_;
    Buffer candidates_;
    Buffer vertices_;
    Buffer counters_ = cuda::allocateDevice(sizeof(gpu::Counters));
    Buffer fetched_ = cuda::allocatePinned(sizeof(gpu::Counters));
    cuda::Event beforeFit_ = cuda::makeEvent(cudaEventDefault);
    cuda::Event afterFit_ = cuda::makeEvent(cudaEventDefault);
    cuda::Stream stream_ = cuda::makeStream();
};

}  // namespace

std::unique_ptr<Engine> makeCudaEngine(const Config& config) {
    return std::make_unique<CudaEngine>(config);
}

}  // namespace beambench::vertex
