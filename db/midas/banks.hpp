#pragma once

// g-2's banks and the bench's own, as docs/formats.md lays them out. A name is a prefix for the kind of trigger, a
// letter, and the crate's two digits.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "db/midas/bank_sets.hpp"
#include "db/midas/midas_reader.hpp"
#include "db/midas/table_bank.hpp"
#include "db/sample_scale.hpp"
#include "drivers/wire/crate_event.hpp"
#include "engine/calo/pulses/cluster.hpp"

namespace beambench::db {

/// The CI bank, word for word. Later formats may only add words at its end.
struct EventInfo {
    std::int64_t fill = -1;  ///< from 0, lost ones included; -1 for an event that is no fill
    std::int64_t trigger = 0;
    std::int64_t triggerType = 0;
    std::int64_t clock = 0;   ///< in ticks of 25 ns; -1 if unknown
    std::int64_t unixNs = 0;  ///< the trigger's time; 0 if unknown
    std::int64_t clockInSync = 0;
    std::int64_t damage = 0;
    std::int64_t lostBefore = 0;
    std::int64_t pedestalSamples = 0;
    std::int64_t islandForm = 0;
};

inline constexpr std::uint32_t kMaxIslandsInBank = 0xFFFF;

/// One fit in the CF bank.
struct StoredFit {
    float time;   ///< In samples. Late in a fill a float has steps of 78 ps, so readers should use `phase`.
    float phase;  ///< the exact time is peakIndex + 0.5 - phase, in samples
    float energy;
    float pedestal;
    float chi2;
    std::int32_t peakIndex;
    std::int32_t peakValue;
};

/// When an event passed each stage, for the CC bank. Times are in Unix ns, and 0 if they were not taken.
struct Timeline {
    std::int64_t headerRead = 0;
    std::int64_t dataRead = 0;
    std::int64_t engineStart = 0;
    std::int64_t processed = 0;
    std::uint64_t eventsRead = 0;
};

/// The scores that a neural network gave to a fill's islands.
template <class Numbers>
struct Scores {
    std::int32_t model = 0;  ///< the model's id in the database; 0 for the built-in one
    Numbers ofIslands;       ///< one for each island, in the islands' order
};

/// All that goes into one event. Any part may be missing.
struct EventContent {
    std::optional<EventInfo> info;
    const wire::CrateEvent* crateEvent = nullptr;
    bool withRaw = false;  ///< store the raw data: those of `crateEvent`, or without one the `waveforms`
    Timeline timeline;
    const calo::Result* result = nullptr;
    std::optional<std::span<const calo::Positron>> positrons;  ///< set if the result's pulses were fitted
    std::optional<Scores<std::span<const float>>> pileup;
    std::optional<calo::Histogram> histogram;
    std::optional<double> stampNs;  ///< the digitizer's own time stamp of the trigger
    /// The time from each sample to the next, channel by channel; empty if the samples are evenly spaced. They are
    /// stored only with islands or raw waveforms.
    std::span<const float> widthsNs;
    /// The samples of a digitizer that is no crate, as in calo::Fill: an empty span is an absent channel.
    std::span<const std::span<const std::int16_t>> waveforms;
    bool isClipped = false;  ///< the digitizer says that the waveforms went beyond its range
    std::span<const TableRows> tables;
};

/// Lays events out as the body of a MIDAS event.
class BankWriter {
public:
    BankWriter(const calo::Config& config, unsigned crate, bool unsignedSamples)
        : config_(config), crate_(crate), offset_(unsignedSamples ? kUnsignedOffset : 0) {}

    [[nodiscard]] std::size_t sizeOf(const EventContent& content) const { return write(content, {}); }
    /// Writes the event into `room`, and returns its size. If `room` is empty, it only finds the size.
    std::size_t write(const EventContent& content, std::span<std::byte> room) const;

    /// The most bytes that an event can need, if its raw data and sample widths take at most `rawBytes` and it has
    /// no other tables than these.
    [[nodiscard]] std::size_t largest(std::size_t rawBytes, std::span<const TableLayout> tables = {}) const;

private:
    class Cursor;

    void writeCrateBanks(Cursor& out, const EventContent& content) const;
    void writeWaveforms(Cursor& out, const EventContent& content) const;
    static void writeTables(Cursor& out, std::span<const TableRows> tables);
    void writePedestals(Cursor& out, const calo::Result& result) const;
    static void writeQSum(Cursor& out, std::span<const std::int64_t> bins);
    void writeIslands(Cursor& out, const calo::Result& result, char letter,
                      std::span<const calo::Island> islands) const;
    void writePulses(Cursor& out, const calo::Result& result, std::span<const calo::Positron> positrons) const;
    void writeHistogram(Cursor& out, const calo::Histogram& histogram) const;

    const calo::Config& config_;
    unsigned crate_;
    std::int32_t offset_;
};

struct StoredIsland {
    std::uint32_t firstSample = 0;
    std::uint32_t length = 0;
    struct Trace {
        std::uint32_t channel;
        const std::byte* samples;
    };
    std::vector<Trace> traces;
    bool isUnsigned = false;

