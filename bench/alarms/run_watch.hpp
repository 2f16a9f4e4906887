#pragma once

#include <functional>
#include <map>

#include "bench/alarms/alarm_log.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// Turns what one run's status shows into alarms.
class RunWatch {
public:
    RunWatch(AlarmLog& log, Settings::Alarms limits) : log_(log), limits_(std::move(limits)) {}

    /// `isLast` says that the run has ended.
    void look(const RunStatus& status, bool isLast = false);

private:
    void lookAtFlow(const RunStatus& status);
    void lookAtChannels(const RunStatus& status);
    void lookAtCrates(const RunStatus& status);
    void lookAtDisk(const RunStatus& status);
    void lookAtHits(const RunStatus& status, bool isLast);
    void lookAtGains(const RunStatus& status);
    /// `causeOf` gives an empty text for a crate that has no problem.
    void setForCrates(const RunStatus& status, const std::string& name,
                      const std::function<std::string(const CrateStatus&)>& causeOf, const std::string& remedy);

    AlarmLog& log_;
    Settings::Alarms limits_;

    std::uint64_t triggered_ = 0;
    double lastFillAt_ = 0;
    std::uint64_t harmed_ = 0;
    std::optional<double> lastHarmAt_;
    std::uint64_t troubles_ = 0;
    std::optional<double> lastTroubleAt_;
    std::uint64_t mismatches_ = 0;
    std::optional<double> lastMismatchAt_;
    std::uint64_t hits_ = 0;
    std::uint64_t fillsAtLastHit_ = 0;
    std::uint64_t overflowed_ = 0;
    std::optional<double> lastOverflowAt_;
};

}  // namespace beambench::bench
