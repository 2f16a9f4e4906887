// The files that a digitizer's own program is writing, as a kind of digitizer.

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "bench/digitizers/benchtop/benchtop_settings.hpp"
#include "bench/digitizers/follow/followed_files.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/guarded.hpp"
#include "boards/benchtop/follow/wavedump_writer.hpp"
#include "db/io/file.hpp"

namespace beambench::bench {
namespace {

struct FollowSettings {
    static constexpr std::string_view kName = "follow";
    enum class Start : std::uint8_t { First, New };

    Start start = Start::First;

    std::vector<Field> fields() {
        return {{"start", Choice(start, {"first", "new"}),
                 "Where a run begins in a file that it follows: at its first record, or with the records that are "
                 "new. Procedures and scans always take only new ones"}};
    }
};

class FollowingSource final : public Source {
    using Clock = std::chrono::steady_clock;

public:
    FollowingSource(FollowedFiles& files, SourceInfo info, const Acquisition& acquisition,
                    std::function<void()> whileWaiting)
        : files_(files),
          info_(std::move(info)),
          acquisition_(acquisition),
          whileWaiting_(std::move(whileWaiting)) {
        counts_.update([](SourceCounts& counts) { counts.status.lacksDeadTime = counts.status.armed = true; });
    }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    void stop() override { stopping_ = true; }
    [[nodiscard]] SourceCounts counts() const override { return counts_.copy(); }

    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override {
        while (acquisition_.onlyNew && !stopping_ && files_.next()) {
            std::ignore = files_.takeLosses();
        }
        const Clock::time_point start = Clock::now();
        const std::uint64_t wanted = acquisition_.triggers.value_or(UINT64_MAX);
        while (!stopping_ && triggered_ < wanted &&
               std::chrono::duration<double>(Clock::now() - start).count() <
                   acquisition_.seconds.value_or(HUGE_VAL)) {
            const std::optional<RawEvent> event = files_.next();
            lose(std::min(files_.takeLosses(), wanted - triggered_));
            if (!event) {
                whileWaiting_();
                std::this_thread::sleep_for(std::chrono::milliseconds(10));
            } else if (triggered_ < wanted) {
                deliver(copyOf(*event, reserve));
            }
        }
    }

private:
    void lose(std::uint64_t records) {
        if (records == 0) {
            return;
        }
        triggered_ += records;
        lostSinceLast_ += records;
        counts_.update([&](SourceCounts& counts) {
            counts.triggered = triggered_;
            counts.lost += records;
            counts.status.trouble = fmt::format(
                "{} has records that are left out: they are longer than the first, are missing in one of the "
                "files, or are of a channel that came later, which digitizer.inputs can name beforehand",
                info_.origin);
        });
    }

    RawEvent copyOf(RawEvent event, const wire::Reserve& reserve) {
        const std::span<std::byte> room = reserve(info_.largestEventBytes);
        const std::span widths(reinterpret_cast<float*>(room.data()), event.widthsNs.size());
        const std::span samples(reinterpret_cast<std::int16_t*>(room.subspan(widths.size_bytes()).data()),
                                event.plain.size());
        std::ranges::copy(event.widthsNs, widths.begin());
        std::ranges::copy(event.plain, samples.begin());
        event.plain = samples;
        event.widthsNs = widths;
        event.info.fill = static_cast<std::int64_t>(triggered_++);
        event.info.lostBefore = static_cast<std::int64_t>(std::exchange(lostSinceLast_, 0));
        counts_.update([&](SourceCounts& counts) {
            counts.triggered = triggered_;
            counts.status.rawBytes +=
                event.onlyChannel ? info_.samples * sizeof(std::int16_t) : samples.size_bytes();
        });
        return event;
    }

