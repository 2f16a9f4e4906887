#include "bench/control/file_browser.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>

#include "beambench/errors.hpp"
#include "bench/analysis/stored_run.hpp"
#include "bench/pipeline/channel_watch.hpp"
#include "bench/pipeline/live_view.hpp"
#include "bench/pipeline/tuning.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/plural.hpp"
#include "db/inspect.hpp"

namespace beambench::bench {
namespace {

using Spans = std::vector<std::span<const std::int16_t>>;

/// Goes to a fill in a file that may only be read forwards.
class Stepper : public FileBrowser {
public:
    Browsed show(std::uint64_t index, std::uint32_t channel, std::span<const std::uint32_t> others) final {
        if (!goTo(std::min(index, last_))) {
            if (first_ == 0) {
                throw InputError(header_.origin + ": holds no fill");
            }
            last_ = first_ - 1;
            goTo(last_);
        }
        index = std::min(index, first_ + held_ - 1);

        ChannelWatch watch(config_, {}, {.scale = header_.scale, .channels = header_.channels});
        channel = std::min(channel, static_cast<std::uint32_t>(config_.channels.size() - 1));
        if (std::exchange(channel_, channel) != channel) {
            seen_.clear();
        }
        LiveView& view = *view_;
        view.pick(channel, others);
        std::vector<std::uint32_t> picked{channel};
        std::ranges::copy_if(others, std::back_inserter(picked),
                             [&](std::uint32_t other) { return other < config_.channels.size(); });
        picked.resize(std::min(picked.size(), LiveFill::kMostOthers + 1));
        view.setCounting(seen_.insert(index).second);
        const bool islandsOnly = offer(static_cast<std::uint32_t>(index - first_), picked, view, watch);
        LiveFill fill = *view.latest();
        fill.picked.islandsOnly = islandsOnly;
        return {
            index, {.header = header_, .channels = watch.channels()}, std::make_shared<LiveFill>(std::move(fill))};
    }

protected:
    void describe(db::RunHeader header, calo::Config config) {
        if (header.samples == 0) {
            throw InputError(header.origin + ": has hits, and no waveforms to step through");
        }
        header_ = std::move(header);
        config_ = std::move(config);
        view_ = std::make_unique<LiveView>(config_, header_.sampleNs.value_or(kTemplateSampleNs));
    }
    [[nodiscard]] const calo::Config& config() const { return config_; }

    /// Goes to the wanted fill if it can, or else to one before `next`. Returns that fill's index, or nothing if
    /// the position is unchanged.
    virtual std::optional<std::uint64_t> rewind(std::uint64_t wanted, std::uint64_t next) = 0;
    /// Reads an event, and returns the number of its fills; nothing at the end.
    virtual std::optional<std::uint32_t> advance() = 0;
    /// Returns whether only the islands are known.
    virtual bool offer(std::uint32_t waveform, std::span<const std::uint32_t> picked, LiveView& view,
                       ChannelWatch& watch) = 0;

private:
    bool goTo(std::uint64_t index) {
        if (index >= first_ && index < first_ + held_) {
            return true;
        }
        first_ += std::exchange(held_, 0);
        const std::optional<std::uint64_t> jump = rewind(index, first_);
        for (first_ = jump.value_or(first_); index >= first_ + held_;) {
            first_ += std::exchange(held_, 0);
            const std::optional<std::uint32_t> fills = advance();
            if (!fills) {
                return false;
            }
            held_ = *fills;
        }
        return true;
    }

    db::RunHeader header_;
    calo::Config config_;
    std::unique_ptr<LiveView> view_;
    std::uint32_t channel_ = 0;
    std::set<std::uint64_t> seen_;  ///< the fills that are in that channel's persistence
    std::uint64_t first_ = 0;       ///< the number of fills before the present event
    std::uint32_t held_ = 0;        ///< the number of fills in the present event
    std::uint64_t last_ = UINT64_MAX;
};

class StoredFills final : public Stepper {
public:
    explicit StoredFills(const std::filesystem::path& path) : stored_(path), reader_(path) {
        db::RunHeader header = stored_.header;
        header.origin = path.string();
        header.startedUnixNs = unixNowNs();
        describe(header, withTemplates(stored_.config, stored_.settings.pulses, header.constants, header.scale));
    }

private:
    std::optional<std::uint64_t> rewind(std::uint64_t wanted, std::uint64_t next) override {
        if (wanted >= next) {
            return std::nullopt;
        }
        reader_ = db::RunReader(stored_.path);
        return 0;
    }

    std::optional<std::uint32_t> advance() override {
        const std::optional<db::midas::Event> event = reader_.next();
        event_ = event.value_or(db::midas::Event{});
        return event ? std::optional(banks().info().value_or(db::EventInfo{}).fill >= 0 ? 1U : 0U) : std::nullopt;
    }

    bool offer(std::uint32_t /*waveform*/, std::span<const std::uint32_t> picked, LiveView& view,
               ChannelWatch& watch) override {
        const std::optional<db::StoredResult> stored = banks().result(config().channels.size());
        if (!stored) {
            reader_.file().fail(fmt::format("the fill at byte {} has no results", event_.offset));
        }
        const std::vector<std::int64_t> qSum = banks().qSum();
        const std::vector<calo::Pulse> pulses = banks().reconstruction().value_or(db::Reconstruction{}).pulses;
        calo::Result result = stored->view();
        result.qSum = qSum;
        result.pulses = pulses;
        std::vector<std::vector<std::int16_t>> waveforms;
        Spans spans(result.channels.size());
        for (const std::uint32_t channel : picked) {
            spans[channel] = waveforms.emplace_back(waveformOf(result, channel));
        }
        view.offer(banks().info().value_or(db::EventInfo{}), 0, {spans}, result);
        watch.add(result);
        return true;
    }

