#pragma once

#include "bench/procedures/scan_step.hpp"

namespace beambench::bench {

/// Takes the steps that the journal does not have yet, in order, and enters each result there. It decides which
/// channels take a step, and when one is tried again. It ends early if a channel fails a step with stop_on_fail.
/// Throws whatever keeps the procedure from its end, such as ProcedureAborted, BiasTrip or DeviceError.
void takeSteps(const StepContext& context);

}  // namespace beambench::bench
