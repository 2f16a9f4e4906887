// Each fill in flight has a slot with its own stream and memory, so that one fill's upload, another's scan and a
// third's download overlap. They share the histogram, to which they add atomically.

#include <algorithm>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "beambench/errors.hpp"
#include "engine/calo/backends.hpp"
#include "engine/calo/cuda/kernels.hpp"
#include "engine/cuda/device.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::calo {
namespace {

using cuda::check;

constexpr std::size_t kAlignment = 8;
/// Downloading this much takes only a microsecond or two.
constexpr std::size_t kNegligibleBytes = 65536;

template <class T>
Buffer upload(const std::vector<T>& values) {
    return cuda::copyToDevice(std::as_bytes(std::span(values)));
}

bool isAligned(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) % kAlignment == 0;
}

/// Whether the fill's storage holds every channel, each at an offset that the kernels can load from.
bool fitsOneCopy(const Fill& fill, std::size_t room) {
    const std::less_equal<> notAfter;
    return !fill.storage.empty() && fill.storage.size() <= room && isAligned(fill.storage.data()) &&
           std::ranges::all_of(fill.channels, [&](std::span<const std::int16_t> channel) {
               const auto bytes = std::as_bytes(channel);
               return bytes.empty() ||
                      (isAligned(bytes.data()) && notAfter(fill.storage.data(), bytes.data()) &&
                       notAfter(std::to_address(bytes.end()), std::to_address(fill.storage.end())));
           });
}

std::size_t mostOutputBytes(const Plan& plan) {
    return gpu::Output{nullptr, plan.rules.channels, plan.rules.sumBins}.bytes(
        {static_cast<std::uint32_t>(plan.maxIslands()), static_cast<std::uint32_t>(plan.maxIslandChannels()),
         static_cast<std::uint32_t>(plan.fillSamples())});
}

struct HistogramBuffers {
    Buffer device;
    Buffer host;
};

struct Slot {
    gpu::Job job{};
    std::vector<Buffer> memory;  ///< owns the memory that the job points to
    Buffer staging;
    const std::int16_t** pointers = nullptr;
    std::int32_t** histogram = nullptr;  ///< where the kernels learn which histogram to add to
    gpu::Output onHost{};
    std::size_t downloadBytes = 0;  ///< how much of the output the graph copies to the host
    cuda::Graph graph;
    bool isUploaded = false;
    const HistogramBuffers* flushed = nullptr;  ///< set when this fill completes a histogram
    cuda::Event done = cuda::makeEvent();
    /// Recorded right after `done` if the fill was uploaded. A thread that waits for this event sleeps.
    cuda::Event wakeUp = cuda::makeEvent(cudaEventDisableTiming | cudaEventBlockingSync);
    cuda::Stream stream = cuda::makeStream();

    template <class T>
    T* onDevice(std::size_t count) {
        return memory.emplace_back(cuda::allocateDevice(count * sizeof(T))).template as<T>();
    }
    template <class T>
    T* pinned(std::size_t count) {
        return memory.emplace_back(cuda::allocatePinned(count * sizeof(T))).template as<T>();
    }
};

class CudaEngine final : public Engine {
public:
    explicit CudaEngine(const Config& config)
        : plan_(config),
          ledger_(plan_.rules.channels),
          multiprocessors_(cuda::multiprocessors()),
          channelStride_((plan_.rules.samples * sizeof(std::int16_t) / kAlignment + 1) * kAlignment),
          outputBytes_(mostOutputBytes(plan_)),
          expectedBytes_(std::min(kNegligibleBytes, outputBytes_)),
          channelRules_(upload(plan_.channels)),
          neighbourBegin_(upload(plan_.neighbourBegin)),
          neighbours_(upload(plan_.neighbours)),
          pulseRules_(upload(plan_.pulses.channels)),
          pulseTable_(upload(plan_.pulses.table)) {
        // A flushed histogram stays in use until its fill is collected, so later fills need another one meanwhile.
        const std::size_t bytes = plan_.histogramSize() * sizeof(std::int32_t);
        while (histograms_.size() < 2 + ((config.maxDepth - 1) / plan_.flushEvery)) {
            histograms_.push_back({cuda::allocateDevice(bytes), cuda::allocatePinned(bytes)});
        }
        slots_.resize(config.maxDepth);
        for (Slot& slot : slots_) {
            equip(slot);
        }
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cuda; }
    [[nodiscard]] std::string device() const override { return cuda::gpuName(); }
    [[nodiscard]] std::size_t depth() const override { return slots_.size(); }

