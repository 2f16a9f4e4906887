#pragma once

#include <atomic>

#include "bench/sources/source.hpp"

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
    [[nodiscard]] bool isStopping() const { return stopping_; }

private:
    SourceInfo info_;
    std::atomic<bool> stopping_ = false;
};

[[nodiscard]] std::unique_ptr<Recording> openWaveformReplay(const Settings& settings, const StartRun& request,
                                                            const std::function<bool()>& isCancelled);

}  // namespace beambench::bench
