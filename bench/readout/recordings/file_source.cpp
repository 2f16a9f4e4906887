// Replays a crate's events, from a capture of its link or from the raw banks of a MIDAS run.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "beambench/errors.hpp"
#include "bench/readout/recordings/replay.hpp"
#include "bench/readout/trigger_accounting.hpp"
#include "bench/settings/derived.hpp"
#include "db/file_format.hpp"
#include "db/midas/run_files.hpp"
#include "drivers/wire/fc7.hpp"

namespace beambench::bench {
namespace {

/// One pass over a file of a crate's events.
class EventFile {
public:
    EventFile() = default;
    EventFile(const EventFile&) = delete;
    EventFile& operator=(const EventFile&) = delete;
    virtual ~EventFile() = default;

    virtual std::optional<wire::CrateEvent> next(const wire::Reserve& reserve) = 0;
    /// Adds what the file knows about the last event, and about itself.
    virtual void annotate(db::EventInfo& /*info*/) const {}
    virtual void annotate(SourceStatus& status) const = 0;
    /// How many of the last event's fills the original run kept. It may have ended within a front-panel readout.
    [[nodiscard]] virtual std::uint32_t fillsKept() const { return UINT32_MAX; }
};

class LinkCapture final : public EventFile {
public:
    explicit LinkCapture(const std::filesystem::path& path)
        : file_(path), unpacker_([this](std::span<std::byte> to) { return file_.read(to); }, true) {}

    std::optional<wire::CrateEvent> next(const wire::Reserve& reserve) override {
        const std::uint64_t skipped = unpacker_.skippedBytes();
        auto event = unpacker_.next(reserve);
        lastWasCut_ = event ? (event->damage & wire::damage::kCutShort) != 0 : lastWasCut_;
        endsEarly_ = !event && (lastWasCut_ || unpacker_.skippedBytes() != skipped);
        return event;
    }

    using EventFile::annotate;
    void annotate(SourceStatus& status) const override {
        status.skippedBytes = unpacker_.skippedBytes();
        status.cut = endsEarly_ ? fmt::format("at byte {}, in mid-event", file_.size()) : "";
    }

private:
    db::InputFile file_;
    wire::Unpacker unpacker_;
    bool lastWasCut_ = false;
    bool endsEarly_ = false;
};

/// The raw banks of one crate in a MIDAS run.
class RawBanks final : public EventFile {
public:
    /// The first `wanted` fills must all have their raw data.
    RawBanks(const std::filesystem::path& path, unsigned crate, std::uint64_t wanted)
        : run_(path), crate_(crate), wanted_(wanted) {}

    std::optional<wire::CrateEvent> next(const wire::Reserve& reserve) override {
        while (const auto event = ahead_ ? std::exchange(ahead_, std::nullopt) : run_.next()) {
            const db::BankReader banks(run_.file(), *event, crate_);
            if (const auto raw = banks.raw()) {
                if (raw->size() > wire::kMaxEventBytes) {
                    run_.file().fail(fmt::format("the event at byte {} has more raw data than a crate can send",
                                                 event->offset));
                }
                const std::span<std::byte> room = reserve(raw->size());
                std::ranges::copy(*raw, room.begin());
                original_ = banks.info();
                countFills();
                fills_ += original_ && original_->fill < 0 ? 0U : 1U;
                return wire::indexPayloads(room);
            }
            if (banks.hasResults() && fills_ < wanted_) {
                refuseFillWithoutRawData(run_, *event);
            }
        }
        return std::nullopt;
    }

    void annotate(db::EventInfo& info) const override {
        if (original_) {
            info.fill = info.fill < 0 || original_->fill < 0 ? info.fill : original_->fill;
            info.trigger = original_->trigger;
            info.clock = original_->clock;
            info.unixNs = original_->unixNs;
            info.clockInSync = original_->clockInSync;
        }
    }
    void annotate(SourceStatus& status) const override { status.cut = run_.cut(); }
    [[nodiscard]] std::uint32_t fillsKept() const override { return fillsKept_; }

private:
    /// Counts the stored fills of a front-panel readout. Its first fill holds the raw data of all, and the others
    /// follow without any.
    void countFills() {
        fillsKept_ = UINT32_MAX;
        if (!original_ || original_->fill < 0 ||
            original_->triggerType != static_cast<std::int64_t>(wire::wfd5::TriggerType::Readout)) {
            return;
        }
        const std::int64_t trigger = original_->trigger;
        for (fillsKept_ = 1; (ahead_ = run_.next()); ++fillsKept_) {
            const db::BankReader banks(run_.file(), *ahead_, crate_);
            if (banks.raw() || banks.info().value_or(db::EventInfo{.trigger = -1}).trigger != trigger) {
                return;
            }
        }
    }

