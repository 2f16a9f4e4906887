#pragma once

#include "bench/alarms/alarm_board.hpp"
#include "bench/procedures/operator.hpp"
#include "bench/procedures/outcome.hpp"
#include "bench/procedures/request.hpp"

namespace beambench::bench {

/// Throws only if the procedure cannot begin. However it ends, there is a teardown and a report. The bias is
/// ramped down, unless a user had set it before and the procedure reached its end.
[[nodiscard]] ProcedureOutcome runProcedure(const ProcedureRequest& request, Operator& person, AlarmBoard& board);

}  // namespace beambench::bench
