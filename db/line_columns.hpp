#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/table.hpp"

namespace beambench::db {

/// The columns of a table of lines or vertices that tell collisions apart.
struct CollisionColumns {
    struct Time {
        std::string name;
        double toNs = 1;  ///< of an error, to half the width of the line's interval
    };

    /// Throws InputError for a time in an unknown unit, or for two columns that could both be the time.
    explicit CollisionColumns(const TableReader& table);

    std::optional<Time> time;
    std::optional<Time> timeError;
    std::vector<std::string> events;  ///< such as run and event; together they name an event
    std::vector<std::string> others;  ///< whose names say nothing
};

}  // namespace beambench::db
