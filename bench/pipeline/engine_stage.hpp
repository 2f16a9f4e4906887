#pragma once

#include "bench/pipeline/calo_processor.hpp"
#include "bench/pipeline/channel_watch.hpp"
#include "bench/pipeline/fragment.hpp"
#include "bench/pipeline/live_spectra.hpp"
#include "bench/pipeline/live_view.hpp"
#include "bench/pipeline/pedestal_monitor.hpp"
#include "bench/pipeline/ring.hpp"
#include "bench/tagger/tagger.hpp"

namespace beambench::bench {

/// The engine's thread. It takes each raw event through the processors and the monitors, and lays the result out
/// as a fragment.
class EngineStage {
public:
    /// The source's description must outlive the stage.
    EngineStage(const Settings& settings, const SourceInfo& source, const Tuning& tuning, Backend backend,
                LiveFills liveFills, const std::filesystem::path& database);

    [[nodiscard]] const std::string& device() const { return calo_.device(); }
    [[nodiscard]] std::size_t largestFragment() const {
        return banks_.largest(source_.largestEventBytes, layouts_);
    }

    /// If it throws, the fills that it had not passed on are counted as lost.
    void process(const RawEvent& event, Ring<Fragment>& out);
    void discard(const RawEvent& event) { lost_ += event.fills; }
    /// Passes on what the processors have summed up, such as the unfinished Q histogram.
    void finish(Ring<Fragment>& out);

    // Another thread may call these.
    [[nodiscard]] std::uint64_t lost() const { return lost_; }
    void describe(RunStatus& status) const;
    [[nodiscard]] std::shared_ptr<const LiveFill> latestFill(const Source& source) {
        return live_.latest(&source);
    }
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latestWiggle(bool final) {
        return spectra_ ? spectra_->latest(final) : nullptr;
    }
    void pick(std::uint32_t channel) { live_.pick(channel); }

    // These are for the end of the run.
    [[nodiscard]] std::vector<db::PedestalMeasurement> pedestals() const { return pedestals_.measurements(); }
    [[nodiscard]] std::vector<db::ModelUse> models() const { return tagger_.uses(); }

private:
    void processFill(const RawEvent& raw, std::uint32_t waveform, Ring<Fragment>& out);
    bool wantsRaw(const RawEvent& event);
    void emit(const db::EventContent& content, Fragment fragment, Ring<Fragment>& out) const;

    const SourceInfo& source_;
    Settings::Record record_;
    LaserTracker laser_;
    CaloProcessor calo_;
    Tagger tagger_;
    db::BankWriter banks_;
    PedestalMonitor pedestals_;
    ChannelWatch watch_;
    LiveView live_;
    std::unique_ptr<LiveSpectra> spectra_;  ///< null if there is no viewer, or no pulses are fitted
    std::vector<std::unique_ptr<Processor>> further_;
    std::vector<Processor*> processors_;
    std::vector<Monitor*> monitors_;
    std::vector<std::span<const std::int16_t>> channels_;
    std::vector<db::TableLayout> layouts_;
    std::vector<db::TableRows> tables_;
    std::uint64_t events_ = 0;
    std::uint64_t damagedKept_ = 0;
    std::atomic<std::uint64_t> lost_ = 0;
};

}  // namespace beambench::bench
