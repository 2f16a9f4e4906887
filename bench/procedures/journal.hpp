#pragma once

#include "bench/procedures/outcome.hpp"
#include "bench/procedures/request.hpp"
#include "bench/procedures/test_stand.hpp"

namespace beambench::bench {

/// The name that a procedure claims while it runs.
[[nodiscard]] std::string claimOfProcedure(std::uint32_t run, db::Database& database);

/// A procedure's outcome so far, with its copy in the database. Each result is stored as soon as it is known, so
/// that the procedure can be resumed after an abort or a crash.
class ProcedureJournal {
public:
    /// Begins a new run, or takes up the unfinished one if the request says so. `request` and `stand` must outlive
    /// the journal. Throws InputError, or DeviceBusy if the unfinished run is still going.
    ProcedureJournal(const ProcedureRequest& request, TestStand& stand);

    [[nodiscard]] ProcedureOutcome& outcome() { return outcome_; }
    [[nodiscard]] const db::ProcedureRecord& record() const { return outcome_.record; }

    void addResults(const Step& step, const db::ChannelResults& results);
    /// Stores a scan's next point, and brings the scan's outcome up to date.
    void addPoint(const Step& step, const db::ScanPoint& point);
    /// Whether somebody has asked the procedure to wait, here or in another program.
    [[nodiscard]] bool isPaused() { return log_.isPaused(record().run); }
    void setPaused(bool paused) { log_.setPaused(record().run, paused); }
    void finish(const Step& step);
    [[nodiscard]] bool isFinished(const Step& step) const { return record().stored.contains(step.name); }

    /// Call it after the last step, since only then is it known which channels have failed. The constants and the
    /// fact that the procedure has reached its end are stored together, or not at all.
    void storeConstants();
    /// Stores the verdict and the report's path. Unless `isWhole`, the run can be resumed.
    void end(bool isWhole);

private:
    void resume(const db::ProcedureRecord& earlier, const std::string& definition);
    void begin(const db::Places& places, const std::string& definition);
    /// Nobody may resume a procedure that is still running.
    void claimRun(std::uint32_t run);

    const ProcedureRequest& request_;
    const Settings::Calib& calib_;
    db::Database& database_;
    db::ProcedureLog log_;
    std::optional<Claim> running_;
    db::RunHeader header_;
    ProcedureOutcome outcome_;
};

}  // namespace beambench::bench
