// Replays the bench's own runs of a digitizer that is no crate, from their banks of plain waveforms.

#include <fmt/core.h>

#include <cstring>

#include "bench/readout/recordings/replay.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {
namespace {

class StoredWaveformReplay final : public Replay {
public:
    StoredWaveformReplay(const Settings& settings, const RunRequest& request, const db::RunHeader& header,
                         unsigned crate, bool hasWidths)
        : Replay(request.replay),
          run_(request.replay),
          crate_(crate),
          mostFills_(request.fills.value_or(UINT64_MAX)),
          needRawData_(fillsThatNeedRawData(settings.record, request)),
          fillSamples_(header.map.size() * header.samples),
          widths_(hasWidths ? fillSamples_ : 0) {
        SourceInfo& info = description();
        info.map = header.crate(crate).map;
        info.samples = header.samples;
        info.sampleNs = header.sampleNs || settings.calo.sampleNs == 0 ? header.sampleNs : settings.calo.sampleNs;
        info.scale = header.scale;
        info.largestEventBytes = widthsOffset() + (widths_ * sizeof(float));
        describeOriginal(header, crate);
        for (db::ChannelDescription& channel : info.channels) {
            channel.sampleNs = channel.sampleNs ? channel.sampleNs : info.sampleNs;
        }
        description().applyChannelMapFile(settings.crate);
    }

    std::optional<RawEvent> next(const wire::Reserve& reserve) override {
        while (fills_ < mostFills_ && !mustStop()) {
            const std::optional<db::midas::Event> event = run_.next();
            if (!event) {
                break;
            }
            const db::BankReader banks(run_.file(), *event, crate_);
            if (const std::optional<db::StoredWaveforms> stored = banks.waveforms()) {
                return unpack(banks, *stored, reserve);
            }
            if (banks.hasResults() && fills_ < needRawData_) {
                refuseFillWithoutRawData(run_, *event);
            }
        }
        counts_.update([&](SourceCounts& counts) {
            counts.status.cut = run_.cut();
            counts.status.unfinished = !run_.cut().empty() || wasStopped();
        });
        return std::nullopt;
    }

    [[nodiscard]] SourceCounts counts() const override { return counts_.copy(); }

private:
    /// The sample widths follow the samples in an event's buffer, aligned.
    [[nodiscard]] std::size_t widthsOffset() const {
        return db::midas::padded(fillSamples_ * sizeof(std::int16_t));
    }

    /// Returns the only channel that is present, or nothing if all are.
    [[nodiscard]] std::optional<std::uint32_t> checkShape(const db::BankReader& banks,
                                                          const db::StoredWaveforms& stored) const {
        const std::vector<db::StoredIsland::Trace>& traces = stored.present.traces;
        if (stored.channels != info().map.size() || stored.present.length != info().samples ||
            stored.present.isUnsigned != info().scale.isUnsigned) {
            banks.fail("its waveforms have other channels or samples than the run's header says");
        }
        if (traces.size() == stored.channels) {
            return std::nullopt;
        }
        if (traces.size() != 1) {
            banks.fail(
                fmt::format("it has {} of {} channels, and only an event with one or all can be processed again",
                            traces.size(), stored.channels));
        }
        return traces.front().channel;
    }

    RawEvent unpack(const db::BankReader& banks, const db::StoredWaveforms& stored, const wire::Reserve& reserve) {
        const std::optional<std::uint32_t> onlyChannel = checkShape(banks, stored);
        const std::vector<float> widthsNs = banks.widthsNs();
        if (widthsNs.size() != widths_) {
            banks.fail("its sample widths do not match the run's samples");
        }
        const std::span<std::byte> room = reserve(info().largestEventBytes);
        const std::span samples(reinterpret_cast<std::int16_t*>(room.data()), fillSamples_);
        const std::span widths(reinterpret_cast<float*>(room.subspan(widthsOffset()).data()), widths_);
        std::ranges::copy(widthsNs, widths.begin());
        const std::size_t length = stored.present.length;
        for (const db::StoredIsland::Trace& trace : stored.present.traces) {
            const std::span<std::int16_t> own = samples.subspan(trace.channel * length, length);
            std::memcpy(own.data(), trace.samples, own.size_bytes());
            for (std::int16_t& sample : own.first(stored.present.isUnsigned ? length : 0)) {
                sample = static_cast<std::int16_t>(static_cast<std::uint16_t>(sample) - db::kUnsignedOffset);
            }
        }
        db::EventInfo original = banks.info().value_or(db::EventInfo{});
        original.lostBefore = 0;  // the original run lost those fills, and this one did not
        const std::uint32_t fills = original.fill >= 0 ? 1 : 0;
        fills_ += fills;
        counts_.update([&](SourceCounts& counts) {
            counts.triggered = fills_;
            counts.status.rawBytes += stored.present.traces.size() * length * sizeof(std::int16_t);
        });
        return {.plain = samples,
                .onlyChannel = onlyChannel,
                .info = original,
                .fills = fills,
                .stampNs = banks.stampNs(),
                .widthsNs = widths,
                .isClipped = (stored.flags & db::StoredWaveforms::kClipped) != 0};
    }

    db::RunReader run_;
    unsigned crate_;
    std::uint64_t mostFills_;
    std::uint64_t needRawData_;
    std::size_t fillSamples_;  ///< over all channels
    std::size_t widths_;       ///< in each event; 0 if the samples are evenly spaced
    std::uint64_t fills_ = 0;
    Guarded<SourceCounts> counts_;
};

}  // namespace

std::unique_ptr<Recording> tryStoredWaveformReplay(const Settings& settings, const RunRequest& request,
                                                   unsigned crate) {
    db::RunReader run(request.replay);
    const std::optional<db::RunHeader>& header = run.header();
    // Channels in slots are a crate's, whose raw data are never plain waveforms.
    if (!header || std::ranges::count(header->map, 0U, &wire::Cable::slot) == 0) {
        return nullptr;
    }
    if (header->samples == 0) {
        run.file().fail("holds a list of hits, and no raw data to process again: process the list's own file");
    }
    while (const auto event = run.next()) {
        const db::BankReader banks(run.file(), *event, crate);
        if (banks.waveforms()) {
            return std::make_unique<StoredWaveformReplay>(settings, request, *header, crate,
                                                          !banks.widthsNs().empty());
        }
        if (banks.raw()) {
            break;
        }
    }
    return nullptr;
}

}  // namespace beambench::bench
