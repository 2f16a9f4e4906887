#pragma once

// The vertexer on a table of lines, event by event.

#include <filesystem>

#include "bench/workloads/vertex/score.hpp"
#include "db/vertex_files.hpp"

namespace beambench::bench {

struct FileVertices {
    vertex::Result result;      ///< of all events, in their order
    db::TableEvents events;     ///< the event of each vertex
    double measuredHalfNs = 0;  ///< the half-width given to times that came without errors
};

/// Lines of different events never meet. Times without errors get the spread that the lines show.
[[nodiscard]] FileVertices findInFile(const db::LineFile& file, vertex::Engine& engine, const vertex::Cuts& cuts,
                                      const vertex::Beam& beam);

/// Compares the found vertices with a table of known ones, and adds that to `score`. Events are matched by name if
/// both sides have them. Throws InputError.
void scoreAgainst(const std::filesystem::path& truth, const FileVertices& found, VertexScore& score);

}  // namespace beambench::bench