    FollowedFiles& files_;
    SourceInfo info_;
    Acquisition acquisition_;
    std::function<void()> whileWaiting_;
    std::atomic<bool> stopping_ = false;
    Guarded<SourceCounts> counts_;
    std::uint64_t triggered_ = 0;
    std::uint64_t lostSinceLast_ = 0;
};

struct EmulatedProgram {
    explicit EmulatedProgram(const Settings& settings)
        : inputs(emulatedInputsFor(settings)), writer(*inputs, folder.path()) {}

    db::TemporaryFolder folder;
    std::shared_ptr<emulator::Inputs> inputs;
    emulator::WaveDumpWriter writer;
};

/// WaveDump's files do not state their sample period, so a user would give it.
Settings withEmulatedPeriod(Settings settings) {
    settings.calo.sampleNs = emulator::WaveDumpWriter::kSampleNs;
    return settings;
}

class FollowingDigitizer final : public Digitizer {
public:
    FollowingDigitizer(const Settings& settings, Use use, std::function<void()> whileWaiting)
        : emulated_(wantsEmulator(settings) ? std::make_unique<EmulatedProgram>(settings) : nullptr),
          files_(emulated_ ? (emulated_->folder.path() / "wave*.dat").string() : settings.digitizer.address,
                 emulated_ ? withEmulatedPeriod(settings) : settings, whileWaiting),
          info_(files_.info()),
          // A run's source is read by another thread, and is ended by stop().
          whileWaiting_(use == Use::Test ? std::move(whileWaiting) : [] {}) {
        info_.detector = settings.digitizer.kind;
        if (emulated_) {
            info_.emulated = true;
            info_.kind = "emulator";
            info_.map = settings.crate.channelMap.empty() ? mapOfInputs({}) : info_.map;
        }
    }

    [[nodiscard]] const Detector& detector() const override { return info_; }
    [[nodiscard]] std::string address() const override { return info_.origin; }
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override {
        return plugsInto(emulated_ ? emulated_->inputs : nullptr);
    }

    [[nodiscard]] std::unique_ptr<Source> open(const Settings& settings, const Acquisition& acquisition) override {
        if (acquisition.trigger != Acquisition::Trigger::AsSet) {
            throw NotAvailable("the bench cannot trigger a digitizer whose files it follows");
        }
        Acquisition own = acquisition;
        own.onlyNew = own.onlyNew || settings.sections.get<FollowSettings>().start == FollowSettings::Start::New;
        return std::make_unique<FollowingSource>(files_, info_, own, whileWaiting_);
    }

private:
    std::unique_ptr<EmulatedProgram> emulated_;
    FollowedFiles files_;
    SourceInfo info_;
    std::function<void()> whileWaiting_;
};

/// Only the files know their records, so these are typical ones.
RecordShape followedShapeOf(const Settings& settings) {
    constexpr std::uint32_t kSamples = 1024;
    const bool hasMap = !settings.crate.channelMap.empty();
    const std::size_t listed = settings.digitizer.inputs.size();
    RecordShape shape{
        wantsEmulator(settings) ? mapOfInputs({}) : wire::standardMap(std::max<std::size_t>(listed, 1)), kSamples,
        settings.calo.sampleNs > 0 ? settings.calo.sampleNs : 1, settings.digitizer.kind};
    shape.map = hasMap ? channelMapOf(settings.crate) : shape.map;
    shape.isGuessed = !hasMap && listed == 0 && !wantsEmulator(settings);
    return shape;
}

const bool followIsRegistered =
    registerSection<FollowSettings>() &&
    registerDigitizer({
        .name = "follow",
        .shapeOf = followedShapeOf,
        .open =
            [](const Settings& settings, Digitizer::Use use, std::function<void()> whileWaiting) {
                return std::make_unique<FollowingDigitizer>(settings, use, std::move(whileWaiting));
            },
        .inspect = [](const Settings& settings,
                      const std::string& /*address*/) { return inspectorThatSays(wantsEmulator(settings)); },
        .summary = "a CAEN digitizer, through the file that its program writes",
    });

}  // namespace
}  // namespace beambench::bench
