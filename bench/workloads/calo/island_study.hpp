#pragma once

// True against found islands at several thresholds, as in Figure 2 of W. Gohn's paper on the g-2 DAQ.

#include <filesystem>
#include <span>
#include <vector>

#include "bench/emulation/true_islands.hpp"
#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct ThresholdScan {
    double threshold = 0;
    std::vector<IslandCounts> fills;

    [[nodiscard]] double efficiency() const;
    [[nodiscard]] double fakesPerFill() const;
};

/// The beam's intensity rises from fill to fill up to that of the settings, to spread the plot's points. All
/// thresholds see the same fills.
[[nodiscard]] std::vector<ThresholdScan> scanThresholds(const Settings& settings, Backend backend,
                                                        std::span<const double> thresholds, std::uint64_t fills);

/// Writes islands.html and islands.csv.
void writeThresholdScans(const std::filesystem::path& folder, db::Existing existing,
                         std::span<const ThresholdScan> scans);

}  // namespace beambench::bench
