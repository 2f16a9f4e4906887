#pragma once

#include <vector>

#include "engine/calo/plan.hpp"

namespace beambench::calo {

/// Fits the islands of a result on the caller's thread. The pulses are stored in `room`, and the result points to
/// them.
void fitPulses(const Plan& plan, Result& result, std::vector<Pulse>& room);

}  // namespace beambench::calo
