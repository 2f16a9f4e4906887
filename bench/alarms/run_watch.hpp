#pragma once

#include <map>

#include "bench/alarms/alarm_board.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// Turns what one run's status shows into alarms, which it also logs and stores.
class RunWatch {
public:
    RunWatch(AlarmBoard& board, Settings::Alarms limits, std::filesystem::path database);
    RunWatch(const RunWatch&) = delete;
    RunWatch& operator=(const RunWatch&) = delete;
    /// With the run, every cause is over.
    ~RunWatch() { board_.clearAll(); }

    /// Adds those that it has raised to the status's own.
    void look(RunStatus& status);

private:
    /// An empty message says that all is well.
    void set(const std::string& name, const std::string& message, const std::string& remedy);
    void lookAtFlow(const RunStatus& status);
    void lookAtChannels(const RunStatus& status);
    void lookAtCrates(const RunStatus& status);
    void lookAtDisk(const RunStatus& status);
    void lookAtInstruments(const RunStatus& status);

    AlarmBoard& board_;
    Settings::Alarms limits_;
    std::filesystem::path database_;
    std::uint32_t run_ = 0;
    std::vector<std::string> raised_;

    std::uint64_t triggered_ = 0;
    double lastFillAt_ = 0;
    std::uint64_t harmed_ = 0;
    std::optional<double> lastHarmAt_;
    std::uint64_t mismatches_ = 0;
    std::optional<double> lastMismatchAt_;
    std::map<std::string, std::uint64_t> instruments_;  ///< how often each was raised
};

}  // namespace beambench::bench