    void submit(const Fill& fill) override {
        if (submitted_ - collected_ == slots_.size()) {
            throw std::logic_error("more fills were submitted than the engine's depth");
        }
        plan_.checkShape(fill);
        Slot& slot = slotOf(submitted_);
        cudaStream_t stream = slot.stream.get();
        locateSamples(fill, slot);
        slot.isUploaded = !fill.onDevice;
        *slot.histogram = histograms_[current_].device.as<std::int32_t>();
        if (slot.downloadBytes != expectedBytes_) {
            slot.graph.resizeDownload(expectedBytes_);
            slot.downloadBytes = expectedBytes_;
        }
        slot.graph.launch(stream);
        slot.flushed = ++unflushed_ == plan_.flushEvery ? &fetchHistogram(stream) : nullptr;
        check(cudaEventRecord(slot.done.get(), stream), "recording an event");
        if (slot.isUploaded) {
            check(cudaEventRecord(slot.wakeUp.get(), stream), "recording an event");
        }
        ++submitted_;
    }

    Result collect() override {
        if (collected_ == submitted_) {
            throw std::logic_error("no fill was submitted");
        }
        const Slot& slot = slotOf(collected_);
        // An upload takes long, above all if other crates are using the PCIe bus. Their readers need the CPU core.
        if (slot.isUploaded) {
            check(cudaEventSynchronize(slot.wakeUp.get()), "waiting for a fill");
        }
        while (!cuda::hasHappened(slot.done)) {
            std::this_thread::yield();
        }
        ++collected_;

        const gpu::Counts counts = *slot.job.hostCounts;
        completeDownload(slot, slot.onHost.bytes(counts));
        const gpu::FitOutcome fit = *slot.job.pulses.hostOutcome;
        const std::span islands(slot.onHost.islands(), counts.islands);
        if (plan_.rules.form == IslandForm::PerCrystal) {
            sortByTime(islands);
        }
        Result result{.channels = {slot.onHost.summaries(), plan_.rules.channels},
                      .islands = islands,
                      .islandChannels = {slot.onHost.islandChannels(counts), counts.islandChannels},
                      .islandSamples = {slot.onHost.islandSamples(counts), counts.islandSamples},
                      .qSum = {slot.onHost.qSum(), plan_.rules.sumBins},
                      .pulses = {slot.job.pulses.hostPulses, fit.pulses},
                      .tooManyPulses = fit.tooManyPulses,
                      .hasLongSignal = fit.hasLongSignal};
        ledger_.add(result.channels);
        if (slot.flushed != nullptr) {
            result.histogram = close(*slot.flushed);
        }
        return result;
    }

    std::optional<Histogram> flush() override {
        if (collected_ != submitted_) {
            throw std::logic_error("a fill was not collected before the flush");
        }
        if (unflushed_ == 0) {
            return std::nullopt;
        }
        cudaStream_t stream = slots_.front().stream.get();
        const HistogramBuffers& histogram = fetchHistogram(stream);
        check(cudaStreamSynchronize(stream), "fetching the histogram");
        return close(histogram);
    }

private:
    Slot& slotOf(std::uint64_t fill) { return slots_[fill % slots_.size()]; }

