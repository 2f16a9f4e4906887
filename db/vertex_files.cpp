#include "db/vertex_files.hpp"

#include <algorithm>
#include <limits>

#include "db/io/csv_writer.hpp"
#include "db/table.hpp"
#include "engine/vertex/rules.hpp"

namespace beambench::db {
namespace {

/// 0 for a column that is left out.
double cellOf(const TableReader& table, const TableReader::Row& row, std::size_t column) {
    if (!table.has(column)) {
        return 0;
    }
    if (const std::optional<double> finite = table.optionalNumber(row, column)) {
        return *finite;
    }
    const std::optional<double> other = parseDecimal(row.cells[column]);
    return other ? *other : table.number(row, column);
}

float narrowed(double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() ? static_cast<float>(value) : NAN;
}

}  // namespace

LineFile readLines(const std::filesystem::path& path) {
    TableReader table(path, {"x", "y", "z", "dx", "dy", "dz"}, {"t", "t_err"});
    LineFile file;
    for (TableReader::Row row; table.next(row);) {
        if (file.lines.size() == vertex::kMaxLines) {
            table.text().fail(row.line,
                              fmt::format("the vertexer takes at most {} lines at once", vertex::kMaxLines));
        }
        const auto at = [&](std::size_t column) { return narrowed(cellOf(table, row, column)); };
        file.lines.push_back(
            {at(0), at(1), at(2), at(3), at(4), at(5), cellOf(table, row, 6), cellOf(table, row, 7)});
        if (file.firstInvalid == 0 && !vertex::isValid(file.lines.back())) {
            file.firstInvalid = row.line;
        }
    }
    return file;
}

void writeLines(const std::filesystem::path& path, Existing existing, std::span<const vertex::Line> lines) {
    CsvWriter csv(path, existing, "x,y,z,dx,dy,dz,t,t_err");
    for (const vertex::Line& line : lines) {
        csv.row(line.x, line.y, line.z, line.dx, line.dy, line.dz, line.t, line.tErr);
    }
    csv.commit();
}

std::vector<vertex::Vertex> readVertices(const std::filesystem::path& path) {
    TableReader table(path, {"x", "y", "z"}, {"t", "t_err", "n_tracks", "n_lines"});
    const std::size_t counts = table.has(5) ? 5 : 6;
    std::vector<vertex::Vertex> vertices;
    for (TableReader::Row row; table.next(row);) {
        if (!table.has(counts)) {
            table.text().fail(row.line, "there is no column n_tracks or n_lines");
        }
        const auto at = [&](std::size_t column) { return table.has(column) ? table.number(row, column) : 0; };
        if (at(counts) < 0 || at(counts) > vertex::kMaxLines || at(counts) != std::floor(at(counts))) {
            table.text().fail(row.line,
                              fmt::format("{} is {}, which is no count", table.name(counts), at(counts)));
        }
        vertices.push_back({at(0), at(1), at(2), at(3), at(4), static_cast<std::uint32_t>(at(counts))});
    }
    return vertices;
}

void writeVertices(const std::filesystem::path& path, Existing existing,
                   std::span<const vertex::Vertex> vertices) {
    CsvWriter csv(path, existing,
                  "x,y,z,t,n_lines,t_err,rms_distance,z_err,cov_xx,cov_xy,cov_xz,cov_yy,cov_yz,cov_zz");
    for (const vertex::Vertex& v : vertices) {
        const auto [xx, xy, xz, yy, yz, zz] = v.covariance;
        csv.row(v.x, v.y, v.z, v.t, v.lines, v.tErr, std::sqrt(v.meanSquare), std::sqrt(zz), xx, xy, xz, yy, yz,
                zz);
    }
    csv.commit();
}

void writeTrueVertices(const std::filesystem::path& path, Existing existing,
                       std::span<const vertex::Vertex> vertices) {
    CsvWriter csv(path, existing, "x,y,z,t,n_tracks");
    for (const vertex::Vertex& v : vertices) {
        csv.row(v.x, v.y, v.z, v.t, v.lines);
    }
    csv.commit();
}

}  // namespace beambench::db