    [[nodiscard]] std::int32_t sample(const Trace& trace, std::size_t index) const;
};

/// The bank CV: the raw samples of a digitizer that is no crate. It points into the event's bytes.
struct StoredWaveforms {
    static constexpr std::uint32_t kClipped = 1;

    std::uint32_t channels = 0;  ///< the run's number of channels, including the absent ones
    std::uint32_t flags = 0;
    StoredIsland present;  ///< the present channels in rising order, each as a trace of the whole record
};

/// The flag of a channel whose pulses are negative. It is stored together with the engine's channel flags.
inline constexpr std::uint32_t kNegativeChannel = 8;

struct StoredChannel {
    double pedestal = 0;
    std::optional<double> noise;  ///< rms; only the bench's own files have this and the flags
    std::uint32_t flags = 0;
};

struct StoredHistogram {
    /// The samples of a fill that one bin adds up. They are the same in every channel.
    struct Range {
        std::uint32_t firstSample = 0;  ///< from 0
        std::uint32_t length = 0;
    };

    std::vector<Range> ranges;       ///< one for each bin of a channel
    std::vector<std::int64_t> bins;  ///< channel by channel
    /// This and the next are empty for g-2's own files, which do not store them.
    std::vector<std::int64_t> channelFills;
    std::vector<double> pedestalSums;  ///< each channel's pedestals, added up over its fills
};

struct Reconstruction {
    std::vector<calo::Pulse> pulses;
    std::vector<calo::Positron> positrons;
    bool tooManyPulses = false;
    std::int32_t adcOffset = 0;  ///< add it to a pulse's pedestal or peak value to get the digitizer's own counts
    bool hadLaser = false;       ///< whether laser shots were found among the pulses; this is not stored
};

/// A fill's pedestals and islands, as the engine gave them.
struct StoredResult {
    std::vector<calo::ChannelSummary> channels;
    std::vector<calo::Island> islands;
    std::vector<std::uint32_t> islandChannels;
    std::vector<std::int16_t> islandSamples;

    [[nodiscard]] calo::Result view() const { return {channels, islands, islandChannels, islandSamples}; }
};

/// One crate's banks in an event, decoded on demand. A bank that does not add up throws InputError.
class BankReader {
public:
    /// `set` is the prefix of the banks from which the results are read.
    BankReader(const InputFile& file, const midas::Event& event, unsigned crate, char set = kMainBankSet)
        : file_(file.path()), event_(event), crate_(crate), set_(set) {}
    /// For an event that is on its way into that file.
    BankReader(const std::filesystem::path& file, const midas::Event& event, unsigned crate)
        : file_(file), event_(event), crate_(crate), set_(kMainBankSet) {}

    /// The crates that have g-2's or the bench's banks in the event, in rising order.
    [[nodiscard]] static std::vector<unsigned> cratesIn(const midas::Event& event);

    [[nodiscard]] unsigned crate() const { return crate_; }
    /// Whether the crate has a fill's pedestals, Q-sum or islands, in any set of banks.
    [[nodiscard]] bool hasResults() const;
    [[nodiscard]] bool hasHistogram() const { return find(set_, 'Q') != nullptr; }
    /// What was added to the engine's samples to store them.
    [[nodiscard]] std::int32_t adcOffset() const;
    [[nodiscard]] std::optional<EventInfo> info() const;
    /// A crate's raw data: its boards' payloads end to end, for any kind of trigger.
    [[nodiscard]] std::optional<std::span<const std::byte>> raw() const;
    [[nodiscard]] std::optional<StoredWaveforms> waveforms() const;
    [[nodiscard]] std::vector<StoredTable> tables() const;
    /// The follower's table, or null if the event has none.
    [[nodiscard]] const StoredTable* table(TableFollower& follower) const;
    [[nodiscard]] std::vector<StoredChannel> channels() const;
    /// The one channel that is present, if the crate has others and all of those are absent.
    [[nodiscard]] std::optional<std::uint32_t> onlyChannel() const;
    [[nodiscard]] std::vector<std::int64_t> qSum() const;
    /// The islands, in time order.
    [[nodiscard]] std::vector<StoredIsland> islands() const;
    [[nodiscard]] std::optional<StoredHistogram> histogram() const;
    /// The fitted pulses and the positrons. Nothing if the pulses were not fitted.
    [[nodiscard]] std::optional<Reconstruction> reconstruction() const;
    [[nodiscard]] std::optional<Scores<std::vector<float>>> pileup() const;
    /// The digitizer's own time stamp of the trigger, and the time from each sample to the next, as in
    /// EventContent.
    [[nodiscard]] std::optional<double> stampNs() const;
    [[nodiscard]] std::vector<float> widthsNs() const;
    /// The engine's result, which only the bench's own fills store. It must have `channels` channels.
    [[nodiscard]] std::optional<StoredResult> result(std::size_t channels) const;

    /// Throws InputError, with the file and the event's place in front of the cause.
    [[noreturn]] void fail(std::string_view cause) const;

private:
    class Cursor;

    [[nodiscard]] const midas::Bank* find(char prefix, char letter) const;
    void readIslands(const midas::Bank& bank, std::vector<StoredIsland>& islands) const;

    const std::filesystem::path& file_;
    const midas::Event& event_;
    unsigned crate_;
    char set_;
};

}  // namespace beambench::db
