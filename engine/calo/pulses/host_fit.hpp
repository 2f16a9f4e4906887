#pragma once

#include <vector>

#include "engine/calo/plan.hpp"

namespace beambench::calo {

/// Fits the islands of a result on the caller's thread, and points its pulses into `room`.
void fitPulses(const Plan& plan, Result& result, std::vector<Pulse>& room);

}  // namespace beambench::calo
