#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "beambench/calo.hpp"
#include "bench/pipeline/live_persistence.hpp"
#include "bench/readout/processor.hpp"
#include "bench/readout/source.hpp"
#include "engine/calo/pulses/curve.hpp"

namespace beambench::bench {

/// Passes the latest fill from the engine's thread to one viewer. The engine does not wait while the viewer copies
/// a fill: one that comes then is not shown, and counts only in the persistence.
class LiveView final : public Monitor {
public:
    static constexpr std::size_t kMaxTraces = 4;
    static constexpr std::size_t kMaxTraceSamples = 4096;

    LiveView(const calo::Config& config, double sampleNs)
        : config_(config),
          curves_(config.templates.begin(), config.templates.end()),
          newest_{.sampleNs = sampleNs} {}

    void observe(const Event& event) override {
        offer(event.info, event.waveform, event.samples, *event.banks.result);
    }

    /// Shows these channels from the next fill on. A number beyond the last channel picks the last, or in `others`
    /// none.
    void pick(std::uint32_t channel, std::span<const std::uint32_t> others = {});
    /// Whether the next fills are added to the persistence plot. Turn it off for a fill that is shown a second
    /// time.
    void setCounting(bool on) { counting_ = on; }
    void offer(const db::EventInfo& info, std::uint32_t waveform, const calo::Fill& samples,
               const calo::Result& result);
    /// Null before the first fill. The same pointer until there is a newer one. A source adds the truth, if it
    /// knows it.
    [[nodiscard]] std::shared_ptr<const LiveFill> latest(const Source* source = nullptr);

private:
    [[nodiscard]] LiveFill::Truth truthOf(const emulator::Shot& shot, const LiveFill& fill) const;
    [[nodiscard]] float pedestal(const calo::Result& result, const calo::Island& island, std::size_t k) const;
    [[nodiscard]] float height(const calo::Result& result, const calo::Island& island);
    void keepTraces(const calo::Result& result, const calo::Island& island);
    void keepWaveform(const calo::Fill& samples, const calo::Result& result, std::uint32_t channel,
                      LiveFill::Picked& own) const;
    void keepOthers(const calo::Fill& samples, const calo::Result& result);
    void keepPicked(const calo::Fill& samples, const calo::Result& result, std::uint32_t picked);
    void persist(const calo::Fill& samples, const calo::Result& result, std::uint32_t picked);

    const calo::Config& config_;
    std::vector<calo::Curve> curves_;
    std::atomic<std::uint32_t> picked_ = 0;
    std::array<std::atomic<std::uint32_t>, LiveFill::kMostOthers> others_{};
    std::atomic<std::size_t> otherCount_ = 0;
    bool counting_ = true;

    std::mutex persistenceMutex_;
    LivePersistence persistence_;
    std::uint32_t persisted_ = 0;  ///< the channel that the persistence plot shows

    std::mutex mutex_;
    LiveFill newest_;
    bool fresh_ = false;
    std::vector<float> sums_;
    std::vector<std::pair<int, std::size_t>> ranking_;
    std::shared_ptr<const LiveFill> shown_;
};

}  // namespace beambench::bench
