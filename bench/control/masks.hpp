// Masks belong to the bench: they last, and every later run and window has them.
#pragma once

#include <span>

#include "bench/api/table.hpp"
#include "bench/settings/settings.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// For a crate as eachCrate() gives it. A crate that the settings name is asked whether it is real. Throws
/// InputError for a channel that it does not have.
void setMasks(const Settings& crate, std::span<const std::uint32_t> channels, bool masked, db::Database& database);
void setMask(const std::string& sensor, bool emulated, bool masked, db::Database& database);
[[nodiscard]] Table listMasks(db::Database& database);

}  // namespace beambench::bench
