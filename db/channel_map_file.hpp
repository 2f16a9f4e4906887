#pragma once

#include <filesystem>

#include "drivers/wire/channel_map.hpp"

namespace beambench::db {

/// A table with the columns slot, channel, x and y, in any order of rows. Throws InputError.
[[nodiscard]] wire::ChannelMap readChannelMap(const std::filesystem::path& path);

}  // namespace beambench::db
