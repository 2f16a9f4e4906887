#pragma once

// What the emulator's timing says of the design. Every figure here is modelled.

#include "bench/workloads/amplitude/settings.hpp"
#include "boards/vck190/emulator/array.hpp"

namespace beambench::bench {

struct ModelledRun {
    std::array<double, vck190::kStages> stageCycles{};  ///< its input
    unsigned limitingStage = 0;                         ///< the busiest, from 0
    double pointsPerS = 0;                              ///< of the whole array, once its pipelines are full
    double periodUs = 0;
    double firstLatencyUs = 0;
    double meanLatencyUs = 0;
    double joulesPerPoint = 0;
    vck190::Timing timing;
};

struct ArrayModel {
    ModelledRun profile;          ///< with aie.stage_cycles
    ModelledRun balancedProfile;  ///< with their sum shared out evenly
    ModelledRun bound;  ///< with a cycle for each vector operation of our kernels, which no compiler can beat
    ModelledRun balancedBound;
};

/// Both simulate a launch for each run, without faults, and throw InputError.
[[nodiscard]] ModelledRun modelProfile(const AieSettings& aie);
[[nodiscard]] ArrayModel modelArray(const AieSettings& aie);

}  // namespace beambench::bench