    void equip(Slot& slot) const {
        const Rules& rules = plan_.rules;
        const std::size_t runs = plan_.maxIslands();
        const std::size_t truncatedRuns = rules.form == IslandForm::Truncated ? runs : 0;
        const std::uint32_t maxPulses = plan_.pulses.maxPulses;
        const std::size_t traces = maxPulses != 0 ? plan_.maxIslandsPerSet * rules.channels : 0;
        const std::uint32_t wordsPerSet = (rules.samples / (4 * gpu::kMarksPerWord) + 1) * 4;

        // The extra room is for the headers that lie between the channels of a received event.
        slot.staging = cuda::allocateDevice((rules.channels * (channelStride_ + 1024)) + 65536);
        slot.pointers = slot.pinned<const std::int16_t*>(rules.channels);
        slot.histogram = slot.pinned<std::int32_t*>(1);
        slot.job = {.rules = rules,
                    .channelRules = channelRules_.as<ChannelRule>(),
                    .neighbourBegin = neighbourBegin_.as<std::uint32_t>(),
                    .neighbours = neighbours_.as<std::uint32_t>(),
                    .wordsPerSet = wordsPerSet,
                    .runsPerSet = static_cast<std::uint32_t>(plan_.maxIslandsPerSet),
                    .hostPointers = slot.pointers,
                    .hostHistogram = slot.histogram,
                    .hostCounts = slot.pinned<gpu::Counts>(1),
                    .sources = slot.onDevice<gpu::Source>(rules.channels + gpu::kBatch),
                    .totals = slot.onDevice<gpu::Totals>(1),
                    .rawSums = slot.onDevice<std::int64_t>(rules.sumBins),
                    .marks = slot.onDevice<std::uint32_t>(std::size_t{wordsPerSet} * rules.markSets()),
                    .runs = slot.onDevice<gpu::Run>(runs),
                    .runCounts = slot.onDevice<std::uint32_t>(rules.markSets()),
                    .kept = slot.onDevice<std::uint8_t>(2 * truncatedRuns * rules.channels),
                    .keptCounts = slot.onDevice<std::uint32_t>(truncatedRuns),
                    .pulses = {.rules = pulseRules_.as<PulseRule>(),
                               .table = pulseTable_.as<float>(),
                               .maxPulses = maxPulses,
                               .found = slot.onDevice<gpu::FoundPulse>(maxPulses),
                               .counters = slot.onDevice<gpu::PulseCounters>(1),
                               .listed = slot.onDevice<std::uint32_t>(traces),
                               .traceCounts = slot.onDevice<std::uint32_t>(traces),
                               .groupCounts = slot.onDevice<std::uint32_t>((traces / gpu::kTracesInGroup) + 1),
                               .hostPulses = slot.pinned<Pulse>(maxPulses),
                               .hostOutcome = std::construct_at(slot.pinned<gpu::FitOutcome>(1))},
                    .output = {slot.onDevice<std::byte>(outputBytes_), rules.channels, rules.sumBins}};
        slot.onHost = {slot.pinned<std::byte>(outputBytes_), rules.channels, rules.sumBins};
        slot.downloadBytes = expectedBytes_;

        gpu::addScan(slot.job, slot.graph);
        gpu::addRuns(slot.job, multiprocessors_, slot.graph);
        slot.graph.branch([&] {
            gpu::addIslands(slot.job, multiprocessors_, slot.graph);
            slot.graph.addDownload(slot.onHost.base, slot.job.output.base, slot.downloadBytes);
        });
        if (maxPulses != 0) {
            gpu::addPulses(slot.job, multiprocessors_, slot.graph);
        }
    }

