#pragma once

// Tables of lines and of vertices, in mm and ns.

#include <functional>

#include "beambench/vertex.hpp"
#include "db/io/output_file.hpp"

namespace beambench::db {

struct LineFile {
    std::vector<vertex::Line> lines;
    std::size_t firstInvalid = 0;  ///< in the file; 0 if the vertexer can use them all
};

/// Columns x, y, z, dx, dy and dz; t and t_err are 0 if they are left out. nan and inf are read as such. Throws
/// InputError.
[[nodiscard]] LineFile readLines(const std::filesystem::path& path);
void writeLines(const std::filesystem::path& path, Existing existing, std::span<const vertex::Line> lines);

/// Columns x, y, z, and n_tracks or n_lines; t and t_err are 0 if they are left out. Throws InputError.
[[nodiscard]] std::vector<vertex::Vertex> readVertices(const std::filesystem::path& path);
void writeVertices(const std::filesystem::path& path, Existing existing, std::span<const vertex::Vertex> vertices);
/// Without what only a fit has.
void writeTrueVertices(const std::filesystem::path& path, Existing existing,
                       std::span<const vertex::Vertex> vertices);

}  // namespace beambench::db
