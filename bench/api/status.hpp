#pragma once

// What a bench shows of a run, as plain values.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/api/counters.hpp"
#include "db/midas/run_header.hpp"
#include "db/sqlite/slow_log.hpp"
#include "engine/precession/fit.hpp"
#include "engine/precession/t_method.hpp"

namespace beambench::bench {

struct Alarm {
    std::string name;
    std::string time;  ///< in UTC, when it was raised
    std::string message;
    std::string remedy;
    bool active = true;  ///< its cause is still there
    bool acknowledged = false;

    bool operator==(const Alarm&) const = default;
};

enum class ChannelHealth : std::uint8_t { Ok, Masked, Absent, Dead, Hot, Drifting };

/// One channel, measured over a window of fills, in the unit of the source's samples. A hit is an island in which
/// the channel passes its threshold. Unknown values are NaN.
struct ChannelStatus {
    ChannelHealth health = ChannelHealth::Ok;
    double hitsPerFill = 0;
    double meanHeight = 0;
    double pedestal = 0;
    double noise = 0;
    bool negative = false;         ///< its pulses go down
    bool templateMisfits = false;  ///< its pulses do not have the shape of its template, so none is reported
};

/// The time spent in each stage, added up over the fills that were written.
struct StageSeconds {
    double reading = 0;
    double waiting = 0;  ///< in the ring buffer before the engine
    double engine = 0;
    double writing = 0;  ///< includes the wait in the ring buffer after the engine
};

/// What only the source of the data knows.
struct SourceStatus {
    std::uint64_t laserEvents = 0;
    std::uint64_t pedestalEvents = 0;
    std::uint64_t otherEventsDamaged = 0;  ///< damaged events that are not fills, such as the laser's
    std::uint64_t rawBytes = 0;
    std::uint64_t skippedBytes = 0;
    /// Triggers held back; unknown if the bench cannot read the timing system.
    std::optional<std::uint64_t> throttled;
    double deadFraction = 0;
    std::uint64_t overflowed = 0;  ///< front-panel triggers that the boards had no room for; part of `throttled`
    std::uint64_t triggersAfterEnd = 0;
    std::uint64_t stalls = 0;
    bool stalled = false;  ///< the crate owes events and sends nothing, just now
    std::uint64_t linkDrops = 0;
    std::uint64_t ipbusRetries = 0;
    std::string cut;             ///< where a recording ends early
    bool unfinished = false;     ///< a recording was damaged, or its replay was stopped before its end
    bool armed = false;          ///< the source accepts triggers
    std::string trouble;         ///< the latest thing that went wrong with a digitizer other than a crate
    bool lacksDeadTime = false;  ///< the digitizer does not say when it is dead, so `deadFraction` means nothing
    double readShare = 0;        ///< how much of a recording has been read, from 0 to 1

    [[nodiscard]] std::optional<double> knownDeadFraction() const {
        return lacksDeadTime ? std::nullopt : std::optional(deadFraction);
    }
    /// Such as "1.5 %", or "unknown".
    [[nodiscard]] std::string deadTimeText() const;
};

/// The network that tags pile-up in islands.
struct TaggerStatus {
    std::string model;                 ///< the one in force, in words; empty if there is none
    std::vector<std::int64_t> models;  ///< all that have scored a fill, in turn; 0 is the built-in one
    std::string backend;
    std::string problem;  ///< why the model that should be in force is not used
    double threshold = 0;
};

/// What became of a crate's fragments, of all types of trigger.
struct BuiltCounts {
    std::uint64_t joined = 0;
    std::uint64_t missing = 0;  ///< events that were written without this crate's fragment
    std::uint64_t late = 0;     ///< fragments that came after their event, and were written alone
    std::uint64_t clockMismatches = 0;
    std::uint64_t rejoins = 0;
    bool silent = false;  ///< the event builder no longer waits for this crate
};

/// One crate of an experiment.
struct CrateStatus {
    std::uint32_t number = 0;
    std::uint32_t frontEnd = 0;  ///< 0 if the run reads it itself
    std::string problem;         ///< why it is out of the run
    bool unheard = false;        ///< the problem is that its front end is silent
    std::uint64_t messages = 0;  ///< fragments that came from its front end
    std::uint64_t messagesLost = 0;
    BuiltCounts built;
    SourceStatus source;
    double rawRingLevel = 0;
    double resultRingLevel = 0;
    TaggerStatus tagger;
    Monitoring monitoring;
    std::vector<ChannelStatus> channels;
};

struct RunStatus {
    db::RunHeader header;
    std::vector<std::filesystem::path> files;
    double seconds = 0;
    db::FillCounts fills;
    std::uint32_t damage = 0;  ///< a flag for every kind of damage that was seen
    std::uint64_t storedBytes = 0;
    double rawRingLevel = 0;  ///< from 0 to 1
    double resultRingLevel = 0;
    SourceStatus source;
    StageSeconds stages;
    TaggerStatus tagger;
    Monitoring monitoring;
    std::vector<ChannelStatus> channels;
    std::optional<std::uint64_t> diskBytes;  ///< the free space on the disk
    std::vector<db::Reading> readings;       ///< the instruments' latest readings
    db::Conditions conditions;               ///< the bias and temperature of the sensors, from those readings

