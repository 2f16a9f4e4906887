#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "beambench/calo.hpp"

namespace beambench::calo {

/// Names the first part in which two histograms differ. It is empty if they are equal.
[[nodiscard]] inline std::string firstDifference(const std::optional<Histogram>& a,
                                                 const std::optional<Histogram>& b) {
    if (!a || !b) {
        return a.has_value() == b.has_value() ? "" : "the time of the histogram's flush";
    }
    if (a->fills != b->fills || !std::ranges::equal(a->pedestalSums, b->pedestalSums) ||
        !std::ranges::equal(a->channelFills, b->channelFills)) {
        return "the histogram's pedestals";
    }
    return a->binsPerChannel == b->binsPerChannel && std::ranges::equal(a->bins, b->bins) ? ""
                                                                                          : "the histogram's bins";
}

/// The same for two results. Backends may store their islands' samples in different places, which does not count.
[[nodiscard]] inline std::string firstDifference(const Result& a, const Result& b) {
    if (!std::ranges::equal(a.channels, b.channels)) {
        return "the pedestals or flags";
    }
    if (!std::ranges::equal(a.qSum, b.qSum)) {
        return "the Q-sum";
    }
    if (!std::ranges::equal(a.pulses, b.pulses) || a.tooManyPulses != b.tooManyPulses ||
        a.hasLongSignal != b.hasLongSignal) {
        return "the pulses";
    }
    const bool sameIslands = std::ranges::equal(a.islands, b.islands, [&](const Island& ofA, const Island& ofB) {
        return ofA.firstSample == ofB.firstSample && ofA.length == ofB.length &&
               std::ranges::equal(a.channelsOf(ofA), b.channelsOf(ofB)) &&
               std::ranges::equal(a.samplesOf(ofA), b.samplesOf(ofB));
    });
    return sameIslands ? firstDifference(a.histogram, b.histogram) : "the islands";
}

}  // namespace beambench::calo
