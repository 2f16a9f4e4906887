#pragma once

// What a user can do with a scan from outside the program that takes it.

#include "bench/procedures/request.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// Asks the running procedure of that name to wait before the next point of a scan. Throws InputError if none
/// runs.
[[nodiscard]] Report pauseScan(const Procedure& procedure, const std::filesystem::path& database);
/// Lets it go on. Returns nothing if no procedure of that name is running and paused.
[[nodiscard]] std::optional<Report> endPause(const Procedure& procedure, const std::filesystem::path& database);

/// Measures the stored runs of the scans in the procedure with the number `run` again, as the request's procedure
/// and settings say, and writes a new report. It touches no device, and stores nothing. Throws InputError.
[[nodiscard]] Report analyseScans(const ProcedureRequest& request, std::uint32_t run);

}  // namespace beambench::bench
