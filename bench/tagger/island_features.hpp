#pragma once

// What the pile-up network sees of an island. Stored models depend on it: docs/inference.md has the layout, which
// must not change.

#include <vector>

#include "beambench/calo.hpp"

namespace beambench::bench {

inline constexpr std::size_t kIslandFeatures = 102;

/// Replaces `rows` with one row of features for each island.
void describeIslands(const calo::Config& config, const calo::Result& result, std::vector<float>& rows);

}  // namespace beambench::bench
