#pragma once

// Checks that need no other engine, so that they run on the board and in its bring-up.

#include <iosfwd>

#include "drivers/vck190/driver.hpp"

namespace beambench::vck190 {

struct KnownPoint {
    Point point;
    double me2 = 0;  ///< from the reference engine
};

/// They differ for each number below 1000.
[[nodiscard]] KnownPoint knownPoint(std::size_t number);

/// Sends known points through every pipeline, and returns the worst relative error. Throws DeviceError if that is
/// more than f32 explains, or if anything had to be sent twice.
double selfTest(Device& device);

/// The input of one simulated pipeline, as AMD's simulators read it.
void writeStimulus(std::ostream& out, std::uint32_t packetId);
/// The same as selfTest for what that pipeline gave.
double checkResponse(std::istream& in);

}  // namespace beambench::vck190
