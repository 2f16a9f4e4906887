#pragma once

// A scan in words and pictures: for the log, the logbook, the report and the window.

#include "bench/api/procedure_status.hpp"
#include "bench/procedures/outcome.hpp"
#include "db/report/junit.hpp"
#include "db/report/page.hpp"

namespace beambench::bench {

/// A line about the last of the points.
[[nodiscard]] std::string describePoint(const Step& step, std::span<const db::ScanPoint> points,
                                        std::optional<double> secondsLeft);
/// Makes an entry with the scan's results and its first plot.
void enterInLogbook(const Step& step, const ProcedureOutcome& outcome, db::Database& database);
/// Adds the scan's results, plots and points to the page, and returns its verdict as a test case.
db::TestCase addScan(const Step& step, const ProcedureOutcome& outcome, db::Page& page);
[[nodiscard]] ScanStatus statusOfScan(const Step& step, const ProcedureOutcome& outcome);

}  // namespace beambench::bench