    db::RunReader run_;
    unsigned crate_;
    std::uint64_t wanted_;
    std::uint64_t fills_ = 0;
    std::optional<db::EventInfo> original_;
    std::optional<db::midas::Event> ahead_;
    std::uint32_t fillsKept_ = UINT32_MAX;
};

struct Survey {
    wire::ChannelMap map;       ///< empty if no fill was found
    std::uint32_t samples = 0;  ///< 0 for a tracker
};

/// Finds the channels and the record length from the first few fills, so that one damaged fill does not mislead.
Survey survey(EventFile& file) {
    constexpr int kFills = 4;
    std::vector<std::byte> room;
    const wire::Reserve reserve = [&](std::size_t bytes) {
        room.resize(bytes);
        return std::span(room);
    };
    std::set<std::pair<unsigned, unsigned>> inputs;
    std::map<std::uint32_t, std::size_t> lengths{{0, 0}};
    unsigned stations = 0;
    unsigned logicBoards = 0;
    for (int fills = 0; fills < kFills;) {
        const auto event = file.next(reserve);
        if (!event) {
            break;
        }
        if (event->type != wire::wfd5::TriggerType::Muon && event->type != wire::wfd5::TriggerType::Readout) {
            continue;
        }
        for (const wire::Cable& input :
             wire::standardMap(std::size_t{wire::amc13::kSlots} * wire::wfd5::kChannels)) {
            if (const wire::ChannelIndex& channel = event->board(input.slot).channels.at(input.channel);
                channel.enabled) {
                inputs.emplace(input.slot, input.channel);
                ++lengths[channel.samples];
            }
        }
        for (unsigned slot = 1; slot <= wire::amc13::kSlots; ++slot) {
            if (event->board(slot).logicBoards != 0) {
                stations = std::max(stations, slot);
                logicBoards = event->board(slot).logicBoards;
            }
        }
        fills += inputs.empty() && stations == 0 ? 0 : 1;
    }
    if (inputs.empty()) {
        return {wire::strawMap(stations, logicBoards)};
    }
    Survey found{wire::standardMap(inputs.size()),
                 std::ranges::max_element(lengths, {}, [](const auto& l) { return l.second; })->first};
    if (!std::ranges::all_of(found.map,
                             [&](const wire::Cable& c) { return inputs.contains({c.slot, c.channel}); })) {
        // The inputs are not those of the standard cabling, so place them in rows of nine, in slot order.
        for (auto cable = found.map.begin(); const auto& [slot, channel] : inputs) {
            cable->slot = slot;
            (cable++)->channel = channel;
        }
    }
    return found;
}

/// The crate that the settings name, or the only one in a MIDAS file whose header lists none.
unsigned chooseCrate(const std::filesystem::path& path, const Settings& settings) {
    db::RunReader run(path);
    if (const std::optional<db::RunHeader>& header = run.header(); header && !header->crates.empty()) {
        return settings.crate.number;
    }
    while (const auto event = run.next()) {
        const std::vector<unsigned> crates = db::BankReader::cratesIn(*event);
        if (crates.size() == 1) {
            return crates.front();
        }
        if (!crates.empty() && !settings.typed.contains("crate.number") &&
            settings.crate.number == Settings().crate.number) {
            run.file().fail(fmt::format("has the crates {}: process each of them, with --set crate.number=N",
                                        fmt::join(crates, ", ")));
        }
        if (!crates.empty()) {
            break;
        }
    }
    return settings.crate.number;
}

class EventReplay final : public Replay {
public:
    EventReplay(const Settings& settings, const RunRequest& request, db::FileFormat format, unsigned crate)
        : Replay(request.replay) {
        const bool midas = format == db::FileFormat::Midas;
        const auto header = midas ? db::RunReader(request.replay).header() : std::nullopt;
        const auto open = [&]() -> std::unique_ptr<EventFile> {
            if (midas) {
                return std::make_unique<RawBanks>(request.replay, crate,
                                                  fillsThatNeedRawData(settings.record, request));
            }
            return std::make_unique<LinkCapture>(request.replay);
        };
        const Survey found = survey(*open());
        if (found.map.empty() || (found.samples == 0 && found.map.size() < wire::fc7::kStrawsOnLogicBoard)) {
            throw InputError(fmt::format("{}: holds no whole fill's raw data{}", request.replay.string(),
                                         midas ? " in g-2's banks or the bench's own; a run keeps every fill's "
                                                 "with --set record.raw_prescale=1"
                                               : ""));
        }
        const bool ownMap =
            header && !header->map.empty() && std::ranges::count(header->map, 0U, &wire::Cable::slot) == 0;
        SourceInfo& info = description();
        info.map = ownMap ? header->crate(crate).map : found.map;
        const bool isTracker = found.samples == 0;
        db::LabelledChannelMap file;
        if (!settings.crate.channelMap.empty() && !isTracker) {
            file = labelledMapOf(settings.crate);
            info.map = file.map;
        }
        if (std::ranges::count(info.map, 0U, &wire::Cable::slot) != 0) {
            throw InputError(fmt::format("{}: has no column slot, which the crate's events in {} need",
                                         settings.crate.channelMap, request.replay.string()));
        }
        if (header) {
            describeOriginal(*header, crate);
        }
        // A crate's events do not say at what rate the boards sampled.
        const double givenNs = settings.calo.sampleNs != 0 ? settings.calo.sampleNs : wire::wfd5::kSampleNs;
        info.sampleNs = header ? header->sampleNs.value_or(givenNs) : givenNs;
        info.sampleNs = isTracker ? wire::fc7::kStepNs : info.sampleNs;
        if (!file.map.empty() || info.channels.empty()) {
            info.channels = db::describeChannels(info.map.size(), info.scale, info.sampleNs, file.labels);
        }
        info.samples = found.samples;

        info.largestEventBytes = wire::kMaxEventBytes;
        file_ = open();
        accounting_ = std::make_unique<TriggerAccounting>(
            TriggerAccounting::Rules{info.map, info.samples, std::nullopt, request.fills, !midas});
    }

