#pragma once

#include <vector>

#include "bench/procedures/outcome.hpp"

namespace beambench::bench {

/// The calibration sets that a step stores, each begun as a copy of `blank`. A channel that has failed any step is
/// left out of them.
[[nodiscard]] std::vector<db::CalibrationSet> constantsOf(const Step& step, const ProcedureOutcome& outcome,
                                                          const db::CalibrationSet& blank);

}  // namespace beambench::bench
