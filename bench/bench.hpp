#pragma once

// The bench as its clients know it: commands in, snapshots out. Both are plain values, so that the bench could be
// in another process.

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "beambench/backend.hpp"
#include "bench/live/engine_status.hpp"
#include "bench/run_control.hpp"
#include "db/midas/run_header.hpp"
#include "db/sqlite/slow_log.hpp"
#include "engine/precession/fit.hpp"
#include "engine/precession/t_method.hpp"

namespace beambench::bench {

struct StartRun {
    std::filesystem::path settingsFile;    ///< read afresh for each run
    std::vector<std::string> assignments;  ///< as for --set
    Backend backend = Backend::Auto;
    std::filesystem::path out;
    std::filesystem::path database;  ///< empty for the usual one
    std::filesystem::path replay;    ///< a recording; empty for a crate
    std::optional<std::uint64_t> fills;
    std::optional<double> seconds;
};

struct StopRun {};

/// The channel whose samples LiveFill holds.
struct PickChannel {
    std::uint32_t channel = 0;
};

struct Acknowledge {
    std::string alarm;  ///< empty for all
};

/// Beside a run, or alone. Refused while that workload runs on that backend.
struct StartEngine {
    std::string workload;
    Backend backend = Backend::Cpu;
    std::filesystem::path settingsFile;
    std::vector<std::string> assignments;
};

struct StopEngine {
    std::string workload;
    Backend backend = Backend::Cpu;
};

using Command = std::variant<StartRun, StopRun, PickChannel, Acknowledge, StartEngine, StopEngine>;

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

/// Over a window of fills, in ADC counts. A hit is an island in which it passes its threshold. What is unknown is
/// NaN.
struct ChannelStatus {
    ChannelHealth health = ChannelHealth::Ok;
    double hitsPerFill = 0;
    double meanHeight = 0;
    double pedestal = 0;
    double noise = 0;
};

/// Added up over the fills that were written.
struct StageSeconds {
    double reading = 0;
    double waiting = 0;  ///< in the first ring
    double engine = 0;
    double writing = 0;  ///< the second ring included
};

/// What only the source of the data knows.
struct SourceStatus {
    std::uint64_t laserEvents = 0;
    std::uint64_t pedestalEvents = 0;
    std::uint64_t otherEventsDamaged = 0;  ///< among the events that are no fill
    std::uint64_t rawBytes = 0;
    std::uint64_t skippedBytes = 0;
    std::optional<std::uint64_t> throttled;  ///< unknown for a timing system that is not ours
    double deadFraction = 0;
    std::uint64_t triggersAfterEnd = 0;
    std::uint64_t stalls = 0;
    bool stalled = false;  ///< just now
    std::uint64_t linkDrops = 0;
    std::uint64_t ipbusRetries = 0;
    std::string cut;  ///< where a recording ends early
};

struct RunStatus {
    db::RunHeader header;
    std::vector<std::filesystem::path> files;
    double seconds = 0;
    db::FillCounts fills;
    std::uint32_t damage = 0;  ///< every kind that was seen
    std::uint64_t fillsSaturated = 0;
    std::uint64_t fillsWithPulseInPedestal = 0;
    std::uint64_t fillsWithTooManyPulses = 0;
    std::uint64_t islands = 0;
    std::uint64_t pulses = 0;
    std::uint64_t positrons = 0;
    std::uint64_t storedBytes = 0;
    double rawRingLevel = 0;  ///< from 0 to 1
    double resultRingLevel = 0;
    SourceStatus source;
    StageSeconds stages;
    std::vector<ChannelStatus> channels;
    std::optional<std::uint64_t> diskBytes;               ///< that are left
    std::vector<db::Reading> readings;                    ///< the instruments' latest
    std::map<std::string, std::string> instrumentAlarms;  ///< those whose cause is there now, with their messages
    std::vector<std::string> alarms;                      ///< those that this run has raised

    [[nodiscard]] bool lostData() const { return fills.lost + fills.damaged + source.otherEventsDamaged > 0; }
};

/// The latest fill, cut down to what a display needs. Heights are in ADC counts from the pedestal.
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
    std::uint32_t sumDecimation = 1;
    std::vector<std::int64_t> qSum;
    std::vector<Island> islands;
    std::uint32_t tracesBegin = 0;
    std::vector<Trace> traces;  ///< the highest island's highest channels

    /// The picked channel, whole.
    struct Picked {
        struct FitPoint {
            double sample;
            double value;  ///< NaN between two pulses
        };

        std::uint32_t channel = 0;
        std::vector<std::int16_t> samples;  ///< raw; none if it is absent
        double pedestal = 0;
        double threshold = 0;  ///< from the pedestal, with the polarity's sign
        std::vector<FitPoint> fit;
    } picked;
};

/// The T-method of the run so far.
struct LiveWiggle {
    std::uint64_t positrons = 0;
    std::vector<precession::Bin> bins;
    std::vector<precession::EnergyBin> energies;
    std::optional<precession::Fit> fit;  ///< with five parameters
    std::string whyNoFit;
};

struct Snapshot {
    State state = State::Idle;
    std::string error;             ///< why the state is Failed
    bool badInput = false;         ///< the cause lay in the settings or the input
    std::optional<RunStatus> run;  ///< the current run, or the last
    std::shared_ptr<const LiveFill> live;
    std::shared_ptr<const LiveWiggle> wiggle;
    std::vector<Alarm> alarms;  ///< the newest first
    std::vector<EngineStatus> engines;
};

/// Any thread may call; neither call waits for the run.
class Bench {
public:
    Bench() = default;
    Bench(const Bench&) = delete;
    Bench& operator=(const Bench&) = delete;
    /// Ends a run in order.
    virtual ~Bench() = default;

    /// Returns false if the command is refused in the current state.
    virtual bool send(const Command& command) = 0;
    [[nodiscard]] virtual Snapshot snapshot() const = 0;
};

enum class LiveFills : std::uint8_t { Off, On };

/// A bench in this process.
[[nodiscard]] std::unique_ptr<Bench> makeLocalBench(LiveFills liveFills);

}  // namespace beambench::bench
