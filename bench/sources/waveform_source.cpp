// Other digitizers' recordings.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "bench/guarded.hpp"
#include "bench/log.hpp"
#include "bench/settings/derived.hpp"
#include "bench/sources/replay.hpp"
#include "db/waveforms/fill_reader.hpp"

namespace beambench::bench {
namespace {

std::vector<std::string> warningsFor(const Settings& settings, const db::FillReader& file) {
    const db::WaveformContent& content = file.content();
    const db::SampleScale& scale = file.scale();
    std::vector<std::string> warnings;
    if (content.traits.lacksLength) {
        warnings.push_back(fmt::format(
            "has no headers, so {} samples are taken as a record: calo.record_samples gives the true length",
            content.samples));
    }
    if (content.shortest < content.samples) {
        warnings.push_back(
            fmt::format("has waveforms of {} to {} samples; the shorter ones are filled up with their pedestal",
                        content.shortest, content.samples));
    }
    if (content.traits.sampleNs && settings.sampleNs > 0 && settings.sampleNs != content.traits.sampleNs) {
        warnings.push_back(fmt::format("has its own sample period of {} ns, so calo.sample_ns is not used",
                                       *content.traits.sampleNs));
    }
    const double threshold =
        settings.thresholds.empty() ? settings.calo.threshold : std::ranges::min(settings.thresholds);
    if (!content.traits.isUniform && threshold >= content.spread.most - content.spread.least) {
        warnings.push_back(fmt::format(
            "has samples from {:.4g} to {:.4g}, so none can pass a threshold of {}: set calo.threshold, in {}",
            content.spread.least, content.spread.most, threshold, scale.unitName()));
    }
    if (constexpr double kCoarse = 16;
        !scale.isPlain() && kCoarse * scale.step > std::abs(threshold) && scale.step > content.spread.leastStep) {
        warnings.push_back(
            fmt::format("has samples from {:.4g} to {:.4g}, so 16 bits hold them only in steps of {:.4g}, which "
                        "is coarse for a threshold of {}",
                        content.spread.least, content.spread.most, scale.step, threshold));
    }
    return warnings;
}

class WaveformReplay final : public Replay {
public:
    WaveformReplay(const Settings& settings, const StartRun& request, const std::function<bool()>& isCancelled)
        : Replay(request.replay),
          file_({{request.replay, settings.recordSamples},
                 request.fills.value_or(UINT64_MAX),
                 settings.calo.pedestalSamples,
                 isCancelled}) {
        const db::WaveformContent& content = file_.content();
        SourceInfo& info = description();
        info.map = settings.crate.channelMap.empty() ? wire::standardMap(content.channels.size())
                                                     : channelMapOf(settings);
        if (info.map.size() != content.channels.size()) {
            throw InputError(fmt::format("{} has {} channels, but {} lists {}", request.replay.string(),
                                         content.channels.size(), settings.crate.channelMap, info.map.size()));
        }
        for (wire::Cable& cable : info.map) {
            cable.slot = cable.channel = 0;
        }
        info.samples = static_cast<std::uint32_t>(content.samples);
        info.sampleNs =
            content.traits.sampleNs || settings.sampleNs == 0 ? content.traits.sampleNs : settings.sampleNs;
        info.scale = file_.scale();
        info.largestEventBytes = file_.fillSamples() * sizeof(std::int16_t);
        for (const std::string& warning : warningsFor(settings, file_)) {
            logWarning(fmt::format("{} {}", request.replay.string(), warning));
        }
    }

    std::optional<RawEvent> next(const wire::Reserve& reserve) override {
        if (mustStop()) {
            counts_.update([](SourceCounts& counts) { counts.status.unfinished = true; });
            return std::nullopt;
        }
        const std::span samples(reinterpret_cast<std::int16_t*>(reserve(info().largestEventBytes).data()),
                                file_.fillSamples());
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
        const auto number = static_cast<std::int64_t>(record->number);
        const std::optional<std::int64_t>& ns = record->info.timeNs;
        return RawEvent{.plain = samples,
                        .onlyChannel = record->onlyChannel,
                        .info = {.fill = number,
                                 .trigger = record->info.trigger.value_or(number),
                                 .clock = ns ? *ns / wire::wfd5::kClockTickNs : -1},
                        .fills = 1};
    }

    std::optional<std::uint64_t> seek(std::uint64_t fill) override { return file_.seek(fill); }

    [[nodiscard]] SourceCounts counts() const override { return counts_.copy(); }

private:
    db::FillReader file_;
    Guarded<SourceCounts> counts_;
};

}  // namespace

std::unique_ptr<Recording> openWaveformReplay(const Settings& settings, const StartRun& request,
                                              const std::function<bool()>& isCancelled) {
    return std::make_unique<WaveformReplay>(settings, request, isCancelled);
}

}  // namespace beambench::bench
