#pragma once

namespace beambench::emulator {

/// A pulse is zero outside these times from its peak.
inline constexpr double kPulseStartNs = -8;
inline constexpr double kPulseEndNs = 42;

/// A SiPM's pulse with a peak of 1 at time 0: 5.0 ns wide at half height, with an undershoot of 4.9 % at 17 ns.
[[nodiscard]] double pulseShape(double ns);

}  // namespace beambench::emulator
