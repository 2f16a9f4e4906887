#pragma once

#include <cstdint>
#include <span>

#include "beambench/vertex.hpp"

namespace beambench::bench {

/// For lines whose times have no errors: the half-width, in ns, of intervals that join the lines of one collision.
/// It is 0 for times that those lines share exactly. `events` has each line's event, or is empty.
///
/// Lines that pass the beam within `windowMm` of each other are mostly of one collision. So the number of such
/// pairs grows with the time that is allowed between them, until that covers the resolution, and then levels off.
[[nodiscard]] double measureTimeSpread(std::span<const vertex::Line> lines, std::span<const std::uint32_t> events,
                                       const vertex::Beam& beam, double windowMm);

}  // namespace beambench::bench
