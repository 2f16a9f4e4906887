#pragma once

#include <cstddef>
#include <vector>

namespace beambench::calo {

/// The flash at the injection drains the electronics, so each channel's gain drops, and then recovers
/// exponentially. Times are in samples, from the start of the fill.
struct Sag {
    double injection = 0;
    double recovery = 1;  ///< the time constant, which all channels share
    /// The share of its gain that each channel has lost at the injection. If this is empty, there is no sag.
    std::vector<double> depths;

    /// A channel's gain, divided by its gain after the recovery.
    [[nodiscard]] double gain(std::size_t channel, double time) const;
    [[nodiscard]] double meanDepth() const;
    [[nodiscard]] double meanGain(double time) const;
};

}  // namespace beambench::calo
