#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "bench/guarded.hpp"
#include "bench/inference/tagger.hpp"
#include "bench/pipeline/channel_watch.hpp"
#include "bench/pipeline/fragment.hpp"
#include "bench/pipeline/live_spectra.hpp"
#include "bench/pipeline/live_view.hpp"
#include "bench/pipeline/ring.hpp"
#include "bench/pipeline/template_check.hpp"
#include "bench/pipeline/tuning.hpp"
#include "bench/sources/source.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// The engine's thread: raw events in, fragments out.
class EngineStage {
public:
    /// The source's description must outlive the stage.
    EngineStage(const Settings& settings, const SourceInfo& source, const Tuning& tuning, Backend backend,
                LiveFills liveFills, const std::filesystem::path& database);

    [[nodiscard]] const std::string& device() const { return device_; }
    [[nodiscard]] std::size_t largestFragment() const { return banks_.largest(source_.largestEventBytes); }

    /// If it throws, the fills that it had not passed on are counted as lost.
    void process(const RawEvent& event, Ring<Fragment>& out);
    void discard(const RawEvent& event) { lost_ += event.fills; }
    /// Passes on the unfinished histogram.
    void finish(Ring<Fragment>& out);

    /// Another thread may call these.
    [[nodiscard]] std::uint64_t lost() const { return lost_; }
    [[nodiscard]] std::shared_ptr<const LiveFill> latestFill(const Source& source) {
        return live_.latest(&source);
    }
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latestWiggle(bool final) {
        return spectra_ ? spectra_->latest(final) : nullptr;
    }
    [[nodiscard]] std::vector<ChannelStatus> channels() const;
    [[nodiscard]] const Tagger& tagger() const { return tagger_; }
    void pick(std::uint32_t channel) { live_.pick(channel); }

    [[nodiscard]] std::vector<db::PedestalMeasurement> pedestals() const;

private:
    struct Baseline {
        std::uint64_t fills = 0;
        double pedestals = 0;
        double variances = 0;
        std::optional<std::uint32_t> boardSerial;
    };

    /// Points channels_ at one waveform, and dates it.
    calo::Fill locate(const RawEvent& event, std::uint32_t waveform, db::EventInfo& info);
    void processFill(const RawEvent& event, std::uint32_t waveform, Ring<Fragment>& out);
    /// From the first fill of a live source, before the engine has had any.
    void findPolarity(const calo::Fill& fill);
    /// Takes the pulses of the channels whose template does not fit out of a live result.
    void dropMisfits(calo::Result& result);
    /// For a hit that its digitizer calls clipped: the channel, and its highest pulse.
    void flagClipped(std::uint32_t channel, calo::Result& result);
    bool wantsRaw(const RawEvent& event);
    void emit(const db::EventContent& content, Fragment fragment, Ring<Fragment>& out) const;

    const SourceInfo& source_;
    Settings::Record record_;
    calo::Config config_;
    std::unique_ptr<calo::Engine> engine_;
    std::string device_;
    bool findsPolarity_;
    std::optional<TemplateCheck> check_;
    Guarded<std::vector<std::uint32_t>> misfits_;
    std::vector<calo::Pulse> fitting_;
    std::vector<calo::ChannelSummary> flaggedChannels_;
    std::vector<calo::Pulse> flaggedPulses_;
    calo::Clusterer clusterer_;
    Tagger tagger_;
    db::BankWriter banks_;
    LiveFills liveFills_;
    LiveView live_;
    ChannelWatch watch_;
    std::unique_ptr<LiveSpectra> spectra_;  ///< null if nobody looks, or no pulses are fitted

    std::vector<std::span<const std::int16_t>> channels_;
    std::vector<Baseline> baselines_;
    std::uint64_t muonEvents_ = 0;
    std::uint64_t damagedKept_ = 0;
    std::atomic<std::uint64_t> lost_ = 0;
};

}  // namespace beambench::bench
