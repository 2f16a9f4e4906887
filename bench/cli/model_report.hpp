#pragma once

#include "bench/cli/report.hpp"
#include "bench/vck190/model.hpp"

namespace beambench::cli {

/// Under keys that start with "modelled".
void describeModel(const bench::ArrayModel& model, bool everyTile, Report& report);

}  // namespace beambench::cli
