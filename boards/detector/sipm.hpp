#pragma once

#include <cstdint>
#include <vector>

namespace beambench::emulator {

class Random;

/// The true time and height of one pulse in one channel.
struct Pulse {
    double timeNs = 0;  ///< the time of its peak, the channel's delay included
    double height = 0;  ///< in ADC counts
};

/// A silicon photomultiplier, in light so faint that its cells can be counted.
struct Sipm {
    double cellHeight = 0;  ///< the height of one fired cell, in ADC counts
    double darkKhz = 0;     ///< how often a cell fires in the dark
    double crosstalk = 0;   ///< the mean number of further cells that a fired cell fires at once
    double afterpulse = 0;  ///< the chance that a fired cell fires again later

    /// The same sensor at `factor` times the over-voltage. The cell's height is left as it is.
    [[nodiscard]] Sipm atOverVoltage(double factor) const;

    // These two append pulses in no particular order.

    /// A flash that frees `photoelectrons` on average.
    void addFlash(double timeNs, double photoelectrons, Random& random, std::vector<Pulse>& pulses) const;
    void addDarkCounts(double lengthNs, Random& random, std::vector<Pulse>& pulses) const;

private:
    void fire(double timeNs, std::uint32_t cells, Random& random, std::vector<Pulse>& pulses) const;
};

}  // namespace beambench::emulator
