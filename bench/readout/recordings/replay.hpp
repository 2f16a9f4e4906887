#pragma once

#include <atomic>

#include "bench/readout/source.hpp"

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
    /// For next(): whether it must end before the recording does.
    [[nodiscard]] bool mustStop() { return wasStopped_ = stopping_.load(); }
    [[nodiscard]] bool wasStopped() const { return wasStopped_; }

private:
    SourceInfo info_;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> wasStopped_ = false;
};

[[nodiscard]] std::unique_ptr<Recording> openWaveformReplay(const Settings& settings, const RunRequest& request,
                                                            const std::function<bool()>& isCancelled);

}  // namespace beambench::bench
