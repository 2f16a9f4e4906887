// Files that are read event by event: waveforms, the banks of MIDAS files, and collisions.

#include "bench/analysis/inspection.hpp"
#include "bench/readout/source.hpp"
#include "db/events/event_file.hpp"
#include "db/file_format.hpp"
#include "db/midas/run_files.hpp"
#include "python/bindings/arrays.hpp"

namespace beambench::python {
namespace {

namespace fs = std::filesystem;

/// One event's samples, with the file's own values.
struct ReadEvent {
    struct Waveform {
        std::uint64_t start = 0;
        std::variant<std::vector<std::int16_t>, std::vector<std::uint16_t>, std::vector<double>> samples;
    };

    std::map<std::uint32_t, Waveform> waveforms;
    std::size_t crateChannels = 0;  ///< for a crate's event: how many channels it should have
    db::RecordInfo info;            ///< without its widths
    std::vector<float> widthsNs;
};

class EventSource {
public:
    EventSource() = default;
    EventSource(const EventSource&) = delete;
    EventSource& operator=(const EventSource&) = delete;
    virtual ~EventSource() = default;

    /// With `skipsSamples`, the event may lack its waveforms.
    virtual std::optional<ReadEvent> next(bool skipsSamples) = 0;
    virtual std::optional<std::uint64_t> seek(std::uint64_t event) = 0;
    /// These two may be known only after the first event.
    [[nodiscard]] virtual std::optional<double> sampleNs() const = 0;
    [[nodiscard]] virtual std::string unit() const = 0;
    /// After the last event: where the file ends early, and whether more than half of an event is missing.
    [[nodiscard]] virtual std::pair<std::string, bool> cut() const = 0;
};

/// A file of another digitizer. Its samples are not brought into the engine's 16 bits.
class PlainEvents final : public EventSource {
public:
    explicit PlainEvents(const db::WaveformSource& source)
        : path_(source.path), file_(db::openWaveforms(source)) {}

    std::optional<ReadEvent> next(bool skipsSamples) override {
        ReadEvent event;
        const auto take = [&](std::uint32_t channel, std::uint64_t first, const db::Samples& piece) {
            if (!skipsSamples) {
                std::visit([&](auto samples) { append(event, channel, first, samples); }, piece);
            }
        };
        const std::optional<db::RecordInfo> info = file_->next(take);
        if (file_->traits().lacksLength) {
            throw InputError(path_.string() +
                             ": has no headers, so it does not say where a record ends: give calo.record_samples");
        }
        if (!info) {
            return std::nullopt;
        }
        event.info = *info;
        event.widthsNs.assign(info->widthsNs.begin(), info->widthsNs.end());
        event.info.widthsNs = {};
        return event;
    }

    std::optional<std::uint64_t> seek(std::uint64_t event) override { return file_->seek(event); }
    [[nodiscard]] std::optional<double> sampleNs() const override { return file_->traits().sampleNs; }
    [[nodiscard]] std::string unit() const override { return file_->traits().unit; }
    [[nodiscard]] std::pair<std::string, bool> cut() const override {
        return {file_->cut(), !file_->endsInRecord()};
    }

private:
    template <class Sample>
    void append(ReadEvent& event, std::uint32_t channel, std::uint64_t first,
                std::span<const Sample> samples) const {
        if (samples.empty()) {
            return;
        }
        auto& kept = event.waveforms.try_emplace(channel, ReadEvent::Waveform{first, std::vector<Sample>()})
                         .first->second.samples;
        if (first + samples.size() > calo::kMaxFillSamples / event.waveforms.size()) {
            throw InputError(
                fmt::format("{}: has an event of more than {} samples", path_.string(), calo::kMaxFillSamples));
        }
        if (!std::holds_alternative<std::vector<Sample>>(kept) &&
            !std::holds_alternative<std::vector<double>>(kept)) {
            kept = std::visit([](const auto& all) { return std::vector<double>(all.begin(), all.end()); }, kept);
        }
        if (auto* same = std::get_if<std::vector<Sample>>(&kept)) {
            same->insert(same->end(), samples.begin(), samples.end());
        } else {
            std::ranges::copy(samples, std::back_inserter(std::get<std::vector<double>>(kept)));
        }
    }

