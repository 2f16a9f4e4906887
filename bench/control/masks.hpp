// Masks are stored in the bench's database, so every later run and window has them.
#pragma once

#include <span>

#include "bench/api/table.hpp"
#include "bench/settings/settings.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// Masks or unmasks channels of one crate, whose settings come from eachCrate(). If the settings name the crate,
/// it is asked whether it is real or emulated. Throws InputError for a channel that the crate does not have.
void setMasks(const Settings& crate, std::span<const std::uint32_t> channels, bool masked, db::Database& database);
void setMask(const std::string& sensor, bool emulated, bool masked, db::Database& database);
[[nodiscard]] Table listMasks(db::Database& database);

}  // namespace beambench::bench
