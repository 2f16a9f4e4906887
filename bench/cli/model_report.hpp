#pragma once

#include "bench/cli/report.hpp"
#include "bench/workloads/amplitude/aie_model.hpp"

namespace beambench::cli {

/// Under keys that start with "modelled".
void describeModel(const bench::ArrayModel& model, bool everyTile, Report& report);

}  // namespace beambench::cli