    fs::path path_;
    std::unique_ptr<db::WaveformFile> file_;
};

/// A capture of a crate's link, or the fills of a run that have kept their raw data.
class ReplayedEvents final : public EventSource {
public:
    ReplayedEvents(const fs::path& path, bench::Settings settings) {
        if (const auto header = db::midas::isMidasFile(path) ? db::RunReader(path).header() : std::nullopt;
            header && header->crates.size() > 1 && !settings.typed.contains("crate.number")) {
            throw InputError(
                fmt::format(R"({}: has {} crates: choose one, as in read(path, **{{"crate.number": 1}}))",
                            path.string(), header->crates.size()));
        }
        settings.record.replay = bench::Settings::Record::Replay::RawFills;
        recording_ = openRecording(settings, {.replay = path});
    }

    std::optional<ReadEvent> next(bool skipsSamples) override {
        for (; waveform_ >= raw_.fills; waveform_ = 0) {
            const std::optional<bench::RawEvent> raw = recording_->next([this](std::size_t bytes) {
                room_.resize(bytes);
                return std::span(room_);
            });
            if (!raw) {
                return std::nullopt;
            }
            raw_ = *raw;
            if (raw_.crate) {
                raw_.crate->swapBigEndianSamples();
            }
        }
        const bench::SourceInfo& source = recording_->info();
        const db::EventInfo info = infoOfFill(source, raw_, waveform_);
        ReadEvent event{.crateChannels = raw_.crate ? source.map.size() : 0,
                        .info = {info.trigger, raw_.stampNs, info.unixNs, raw_.isClipped},
                        .widthsNs = {raw_.widthsNs.begin(), raw_.widthsNs.end()}};
        std::vector<std::span<const std::int16_t>> channels(source.map.size());
        std::ignore = locateFill(source, raw_, waveform_++, channels);
        for (std::uint32_t c = 0; c < channels.size() && !skipsSamples; ++c) {
            if (!channels[c].empty()) {
                event.waveforms[c] = waveformOf(channels[c], source.scaleOf(c));
            }
        }
        return event;
    }

    std::optional<std::uint64_t> seek(std::uint64_t /*event*/) override { return std::nullopt; }
    [[nodiscard]] std::optional<double> sampleNs() const override { return recording_->info().sampleNs; }
    [[nodiscard]] std::string unit() const override { return recording_->info().scale.unit; }
    [[nodiscard]] std::pair<std::string, bool> cut() const override {
        const bench::SourceStatus status = recording_->counts().status;
        return {status.cut, status.unfinished};
    }

private:
    template <class Sample>
    static ReadEvent::Waveform converted(std::span<const std::int16_t> counts, const db::SampleScale& scale) {
        std::vector<Sample> samples(counts.size());
        std::ranges::transform(counts, samples.begin(),
                               [&](double own) { return static_cast<Sample>(scale.ofEngine(own)); });
        return {0, std::move(samples)};
    }

    static ReadEvent::Waveform waveformOf(std::span<const std::int16_t> counts, const db::SampleScale& scale) {
        if (!scale.isPlain()) {
            return converted<double>(counts, scale);
        }
        return scale.isUnsigned ? converted<std::uint16_t>(counts, scale)
                                : ReadEvent::Waveform{0, std::vector(counts.begin(), counts.end())};
    }

    std::unique_ptr<bench::Recording> recording_;
    std::vector<std::byte> room_;
    bench::RawEvent raw_;
    std::uint32_t waveform_ = 0;
};

class WaveformReader {
public:
    WaveformReader(const fs::path& path, const bench::Setup& setup) {
        withoutGil([&] {
            const bench::Settings settings = settingsOf(setup);
            if (const db::WaveformSource file = settings.calo.sourceAt(path);
                holdsPlainWaveforms(db::recognize(file))) {
                source_ = std::make_unique<PlainEvents>(file);
            } else {
                source_ = std::make_unique<ReplayedEvents>(path, settings);
            }
        });
    }

    py::object next(bool skipsSamples) {
        std::optional<ReadEvent> event = withoutGil(mutex_, [&] { return source_->next(skipsSamples); });
        if (!event) {
            return py::none();
        }
        py::list waveforms;
        for (auto& [channel, own] : event->waveforms) {
            waveforms.append(py::make_tuple(
                channel, own.start,
                std::visit([](auto& samples) { return arrayOf(std::move(samples)); }, own.samples)));
        }
        const db::RecordInfo& info = event->info;
        const py::object hit = info.listed
                                   ? py::object(py::make_tuple(info.listed->channel, info.listed->charge,
                                                               info.listed->shortCharge, info.listed->flags))
                                   : py::none();
        const py::object widths = event->widthsNs.empty() ? py::none() : arrayOf(std::move(event->widthsNs));
        return py::make_tuple(waveforms, event->crateChannels, info.trigger, info.timeNs, info.unixNs,
                              info.isClipped, widths, hit);
    }

