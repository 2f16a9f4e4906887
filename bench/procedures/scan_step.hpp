#pragma once

#include "bench/instruments/slow_control.hpp"
#include "bench/procedures/journal.hpp"
#include "bench/procedures/stand_control.hpp"

namespace beambench::bench {

/// What the steps of a running procedure work with.
struct StepContext {
    const ProcedureRequest& request;
    StandControl& control;
    ProcedureJournal& journal;
    AlarmBoard& board;
    SlowControl& slow;
};

/// Takes the points of a scan that the journal does not have yet, and enters each there. `places` are the channels
/// to measure, if it measures single ones. `showProgress` gets the share of the scan that is done. Throws whatever
/// keeps the scan from its end.
void takeScan(const Step& step, const Channels& places, const StepContext& context,
              const std::function<void(double share)>& showProgress);

}  // namespace beambench::bench
