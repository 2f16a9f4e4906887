#pragma once

#include "bench/procedures/request.hpp"
#include "bench/run/run.hpp"

namespace beambench::bench {

/// The settings of the run at one point of a scan. Throws InputError if they cannot make a run.
[[nodiscard]] Settings settingsOfRun(const ProcedureRequest& request, const Step& step, const SweepPoint& point);

/// The run of one point.
struct TakenRun {
    std::uint32_t number = 0;
    std::filesystem::path file;
    db::Quantities conditions;
    std::string damage;  ///< empty if it lost nothing
    std::vector<std::string> alarms;
};

/// What a scan does while one of its runs goes on.
struct PointHooks {
    std::function<void(std::uint32_t run)> begun;
    /// It is called often, with the share of the run that is done. It may throw to end the run.
    std::function<void(double share)> meanwhile;
};

/// Takes a run until it has procedure.run_events or procedure.run_seconds, however long the beam pauses. Whatever
/// it throws, the run has been ended and entered in the catalogue.
[[nodiscard]] TakenRun takePointRun(const Settings& settings, const Run::Loan& loan,
                                    const ProcedureRequest& request, AlarmBoard& board, const PointHooks& hooks);

}  // namespace beambench::bench
