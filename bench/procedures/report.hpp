#pragma once

#include "bench/procedures/runner.hpp"

namespace beambench::bench {

/// A channel's verdict over all steps: failed if it failed any, and otherwise not tested if it missed any.
[[nodiscard]] ChannelVerdict summarize(const Procedure& procedure, const db::ProcedureRecord& record,
                                       std::uint32_t channel);

/// Writes the report as HTML and as JUnit XML, and enters both paths in the outcome.
void writeProcedureReport(const Procedure& procedure, const std::filesystem::path& folder,
                          ProcedureOutcome& outcome);

/// Notes in the database and in the report who accepts a procedure's result. Throws InputError.
void signOffProcedure(db::Database& database, std::uint32_t run, const std::string& name);

}  // namespace beambench::bench
