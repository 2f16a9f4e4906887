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
        /// Turns the column's numbers into ns; an error becomes half the width of the line's time interval.
        double toNs = 1;
    };

    /// Throws InputError for a time in an unknown unit, or for two columns that could both be the time.
    explicit CollisionColumns(const TableReader& table);

    std::optional<Time> time;
    std::optional<Time> timeError;
    std::vector<std::string> events;  ///< such as run and event; together they name an event
    std::vector<std::string> others;  ///< columns whose names suggest neither a time nor an event
};

}  // namespace beambench::db
