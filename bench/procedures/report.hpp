#pragma once

#include "bench/procedures/outcome.hpp"

namespace beambench::bench {

/// Writes the report as HTML and as JUnit XML, and enters both paths in the outcome. Until there is a verdict, it
/// writes only the HTML.
void writeProcedureReport(const Procedure& procedure, const std::filesystem::path& folder,
                          ProcedureOutcome& outcome);

/// Notes in the database and in the report who accepts a procedure's result. Throws InputError.
void signOffProcedure(db::Database& database, std::uint32_t run, const std::string& name);

}  // namespace beambench::bench
