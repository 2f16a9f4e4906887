#pragma once

// True against found islands, as in Figure 2 of W. Gohn's paper on the g-2 DAQ. A true island is a group of
// positrons so close in time that the pre- and post-samples of their peaks would touch.

#include <filesystem>
#include <span>
#include <vector>

#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct IslandCounts {
    std::uint64_t truth = 0;
    std::uint64_t found = 0;
    std::uint64_t matched = 0;  ///< true islands with a positron inside a found one
    std::uint64_t fakes = 0;    ///< found islands without a positron
};

[[nodiscard]] IslandCounts countIslands(const emulator::Shot& shot, std::span<const calo::Island> found,
                                        const calo::Config& config);

struct ThresholdScan {
    double threshold = 0;
    std::vector<IslandCounts> fills;

    [[nodiscard]] double efficiency() const;
    [[nodiscard]] double fakesPerFill() const;
};

/// The beam rises from fill to fill up to that of the settings, to spread the points. All thresholds see the same
/// fills.
[[nodiscard]] std::vector<ThresholdScan> scanThresholds(const Settings& settings, Backend backend,
                                                        std::span<const double> thresholds, std::uint64_t fills);

/// islands.html and islands.csv.
void writeThresholdScans(const std::filesystem::path& folder, db::Existing existing,
                         std::span<const ThresholdScan> scans);

}  // namespace beambench::bench
