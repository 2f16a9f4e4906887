#pragma once

#include "bench/procedures/runner.hpp"

namespace beambench::bench {

/// Over all steps: failed if it failed any, and otherwise not tested if it missed any.
[[nodiscard]] ChannelVerdict summarize(const Procedure& procedure, const db::ProcedureRecord& record,
                                       std::uint32_t channel);

/// As HTML and JUnit, whose paths it enters in the outcome.
void writeProcedureReport(const Procedure& procedure, const std::filesystem::path& folder,
                          ProcedureOutcome& outcome);

}  // namespace beambench::bench
