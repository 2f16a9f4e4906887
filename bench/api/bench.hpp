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
#include "bench/api/engine_status.hpp"
#include "bench/api/procedure_status.hpp"
#include "bench/api/questions.hpp"
#include "bench/api/run_control.hpp"
#include "bench/api/status.hpp"

namespace beambench::bench {

/// What any work of the bench starts from: the user's settings, and the places for its results.
struct Setup {
    std::filesystem::path settingsFile;    ///< read afresh for each run
    std::vector<std::string> assignments;  ///< changes to the settings, as for --set
    Backend backend = Backend::Auto;
    std::filesystem::path out;       ///< the folder for run files and reports
    std::filesystem::path database;  ///< empty for the user's usual database
};
/// Starts a run. Without `fills` or `seconds` it goes on until it is stopped.
struct RunRequest {
    Setup setup;
    std::filesystem::path replay;  ///< a recording to process; empty to take live data
    std::optional<std::uint64_t> fills;
    std::optional<double> seconds;
    std::uint32_t number = 0;  ///< the run's number; 0 for the next free one
};
struct StopRun {};

/// Chooses the channels whose samples LiveFill holds.
struct PickChannel {
    std::uint32_t channel = 0;
    std::vector<std::uint32_t> others;
};

/// Chooses the histogram that is renewed with every event or so. The others are renewed about twice a second.
struct PickHistogram {
    std::string name;
};

/// Chooses the crate that the live plots show, in a run with several.
struct PickCrate {
    std::uint32_t crate = 0;
};

struct Acknowledge {
    std::string alarm;  ///< empty for all
};

/// Starts a workload's engine, beside a run or alone. Refused if it already runs on that backend.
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

/// Starts a procedure. Refused during a run or another procedure; no run can start until it ends.
struct StartProcedure {
    Setup setup;           ///< its settings, database and folder
    std::string name;      ///< a shipped procedure's name, or a file's path
    std::string channels;  ///< such as "3, 17"; empty for all
    bool resume = false;
    bool askOnEmulator = false;
    std::vector<std::string> sweeps;  ///< as for --sweep
};

/// Answers the procedure's prompt. Abort, Pause and GoOn also work when there is no prompt.
struct AnswerProcedure {
    Answer answer = Answer::Done;
};

/// Asks the bench a question. The reply comes in a later snapshot, under the topic. Topics do not wait for each
/// other.
struct Ask {
    std::string topic;
    Question question;
    Setup setup;  ///< its settings, backend and database
};

/// Ends the work on a topic's present question, whose reply is then an error.
struct Cancel {
    std::string topic;
};

using Command = std::variant<RunRequest, StopRun, PickChannel, Acknowledge, StartEngine, StopEngine,
                             StartProcedure, AnswerProcedure, Ask, PickCrate, PickHistogram, Cancel>;

/// How far the bench is with a question that takes a while.
struct Work {
    std::string topic;  ///< empty for the preparation of a run, which StopRun ends
    std::string task;
    std::optional<double> share;  ///< from 0 to 1, if it is known
};

struct Snapshot {
    State state = State::Idle;
    std::string error;             ///< why the state is Failed
    bool badInput = false;         ///< the cause lay in the settings or the input
    std::optional<RunStatus> run;  ///< the current run, or the last
    std::shared_ptr<const LiveFill> live;
    std::shared_ptr<const LiveWiggle> wiggle;
    std::shared_ptr<const RunHistory> history;
    std::shared_ptr<const RunHistograms> histograms;
    std::vector<Alarm> alarms;            ///< the newest first
    std::vector<WorkloadInfo> workloads;  ///< those that can run as live engines
    std::vector<EngineStatus> engines;
    std::shared_ptr<const ProcedureStatus> procedure;             ///< the current one, or the last
    std::map<std::string, std::shared_ptr<const Reply>> replies;  ///< each topic's latest
    std::vector<Work> works;
    std::string controller;  ///< who sent a served bench the last command that changed something
    std::string attachedTo;  ///< the address of a bench in another process
    bool watchOnly = false;  ///< that bench refuses our commands
    bool isStale = false;    ///< that bench does not answer, so all else is what it last said
    /// Why a bench in another process did not allow our latest command. Empty if it did, or if only its state was
    /// in the way.
    std::string refusal;
    std::int64_t clockAheadMs = 0;  ///< how far the bench's clock is ahead of this host's

    [[nodiscard]] bool procedureIsRunning() const { return procedure && procedure->running; }
};

/// Runs and procedures, as a client controls them. Any thread may call, and no call waits for the run.
class Bench {
public:
    Bench() = default;
    Bench(const Bench&) = delete;
    Bench& operator=(const Bench&) = delete;
    /// Ends a run or a procedure cleanly.
    virtual ~Bench() = default;

    /// Returns false if the command is refused in the current state.
    virtual bool send(const Command& command) = 0;
    [[nodiscard]] virtual Snapshot snapshot() const = 0;
};

enum class LiveFills : std::uint8_t { Off, On };

/// A bench in this process.
[[nodiscard]] std::unique_ptr<Bench> makeLocalBench(LiveFills liveFills);

}  // namespace beambench::bench
