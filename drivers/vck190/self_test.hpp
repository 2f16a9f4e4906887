#pragma once

// Checks that need no other engine, so that they run on the board and in its bring-up.

#include <iosfwd>

#include "drivers/vck190/driver.hpp"

namespace beambench::vck190 {

struct KnownPoint {
    Point point;
    double me2 = 0;  ///< |M|^2, as the reference engine gives it
};

/// Gives a different point for each number below 1000.
[[nodiscard]] KnownPoint knownPoint(std::size_t number);

/// Sends known points through every pipeline, and returns the worst relative error. Throws DeviceError if that is
/// more than f32 explains, or if anything had to be sent twice.
double selfTest(Device& device);

/// Writes the input of one simulated pipeline, in the form that AMD's simulators read.
void writeStimulus(std::ostream& out, std::uint32_t packetId);
/// Checks the output of that simulated pipeline, as selfTest does.
double checkResponse(std::istream& in);

}  // namespace beambench::vck190
