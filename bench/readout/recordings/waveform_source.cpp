// Replays the files that other digitizers' programs write.

#include "bench/readout/recordings/file_events.hpp"
#include "bench/readout/recordings/replay.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {
namespace {

class WaveformReplay final : public Replay {
public:
    WaveformReplay(const Settings& settings, const RunRequest& request, const std::function<bool()>& isCancelled)
        : Replay(request.replay),
          file_({settings.calo.sourceAt(request.replay), request.fills.value_or(UINT64_MAX),
                 settings.calo.engine.pedestalSamples, isCancelled}) {
        describeWaveformFile(settings, request.replay.string(), file_, description());
        description().applyChannelMapFile(settings.crate);
    }

    std::optional<RawEvent> next(const wire::Reserve& reserve) override {
        if (mustStop()) {
            counts_.update([](SourceCounts& counts) { counts.status.unfinished = true; });
            return std::nullopt;
        }
        const std::span<std::byte> room = reserve(info().largestEventBytes);
        const std::span samples(reinterpret_cast<std::int16_t*>(room.data()), file_.fillSamples());
        const std::span<std::byte> widths = room.first(info().largestEventBytes).subspan(samples.size_bytes());
        const std::optional<db::FillReader::Record> record = file_.next(samples);
        if (!record) {
            counts_.update([&](SourceCounts& counts) {
                counts.status.cut = file_.cut();
                counts.status.unfinished = !file_.cut().empty() && !file_.endsInRecord();
            });
            return std::nullopt;
        }
        counts_.update([&](SourceCounts& counts) {
            ++counts.triggered;
            counts.status.rawBytes +=
                record->onlyChannel ? info().samples * sizeof(std::int16_t) : samples.size_bytes();
        });
        return eventOf(*record, samples, widths);
    }

    std::optional<std::uint64_t> seek(std::uint64_t fill) override { return file_.seek(fill); }

    [[nodiscard]] SourceCounts counts() const override { return counts_.copy(); }

private:
    db::FillReader file_;
    Guarded<SourceCounts> counts_;
};

}  // namespace

std::unique_ptr<Recording> openWaveformReplay(const Settings& settings, const RunRequest& request,
                                              const std::function<bool()>& isCancelled) {
    return std::make_unique<WaveformReplay>(settings, request, isCancelled);
}

}  // namespace beambench::bench
