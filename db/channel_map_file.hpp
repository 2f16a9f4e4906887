#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "drivers/wire/channel_map.hpp"

namespace beambench::db {

inline constexpr std::size_t kMaxLabelBytes = 64;

struct LabelledChannelMap {
    wire::ChannelMap map;
    std::vector<std::string> labels;  ///< one for each channel of the map; empty where the file gives none
};

/// Reads a table with the columns channel, x and y, and perhaps slot, sensor and label, in any order of rows.
/// With slots, `channel` is a WFD5's input, and the map is sorted by y and x. Without, `channel` is the input of
/// any digitizer, every slot is 0, and the map is sorted by input. Throws InputError.
[[nodiscard]] LabelledChannelMap readLabelledChannelMap(const std::filesystem::path& path);

/// Reads the same file as readLabelledChannelMap(), for a caller that needs no labels.
[[nodiscard]] wire::ChannelMap readChannelMap(const std::filesystem::path& path);

}  // namespace beambench::db