    /// The size of a fill's output is not known when its graph is launched, so the graph downloads a little more
    /// than recent fills had. This fetches the rest if that was too little, and adjusts the size for later fills.
    void completeDownload(const Slot& slot, std::size_t bytes) {
        if (bytes > slot.downloadBytes) {
            const std::size_t done = slot.downloadBytes;
            check(cudaMemcpyAsync(slot.onHost.base + done, slot.job.output.base + done, bytes - done,
                                  cudaMemcpyDeviceToHost, slot.stream.get()),
                  "fetching a fill's islands");
            check(cudaStreamSynchronize(slot.stream.get()), "fetching a fill's islands");
        }
        // Changing a graph takes time too, so the size stays while it is roughly right.
        if (bytes > expectedBytes_ || bytes + (bytes / 4) + kNegligibleBytes < expectedBytes_) {
            expectedBytes_ = std::min(bytes + (bytes / 32), outputBytes_);
        }
    }

    /// Starts the upload, unless the fill is on the device, and notes where each channel will be.
    void locateSamples(const Fill& fill, const Slot& slot) const {
        const auto copy = [&](std::size_t offset, std::span<const std::byte> bytes) {
            check(cudaMemcpyAsync(slot.staging.as<std::byte>() + offset, bytes.data(), bytes.size(),
                                  cudaMemcpyHostToDevice, slot.stream.get()),
                  "copying a fill to the GPU");
        };
        const bool oneCopy = !fill.onDevice && fitsOneCopy(fill, slot.staging.bytes().size());
        if (oneCopy) {
            copy(0, fill.storage);
        }
        for (std::size_t c = 0; c < fill.channels.size(); ++c) {
            const auto bytes = std::as_bytes(fill.channels[c]);
            if (bytes.empty()) {
                slot.pointers[c] = nullptr;
            } else if (fill.onDevice) {
                if (!isAligned(bytes.data())) {
                    throw InputError("a channel in GPU memory must be 8-byte aligned");
                }
                slot.pointers[c] = fill.channels[c].data();
            } else {
                const std::size_t offset =
                    oneCopy ? static_cast<std::size_t>(bytes.data() - fill.storage.data()) : c * channelStride_;
                if (!oneCopy) {
                    copy(offset, bytes);
                }
                slot.pointers[c] = slot.staging.as<std::int16_t>() + (offset / sizeof(std::int16_t));
            }
        }
    }

    /// Starts the current histogram's download and clearing, and moves on to the next.
    const HistogramBuffers& fetchHistogram(cudaStream_t stream) {
        const HistogramBuffers& histogram = histograms_[current_];
        const std::size_t bytes = histogram.host.bytes().size();
        for (const Slot& slot : slots_) {
            check(cudaStreamWaitEvent(stream, slot.done.get()), "waiting for the histogram");
        }
        check(cudaMemcpyAsync(histogram.host.as<void>(), histogram.device.as<void>(), bytes,
                              cudaMemcpyDeviceToHost, stream),
              "fetching the histogram");
        check(cudaMemsetAsync(histogram.device.as<void>(), 0, bytes, stream), "clearing the histogram");
        current_ = (current_ + 1) % histograms_.size();
        unflushed_ = 0;
        return histogram;
    }

    Histogram close(const HistogramBuffers& histogram) {
        return ledger_.close({histogram.host.as<std::int32_t>(), plan_.histogramSize()});
    }

    Plan plan_;
    HistogramLedger ledger_;
    unsigned multiprocessors_;
    std::size_t channelStride_;
    std::size_t outputBytes_;    ///< the room for a fill's output
    std::size_t expectedBytes_;  ///< how much of it the next fill's graph downloads
    Buffer channelRules_;
    Buffer neighbourBegin_;
    Buffer neighbours_;
    Buffer pulseRules_;
    Buffer pulseTable_;
    std::vector<HistogramBuffers> histograms_;
    std::vector<Slot> slots_;

    std::size_t current_ = 0;
    std::uint32_t unflushed_ = 0;
    // Counts of fills: collected_ <= submitted_.
    std::uint64_t submitted_ = 0;
    std::uint64_t collected_ = 0;
};

}  // namespace

std::unique_ptr<Engine> makeCudaEngine(const Config& config) {
    return std::make_unique<CudaEngine>(config);
}

}  // namespace beambench::calo
