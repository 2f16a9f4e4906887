#pragma once

// Tables of lines and of vertices, in mm and ns.

#include <functional>
#include <string>

#include "beambench/vertex.hpp"
#include "db/io/output_file.hpp"

namespace beambench::db {

/// The events of a table.
struct TableEvents {
    std::vector<std::string> columns;  ///< that name them; none if the table is all one event
    std::vector<std::string>
        names;  ///< in the order in which they first appear; their columns' cells between colons
    std::vector<std::uint32_t> ofRow;  ///< each row's place in `names`
};

struct LineFile {
    std::vector<vertex::Line> lines;
    std::size_t firstInvalid = 0;  ///< in the file; 0 if the vertexer can use them all
    std::string timeColumn;        ///< empty if there is none
    TableEvents events;
};

/// Columns x, y, z, dx, dy and dz, and any of the time, its error and the event. Times that are left out are 0.
/// nan and inf are read as such. Throws InputError, also for a column of an unknown name that looks like one of
/// events.
[[nodiscard]] LineFile readLines(const std::filesystem::path& path);
void writeLines(const std::filesystem::path& path, Existing existing, std::span<const vertex::Line> lines);

/// Columns x, y, z, and n_tracks or n_lines; the time and the event are as for lines. Throws InputError.
[[nodiscard]] std::vector<vertex::Vertex> readVertices(const std::filesystem::path& path,
                                                       TableEvents* events = nullptr);
/// With the column `event` if `events` has any.
void writeVertices(const std::filesystem::path& path, Existing existing, std::span<const vertex::Vertex> vertices,
                   const TableEvents& events = {});
/// Without what only a fit has.
void writeTrueVertices(const std::filesystem::path& path, Existing existing,
                       std::span<const vertex::Vertex> vertices);

}  // namespace beambench::db