    /// From the first event on. Returns how many there were to skip.
    std::uint64_t skip(std::uint64_t events) {
        return withoutGil(mutex_, [&] {
            std::uint64_t skipped = source_->seek(events).value_or(0);
            for (; skipped < events && source_->next(true); ++skipped) {
                heedSignals();
            }
            return skipped;
        });
    }

    /// From the first event on.
    std::uint64_t count() { return skip(UINT64_MAX); }

    py::tuple describe() {
        const auto [ns, unit, cut] =
            withoutGil(mutex_, [&] { return std::tuple(source_->sampleNs(), source_->unit(), source_->cut()); });
        return py::make_tuple(ns, textOf(unit), textOf(cut.first), cut.second);
    }

private:
    std::mutex mutex_;
    std::unique_ptr<EventSource> source_;
};

class MidasBanks {
public:
    explicit MidasBanks(const fs::path& path) : run_(path) {}

    py::object next() {
        std::vector<std::tuple<std::string, std::uint32_t, std::vector<std::uint8_t>>> banks;
        const bool isEvent = withoutGil(mutex_, [&] {
            const std::optional<db::midas::Event> event = run_.next();
            for (const db::midas::Bank& bank : event.value_or(db::midas::Event{}).banks) {
                const auto* first = reinterpret_cast<const std::uint8_t*>(bank.data.data());
                banks.emplace_back(bank.name, bank.type, std::vector(first, first + bank.data.size()));
            }
            return event.has_value();
        });
        py::list all;
        for (auto& [name, type, bytes] : banks) {
            all.append(py::make_tuple(textOf(name), type, arrayOf(std::move(bytes))));
        }
        return isEvent ? py::object(all) : py::none();
    }

    py::str cut() {
        return textOf(withoutGil(mutex_, [&] { return run_.cut(); }));
    }

private:
    std::mutex mutex_;
    db::RunReader run_;
};

/// For each process: its events' numbers, momenta and couplings. Then how many events are malformed, and the cut.
py::tuple readCollisions(const fs::path& path) {
    struct Collisions {
        std::vector<std::int64_t> events;
        std::vector<double> momenta;
        std::vector<double> alphaS;
    };
    std::map<amplitude::Process, Collisions> found;
    std::uint64_t malformed = 0;
    const std::string cut = withoutGil([&] {
        const std::unique_ptr<db::EventFile> file = db::openEvents(path);
        std::int64_t number = 0;
        for (db::FileEvent event; file->next(event); ++number) {
            malformed += event.fault.empty() ? 0U : 1U;
            if (event.process && event.fault.empty()) {
                Collisions& own = found[*event.process];
                own.events.push_back(number);
                own.alphaS.push_back(event.alphaS.value_or(NAN));
                for (const amplitude::Momentum& p : std::span(event.momenta).first(particlesOf(*event.process))) {
                    own.momenta.insert(own.momenta.end(), {p.e, p.x, p.y, p.z});
                }
            }
        }
        return file->cut();
    });
    py::dict byProcess;
    for (auto& [process, own] : found) {
        byProcess[textOf(processName(process))] = py::make_tuple(
            arrayOf(std::move(own.events)), arrayOf(std::move(own.momenta)), arrayOf(std::move(own.alphaS)));
    }
    return py::make_tuple(byProcess, malformed, textOf(cut));
}

}  // namespace

void bindRecordings(py::module_& core) {
    core.def(
        "recognize",
        [](const fs::path& path, const bench::Setup& setup) {
            return withoutGil([&] { return formatName(db::recognize(settingsOf(setup).calo.sourceAt(path))); });
        },
        py::arg("path"), py::arg("setup"));
    core.def(
        "inspect",
        [](const fs::path& path, const bench::Setup& setup) {
            return dictOf(withoutGil([&] { return bench::inspectFile(path, settingsOf(setup).calo); }));
        },
        py::arg("path"), py::arg("setup"));
    core.def("read_collisions", readCollisions, py::arg("path"));
    py::class_<WaveformReader>(core, "WaveformReader")
        .def(py::init<const fs::path&, const bench::Setup&>(), py::arg("path"), py::arg("setup"))
        .def("next", &WaveformReader::next, py::arg("skips_samples"))
        .def("skip", &WaveformReader::skip, py::arg("events"))
        .def("count", &WaveformReader::count)
        .def("describe", &WaveformReader::describe);
    py::class_<MidasBanks>(core, "MidasBanks")
        .def(py::init<const fs::path&>(), py::arg("path"))
        .def("next", &MidasBanks::next)
        .def("cut", &MidasBanks::cut);
}

}  // namespace beambench::python
