#pragma once

#include <bitset>
#include <cmath>
#include <vector>

#include "bench/peaks/peak_table.hpp"

namespace beambench::bench {

/// An event as histograms see it: one fill of all crates, or hits that came together.
struct SeenEvent {
    /// A peak in a waveform, or a hit that came without one.
    struct Peak {
        PeakRow row;
        std::uint32_t index = 0;  ///< its channel's place among the DataChannels
        std::int64_t fill = 0;
        double laterNs = 0;  ///< how long after the event's first hit its record was triggered
        float driftNs = NAN;
    };
    struct Cluster {
        std::uint32_t crate = 0;
        double mev = 0;
        double x = 0;
        double y = 0;
        double timeNs = 0;
    };

    std::int64_t fill = 0;
    std::vector<Peak> peaks;
    std::vector<Cluster> clusters;
    std::bitset<128> lacking;  ///< the crates that are missing from it, or damaged

    double stampNs = NAN;  ///< set only for a hit that is still to be grouped with others
    std::uint32_t stampedChannel = 0;

    void clear() {
        peaks.clear();
        clusters.clear();
        lacking.reset();
        stampNs = NAN;
    }
};

}  // namespace beambench::bench