    std::optional<RawEvent> next(const wire::Reserve& reserve) override {
        while (!accounting_->counters().complete && !mustStop()) {
            const std::optional<wire::CrateEvent> event = file_->next(reserve);
            fileStatus_.update([&](SourceStatus& status) { file_->annotate(status); });
            if (!event) {
                break;
            }
            if (std::optional<RawEvent> raw = accounting_->admit(*event, file_->fillsKept())) {
                file_->annotate(raw->info);
                return raw;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] SourceCounts counts() const override {
        SourceCounts counts = accounting_->counters().counts;
        const SourceStatus file = fileStatus_.copy();
        counts.status.skippedBytes = file.skippedBytes;
        counts.status.cut = file.cut;
        counts.status.unfinished = !file.cut.empty() || wasStopped();
        return counts;
    }

private:
    std::unique_ptr<EventFile> file_;
    std::unique_ptr<TriggerAccounting> accounting_;
    Guarded<SourceStatus> fileStatus_;
};

}  // namespace

std::unique_ptr<Recording> openRecording(const Settings& settings, const RunRequest& request,
                                         const std::function<bool()>& isCancelled) {
    const db::FileFormat format = db::recognize(settings.calo.sourceAt(request.replay));
    if (format == db::FileFormat::Lhe) {
        throw InputError(request.replay.string() + ": holds collisions, not waveforms: `beambench me` reads it");
    }
    if (db::holdsPlainWaveforms(format)) {
        return openWaveformReplay(settings, request, isCancelled);
    }
    if (format != db::FileFormat::Midas) {
        return std::make_unique<EventReplay>(settings, request, format, settings.crate.number);
    }
    const unsigned crate = chooseCrate(request.replay, settings);
    if (std::unique_ptr<Recording> plain = tryStoredWaveformReplay(settings, request, crate)) {
        return plain;
    }
    return std::make_unique<EventReplay>(settings, request, format, crate);
}

}  // namespace beambench::bench
