#pragma once

// Tables of lines and of vertices, in mm and ns.

#include <functional>
#include <string>

#include "beambench/vertex.hpp"
#include "db/io/output_file.hpp"

namespace beambench::db {

/// Which event each row of a table belongs to.
struct TableEvents {
    std::vector<std::string> columns;  ///< the columns that name an event; none if the table is all one event
    /// Each event's cells in those columns, joined by colons. Events are in the order of their first rows.
    std::vector<std::string> names;
    std::vector<std::uint32_t> ofRow;  ///< each row's place in `names`
};

struct LineFile {
    std::vector<vertex::Line> lines;
    std::size_t firstInvalid = 0;  ///< the file's line of the first track that the vertexer cannot use; 0 if none
    std::string timeColumn;        ///< empty if there is none
    TableEvents events;
};

/// Reads a table with the columns x, y, z, dx, dy and dz, and perhaps the time, its error and the event. Times
/// that are left out are 0, and nan and inf are read as such. Throws InputError, also for a column of an unknown
/// name that behaves like an event number.
[[nodiscard]] LineFile readLines(const std::filesystem::path& path);
void writeLines(const std::filesystem::path& path, Existing existing, std::span<const vertex::Line> lines);

/// Reads a table with the columns x, y, z, and n_tracks or n_lines. The time and the event are as for readLines().
/// Throws InputError.
[[nodiscard]] std::vector<vertex::Vertex> readVertices(const std::filesystem::path& path,
                                                       TableEvents* events = nullptr);
/// Adds the column `event` if `events` has any. Unless `path` is a pipe or a device, a second table beside it
/// gives the vertex of each line, and its path is returned.
std::optional<std::filesystem::path> writeVertices(const std::filesystem::path& path, Existing existing,
                                                   const vertex::Result& result, const TableEvents& events = {});
/// Writes generated vertices, without the columns that only a fit has.
void writeTrueVertices(const std::filesystem::path& path, Existing existing,
                       std::span<const vertex::Vertex> vertices);

}  // namespace beambench::db
