#pragma once

// The operations behind the commands `vertex`, `time-frame` and `study vertex`.

#include "bench/report/report.hpp"
#include "bench/workloads/vertex/file_vertices.hpp"
#include "bench/workloads/vertex/time_frame.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct VertexRequest {
    std::string lines;                 ///< the table to read
    std::optional<vertex::Beam> beam;  ///< if not given, it is found from the lines
    std::string out;                   ///< the CSV file to write; may be empty
    db::Existing existing = db::Existing::Keep;
    std::string truth;              ///< a table of known vertices to compare with; may be empty
    std::uint64_t leastLines = 20;  ///< a known vertex with fewer lines need not be found
};

[[nodiscard]] Report findVertices(const VertexRequest& request, const VertexSettings& settings, Backend backend);

struct ReportedVertices {
    FileVertices found;
    Report report;
};

/// The same for lines that are in memory. The request's `lines` is then only their name in messages.
[[nodiscard]] ReportedVertices findVerticesAmong(const db::LineFile& file, const VertexRequest& request,
                                                 vertex::Engine& engine, const vertex::Cuts& cuts);
/// Adds the number of vertices, and the numbers of lines and peaks that gave none.
void describe(const vertex::Result& result, Report& report);

/// Writes lines.csv and the true vertices.csv of the source's first time frame.
[[nodiscard]] Report writeTimeFrame(const std::filesystem::path& folder, db::Existing existing,
                                    const FrameSource& source);

[[nodiscard]] Report reportVertexStudy(const FrameSource& source, Backend backend, std::uint64_t frames);

}  // namespace beambench::bench
