#include "engine/calo/pulses/sag.hpp"

#include <cmath>
#include <numeric>

namespace beambench::calo {

double Sag::gain(std::size_t channel, double time) const {
    return depths.empty() || time < injection ? 1
                                              : 1 - (depths[channel] * std::exp((injection - time) / recovery));
}

double Sag::meanDepth() const {
    return depths.empty() ? 0 : std::reduce(depths.begin(), depths.end()) / static_cast<double>(depths.size());
}

double Sag::meanGain(double time) const {
    return time < injection ? 1 : 1 - (meanDepth() * std::exp((injection - time) / recovery));
}

}  // namespace beambench::calo
