#pragma once

#include "bench/procedures/runner.hpp"

namespace beambench::bench {

/// Over all steps: failed if it failed any, and otherwise not tested if it missed any.
[[nodiscard]] ChannelVerdict summarize(const Procedure& procedure, const db::ProcedureRecord& record,
                                       std::uint32_t channel);

/// As HTML and JUnit, whose paths it enters in the outcome.
void writeProcedureReport(const Procedure& procedure, const std::filesystem::path& folder,
                          ProcedureOutcome& outcome);

/// Notes in the database and in the report who accepts a procedure's result. Throws InputError.
void signOffProcedure(db::Database& database, std::uint32_t run, const std::string& name);

}  // namespace beambench::bench
