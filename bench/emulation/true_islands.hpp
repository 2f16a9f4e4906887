// Compares the islands that an engine found with the emulator's truth. A true island is a group of positrons so
// close in time that the pre- and post-samples of their peaks would touch.
#pragma once

#include "beambench/calo.hpp"
#include "boards/detector/detector.hpp"

namespace beambench::bench {

struct IslandCounts {
    std::uint64_t truth = 0;
    std::uint64_t found = 0;
    std::uint64_t matched = 0;  ///< true islands with a positron inside a found one
    std::uint64_t fakes = 0;    ///< found islands without a positron
};

[[nodiscard]] IslandCounts countIslands(const emulator::Shot& shot, std::span<const calo::Island> found,
                                        const calo::Config& config);

}  // namespace beambench::bench
