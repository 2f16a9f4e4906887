#pragma once

#include "bench/pipeline/fragment.hpp"
#include "bench/pipeline/ring.hpp"
#include "bench/pipeline/waveform_chain.hpp"

namespace beambench::bench {

/// The engine's thread. It takes each raw event through the processors and the monitors, and lays the result out
/// as a fragment.
class EngineStage {
public:
    /// The source's description and the tuning must outlive the stage.
    EngineStage(const Settings& settings, const SourceInfo& source, const Tuning& tuning, Backend backend,
                LiveFills liveFills, const std::filesystem::path& database);

    [[nodiscard]] std::string device() const { return chain_ ? chain_->calo.device() : "no waveforms to process"; }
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
        return chain_ ? chain_->live.latest(&source) : nullptr;
    }
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latestWiggle(bool final) {
        if (!chain_) {
            return nullptr;
        }
        auto& spectra = chain_->spectra;
        return spectra ? spectra->latest(final) : nullptr;
    }
    void pick(std::uint32_t channel, std::span<const std::uint32_t> others) {
        if (chain_) {
            chain_->live.pick(channel, others);
        }
    }

    // These are for the end of the run.
    [[nodiscard]] std::vector<db::PedestalMeasurement> pedestals() const {
        return chain_ ? chain_->pedestals.measurements() : std::vector<db::PedestalMeasurement>();
    }
    [[nodiscard]] std::vector<db::ModelUse> models() const {
        return chain_ ? chain_->tagger.uses() : std::vector<db::ModelUse>();
    }

private:
    void processFill(const RawEvent& raw, std::uint32_t waveform, Ring<Fragment>& out);
    bool wantsRaw(const RawEvent& event);
    void emit(const db::EventContent& content, Fragment fragment, Ring<Fragment>& out) const;

    const SourceInfo& source_;
    Settings::Record record_;
    std::unique_ptr<WaveformChain> chain_;  ///< null for a source of hits
    db::BankWriter banks_;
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
