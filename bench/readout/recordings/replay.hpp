#pragma once

#include <atomic>

#include "bench/readout/source.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::bench {

/// A recording, replayed as fast as the engine takes it.
class Replay : public Recording {
public:
    explicit Replay(const std::filesystem::path& path)
        : info_{{.detector = path.stem().string()}, "replay", std::filesystem::absolute(path).string()} {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    void stop() override { stopping_ = true; }

    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) final {
        while (const std::optional<RawEvent> event = next(reserve)) {
            deliver(*event);
        }
    }

protected:
    [[nodiscard]] SourceInfo& description() { return info_; }
    /// Copies the time, conditions, constants and channel descriptions of one crate of a stored run. The map must
    /// be set already.
    void describeOriginal(const db::RunHeader& header, unsigned crate);
    /// Whether stop() was called. next() asks this before each event.
    [[nodiscard]] bool mustStop() { return wasStopped_ = stopping_.load(); }
    [[nodiscard]] bool wasStopped() const { return wasStopped_; }

private:
    SourceInfo info_;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> wasStopped_ = false;
};

/// How many of a stored run's first fills must have their raw data for it to be processed again.
[[nodiscard]] std::uint64_t fillsThatNeedRawData(const Settings::Record& record, const RunRequest& request);
[[noreturn]] void refuseFillWithoutRawData(const db::RunReader& run, const db::midas::Event& event);

/// Replays another digitizer's own file.
[[nodiscard]] std::unique_ptr<Recording> openWaveformReplay(const Settings& settings, const RunRequest& request,
                                                            const std::function<bool()>& isCancelled);
/// Replays one crate of a run whose raw data are plain waveforms. Null if the run has none.
[[nodiscard]] std::unique_ptr<Recording> tryStoredWaveformReplay(const Settings& settings,
                                                                 const RunRequest& request, unsigned crate);

}  // namespace beambench::bench
