#include "db/sqlite/masks.hpp"

#include "db/utc.hpp"

namespace beambench::db {

void Masks::add(const std::string& sensor, bool emulated, const std::string& author) {
    connection_.query("INSERT OR IGNORE INTO masks (sensor, emulated, since, author) VALUES (?, ?, ?, ?)",
                      {sensor, sql::integer(emulated), utcNow(), author});
}

void Masks::remove(const std::string& sensor, bool emulated) {
    connection_.query("DELETE FROM masks WHERE sensor = ? AND emulated = ?", {sensor, sql::integer(emulated)});
}

std::vector<Mask> Masks::all() {
    std::vector<Mask> masks;
    connection_.forEachRow("SELECT sensor, emulated, since, author FROM masks ORDER BY sensor", {},
                           [&](const sql::Row& row) {
                               masks.push_back({std::get<std::string>(row[0]), std::get<std::int64_t>(row[1]) != 0,
                                                std::get<std::string>(row[2]), std::get<std::string>(row[3])});
                           });
    return masks;
}

}  // namespace beambench::db
