#pragma once

#include <numeric>

#include "engine/amplitude/reference/diagrams.hpp"
#include "engine/amplitude/shares.hpp"

namespace beambench::test {

/// The shares by Feynman diagrams, one combination of helicities at a time.
inline amplitude::Shares referenceShares(const amplitude::Config& config,
                                         std::span<const amplitude::Momentum> event) {
    const amplitude::reference::Diagrams diagrams(config);
    amplitude::Shares shares{{}, std::vector<double>(diagrams.flows().size())};
    for (std::size_t combination = 0; combination < std::size_t{1} << event.size(); ++combination) {
        unsigned positive = 0;
        for (std::size_t particle = 0; particle < event.size(); ++particle) {
            positive = (2 * positive) + (helicityOf(config.process, combination, particle) > 0 ? 1 : 0);
        }
        const auto flows = diagrams.amplitudes(amplitude::reference::externalsOf(event, config.topMass, positive));
        shares.helicities.push_back(static_cast<double>(diagrams.sumOverColours(flows)));
        for (std::size_t flow = 0; flow < flows.size(); ++flow) {
            shares.colourFlows[flow] += static_cast<double>(std::norm(flows[flow]));
        }
    }
    for (std::vector<double>* list : {&shares.helicities, &shares.colourFlows}) {
        const double sum = std::reduce(list->begin(), list->end());
        std::ranges::transform(*list, list->begin(), [&](double share) { return share / sum; });
    }
    return shares;
}

}  // namespace beambench::test
