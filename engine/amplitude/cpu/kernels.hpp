#pragma once

// The recursion with an event in each SIMD lane, compiled for each instruction set and chosen at run time.

#include <cstdint>
#include <span>
#include <string>

#include "engine/amplitude/result.hpp"

namespace beambench::amplitude::cpu {

struct Task {
    Process process;
    Precision precision;
    Model model;
    Events events;
    std::span<const std::uint32_t> chosen;  ///< the events to evaluate
    std::span<double> me2;
    std::uint32_t* unstable;  ///< in f32, receives the unstable events; it needs room for all that are chosen
};

/// Returns the number of events for which f32 is not accurate enough. These get no result.
std::size_t evaluate(const Task& task);

/// The instruction set in use, such as "AVX2".
std::string instructionSet();

}  // namespace beambench::amplitude::cpu
