#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "bench/api/bench.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/emulation/lab_wire.hpp"
#include "db/midas/banks.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::bench {

/// What the reader hands to the engine: a crate's event, or a fill of plain waveforms.
struct RawEvent {
    std::optional<wire::CrateEvent> crate;
    std::span<const std::int16_t> plain;       ///< channel by channel
    std::optional<std::uint32_t> onlyChannel;  ///< if set, the one channel that is present
    db::EventInfo info;                        ///< the number and time of its first fill
    /// The fills in this event: one for a muon trigger, none for a laser, and one for each waveform of a
    /// front-panel readout.
    std::uint32_t fills = 0;
    db::Timeline timeline;
    // A recording of plain waveforms may also give these.
    std::optional<double> stampNs;
    std::span<const float> widthsNs;      ///< as db::RecordInfo::widthsNs
    bool isClipped = false;               ///< the digitizer reports that the signal left its range
    std::optional<db::ListedHit> listed;  ///< the hit of a recording that has no waveforms

    /// Whether its samples are stored whatever record.raw_prescale says, as a test beam's few events are.
    [[nodiscard]] bool mustKeepRaw() const;
};

struct SourceInfo : Detector {
    std::string kind;  ///< as RunHeader::source
    std::string origin;
    std::uint32_t samples = 0;  ///< 0 if it gives hits, and no waveforms
    std::size_t largestEventBytes = 0;
    std::vector<LabPlug> labPlugs;         ///< of an emulator that was started for this source
    std::vector<std::int64_t> offsetSets;  ///< the calibrations that were written to the crate
    std::optional<double> threshold;  ///< found from a recording's noise, where the default does not suit its unit
    std::optional<std::uint32_t> pedestalSamples;  ///< found from a recording whose pulses come early
    std::vector<double> thresholds;  ///< if not empty, each channel's own, which takes the place of `threshold`
    bool hasUnevenRates =
        false;                ///< the channels trigger the digitizer, so their rates say nothing of their health
    bool isOnlyCopy = false;  ///< its events are few and short, and nothing else keeps their waveforms
    db::SettingList panel;    ///< as RunHeader::panel

    /// Takes the places and the labels of channels without slots from crate.channel_map, if that names a file.
    void applyChannelMapFile(const Settings::Crate& crate);

    /// A WFD5's baseline is set near the end of its range that the pulses lead away from, which shows their
    /// polarity.
    [[nodiscard]] bool baselineShowsPolarity() const { return map.front().slot != 0; }
};

struct SourceCounts {
    std::uint64_t triggered = 0;  ///< fills handed over, and fills lost
    std::uint64_t lost = 0;
    SourceStatus status;
};

/// Where a run's data come from. One thread reads; any may stop it and ask for its counts.
class Source {
public:
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    [[nodiscard]] virtual const SourceInfo& info() const = 0;
    /// Hands over every event, until the input ends, the run has its fills or seconds, or stop() has taken effect.
    /// The counts are final when it returns or throws.
    virtual void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) = 0;
    /// What was triggered before this is still delivered.
    virtual void stop() = 0;
    [[nodiscard]] virtual SourceCounts counts() const = 0;
    /// What really happened in a recent fill, if the source is an emulator that the run started.
    [[nodiscard]] virtual std::optional<emulator::Shot> truthOf(const LiveFill& /*fill*/) const {
        return std::nullopt;
    }
};

/// A file, which can also be read one event at a time.
class Recording : public Source {
public:
    virtual std::optional<RawEvent> next(const wire::Reserve& reserve) = 0;
    /// Makes that fill the next one to be read, or the last if the file has fewer, and returns its index. Returns
    /// nothing if the file can only be read in order.
    virtual std::optional<std::uint64_t> seek(std::uint64_t /*fill*/) { return std::nullopt; }
};

/// Points `channels` at one of the event's waveforms.
[[nodiscard]] calo::Fill locateFill(const SourceInfo& source, const RawEvent& event, std::uint32_t waveform,
                                    std::span<std::span<const std::int16_t>> channels);

/// The number and the time of one of the event's fills.
[[nodiscard]] db::EventInfo infoOfFill(const SourceInfo& source, const RawEvent& event, std::uint32_t waveform);
/// The serial number of the board that recorded a channel, if the event says it.
[[nodiscard]] std::optional<std::uint32_t> boardSerialOf(const SourceInfo& source, const RawEvent& event,
                                                         std::size_t channel);
/// A crystal's channel in an event, if its `waveform` is there, undamaged and `samples` long.
[[nodiscard]] const wire::ChannelIndex* usableChannel(const wire::CrateEvent& event, const wire::Cable& cable,
                                                      std::uint32_t samples, std::uint32_t waveform);

/// The settings, with what suits the source in the place of defaults, such as a threshold from its noise.
[[nodiscard]] Settings withFindingsOf(const SourceInfo& source, Settings settings);

/// Opens a recording. That may read the whole file first, unless it is cancelled.
[[nodiscard]] std::unique_ptr<Recording> openRecording(const Settings& settings, const RunRequest& request,
                                                       const std::function<bool()>& isCancelled = {});

}  // namespace beambench::bench
