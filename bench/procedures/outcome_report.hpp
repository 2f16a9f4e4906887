#pragma once

#include "bench/procedures/outcome.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// The report fails unless the verdict is a pass and the procedure reached its end.
[[nodiscard]] Report reportProcedure(const Procedure& procedure, const ProcedureOutcome& outcome);

}  // namespace beambench::bench