    std::vector<std::string> alarms;  ///< the alarms that this run has raised
    /// For a repeated run: the settings that differ from the original's.
    std::vector<std::string> changedSettings;
    bool diskStalled = false;

    // These are for a run with several crates.
    std::vector<CrateStatus> crates;
    std::uint32_t shownCrate = 0;       ///< the crate that `channels` and the live plots show
    std::uint64_t fillsIncomplete = 0;  ///< damaged fills that lack a whole crate

    /// The value of a processor's or a monitor's counter, such as "islands".
    [[nodiscard]] std::uint64_t count(std::string_view name) const {
        return static_cast<std::uint64_t>(monitoring.valueOf(name));
    }
    [[nodiscard]] bool lostData() const { return fills.lost + fills.damaged + source.otherEventsDamaged > 0; }
};

/// The counters and the instruments' readings over the last minutes of a run. The bench keeps them, so that a
/// window which attaches in the middle of a run sees them too.
struct RunHistory {
    static constexpr double kStepSeconds = 0.5;
    static constexpr double kKeptSeconds = 300;

    std::vector<double> seconds;  ///< the time in the run of each entry
    std::map<std::string, std::vector<double>>
        values;  ///< by name, one for each entry; NaN where it was not known

    void append(const RunStatus& run);
    /// NaN for an unknown name.
    [[nodiscard]] double at(const std::string& name, std::size_t entry) const;
    /// By how much a counter grew in the few seconds up to that entry.
    [[nodiscard]] double growth(const std::string& name, std::size_t entry) const;
    [[nodiscard]] double perSecond(const std::string& name, std::size_t entry) const {
        return growth(name, entry) / growth("seconds", entry);
    }
};

/// All of one channel's islands on top of each other: how many samples had each height, at each time in their
/// island. Cells grow, by doubling, until every sample has one.
struct Persistence {
    static constexpr std::int32_t kRows = 128;
    static constexpr std::uint32_t kMostColumns = 256;

    std::uint64_t fills = 0;
    std::uint64_t islands = 0;
    std::uint32_t samplesInColumn = 1;
    std::int32_t countsInRow = 1;
    std::int32_t firstRow = 0;         ///< the lowest row's lower edge, in rows from the pedestal
    std::vector<std::uint64_t> cells;  ///< kRows for each column
};

/// The latest fill, cut down to what a display needs. Heights are in the engine's counts from the pedestal.
struct LiveFill {
    struct Island {
        std::uint32_t firstSample;
        std::uint32_t length;
        float height;  ///< the peak of the sum over its channels
    };
    struct Trace {
        std::uint32_t channel;
        std::vector<float> samples;
    };

    std::int64_t fill = 0;
    std::int64_t trigger = 0;
    std::uint32_t waveform = 0;  ///< its place among the waveforms of its trigger
    double sampleNs = 0;         ///< for the time axis; assumed, if a recording does not state it
    std::uint32_t sumDecimation = 1;
    std::vector<std::int64_t> qSum;
    std::vector<Island> islands;
    std::uint32_t tracesBegin = 0;
    std::vector<Trace> traces;  ///< the highest island's highest channels

    /// The whole waveform of the picked channel.
    struct Picked {
        struct FitPoint {
            double sample;
            double value;  ///< NaN between two pulses
        };

        std::uint32_t channel = 0;
        std::vector<std::int16_t> samples;  ///< raw samples; empty if the channel is absent
        bool islandsOnly = false;  ///< only islands are known, so the samples between them are set to the pedestal
        double pedestal = 0;
        double threshold = 0;  ///< from the pedestal, with the polarity's sign
        std::vector<FitPoint> fit;
    } picked;
    /// The further channels that were picked, without fits. Long waveforms leave room for only a few.
    std::vector<Picked> others;
    static constexpr std::size_t kMostOthers = 7;

    /// What really happened in the fill. It is known only if the run started its own emulator.
    struct Truth {
        struct Pulse {
            double sample;
            double height;
        };

        std::vector<Pulse> pulses;  ///< of the picked channel
        std::uint64_t islands = 0;
    };
    std::optional<Truth> truth;

    Persistence persistence;  ///< of the picked channel, over all fills since it was picked
};

/// The T-method histogram of the run so far: positrons above an energy threshold, against time. Events that are
/// not muon fills give only energies, and no time bins.
struct LiveWiggle {
    std::uint64_t positrons = 0;
    std::vector<precession::Bin> bins;
    std::vector<precession::EnergyBin> energies;
    std::optional<precession::Fit> fit;  ///< with five parameters
    std::string whyNoFit;
    /// The laser measures the sag of the gains in this run, but only an analysis of the stored run corrects it.
    bool lacksSagCorrection = false;
};

}  // namespace beambench::bench