    /// A channel's islands, with its pedestal between them. Empty if the channel is absent.
    [[nodiscard]] std::vector<std::int16_t> waveformOf(const calo::Result& result, std::uint32_t channel) const {
        const calo::ChannelSummary& own = result.channels[channel];
        std::vector<std::int16_t> samples(
            config().samples, static_cast<std::int16_t>(std::lround(own.pedestal(config().pedestalSamples))));
        for (const calo::Island& island : result.islands) {
            if (std::uint64_t{island.firstSample} + island.length > samples.size()) {
                reader_.file().fail(
                    fmt::format("the fill at byte {} has an island beyond its end", event_.offset));
            }
            const auto channels = result.channelsOf(island);
            const auto k = static_cast<std::size_t>(std::ranges::find(channels, channel) - channels.begin());
            if (k < channels.size()) {
                std::ranges::copy(result.samplesOf(island).subspan(k * island.length, island.length),
                                  samples.begin() + island.firstSample);
            }
        }
        samples.resize((own.flags & calo::kAbsent) != 0 ? 0 : samples.size());
        return samples;
    }

    [[nodiscard]] db::BankReader banks() const { return {reader_.file(), event_, stored_.settings.crate.number}; }

    StoredRun stored_;
    db::RunReader reader_;
    db::midas::Event event_;
};

class RecordedFills final : public Stepper {
public:
    explicit RecordedFills(RunRequest request)
        : request_(std::move(request)),
          settings_(loadSettings(request_.setup.settingsFile, request_.setup.assignments)),
          recording_(openRecording(settings_, request_)) {
        const SourceInfo& info = recording_->info();
        settings_ = withFindingsOf(info, settings_);
        db::Database database(request_.setup.database);
        const Tuning tuning = tuneTo(info, settings_, request_, database);
        describe({.startedUnixNs = unixNowNs(),
                  .source = info.kind,
                  .origin = info.origin,
                  .samples = info.samples,
                  .sampleNs = info.sampleNs,
                  .map = info.map,
                  .constants = tuning.constants,
                  .scale = info.scale,
                  .channels = info.channels},
                 tuning.config);
        engine_ = calo::makeEngine(config(), Backend::Cpu);
    }

private:
    std::optional<std::uint64_t> rewind(std::uint64_t wanted, std::uint64_t next) override {
        if (const auto found = recording_->seek(wanted); found || wanted >= next) {
            return found;
        }
        recording_ = openRecording(settings_, request_);
        return 0;
    }

    std::optional<std::uint32_t> advance() override {
        const std::optional<RawEvent> event = recording_->next([this](std::size_t bytes) {
            room_.resize(bytes);
            return std::span(room_);
        });
        event_ = event.value_or(RawEvent{});
        if (event_.crate) {
            event_.crate->swapBigEndianSamples();
        }
        return event ? std::optional(event->fills) : std::nullopt;
    }

    bool offer(std::uint32_t waveform, std::span<const std::uint32_t> /*picked*/, LiveView& view,
               ChannelWatch& watch) override {
        Spans spans(config().channels.size());
        const calo::Fill fill = locateFill(recording_->info(), event_, waveform, spans);
        const calo::Result result = engine_->process(fill);
        view.offer({.fill = event_.info.fill + waveform}, waveform, fill, result);
        watch.add(result);
        return false;
    }

    RunRequest request_;
    Settings settings_;
    std::unique_ptr<Recording> recording_;
    std::unique_ptr<calo::Engine> engine_;
    std::vector<std::byte> room_;
    RawEvent event_;
};

struct Describe {
    std::string operator()(const db::MidasContent& content) const {
        return fmt::format("run {}, {} events", content.run.value_or(0), content.events);
    }
    std::string operator()(const db::WaveformContent& content) const {
        return fmt::format("{} events of {} x {} samples", content.fills, content.channels.size(),
                           content.samples);
    }
    std::string operator()(const db::LinkContent& content) const {
        return fmt::format("{}, {} damaged", (*this)(content.waveforms),
                           counted(content.damagedEvents, "event", "events"));
    }
    std::string operator()(const db::LheContent& content) const {
        return fmt::format("{} events", content.events);
    }
};

}  // namespace

std::unique_ptr<FileBrowser> browse(const RunRequest& request) {
    const Settings settings = loadSettings(request.setup.settingsFile, request.setup.assignments);
    const db::WaveformSource source = settings.calo.sourceAt(request.replay);
    if (db::recognize(source) == db::FileFormat::Midas && db::RunReader(request.replay).header()) {
        return std::make_unique<StoredFills>(request.replay);
    }
    // Browsing stores no result, so it may show just the fills that have their raw data.
    RunRequest whole = request;
    whole.fills.reset();
    whole.setup.assignments.emplace_back("record.replay=raw_fills");
    return std::make_unique<RecordedFills>(whole);
}

std::string describeFile(const db::WaveformSource& file) {
    const db::Inspection found = db::inspect(file);
    return fmt::format("{}, {}{}{}", db::formatName(found.format), std::visit(Describe(), found.content),
                       found.cut.empty() ? "" : "; cut short ", found.cut);
}

}  // namespace beambench::bench
