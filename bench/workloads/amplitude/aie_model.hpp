#pragma once

// The speed of the VCK190's design, from the emulator's timing model. No figure here is measured.

#include "bench/workloads/amplitude/settings.hpp"
#include "boards/vck190/emulator/array.hpp"

namespace beambench::bench {

struct ModelledRun {
    std::array<double, vck190::kStages> stageCycles{};  ///< the model's input: each stage's cycles for one event
    unsigned limitingStage = 0;                         ///< the busiest stage, counted from 0
    double pointsPerS = 0;                              ///< of the whole array, once its pipelines are full
    double periodUs = 0;
    double firstLatencyUs = 0;
    double meanLatencyUs = 0;
    double joulesPerPoint = 0;
    vck190::Timing timing;
};

struct ArrayModel {
    ModelledRun profile;          ///< with aie.stage_cycles
    ModelledRun balancedProfile;  ///< with the same total of cycles, shared evenly among the stages
    ModelledRun bound;            ///< with one cycle for each vector operation, which no compiler can beat
    ModelledRun balancedBound;
    double linkPointsPerS = 0;     ///< what the network to a board's server allows, if the array takes no time
    double overTcpPointsPerS = 0;  ///< `profile`, as a client of that server sees it
};

/// Each ModelledRun comes from one emulated launch without faults. Both functions throw InputError.
[[nodiscard]] ModelledRun modelProfile(const AieSettings& aie);
[[nodiscard]] ArrayModel modelArray(const AieSettings& aie);

}  // namespace beambench::bench
