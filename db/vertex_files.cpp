#include "db/vertex_files.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "db/io/csv_writer.hpp"
#include "db/line_columns.hpp"
#include "db/table.hpp"
#include "engine/vertex/rules.hpp"

namespace beambench::db {
namespace {

/// The cell's number, or 0 if the table lacks the column.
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

/// Detects a column whose number rises once in several rows and never falls, as an event number does.
class Staircase {
public:
    void add(std::optional<double> value) {
        broken_ = broken_ || !value || *value < last_;
        steps_ += value > last_ ? 1U : 0U;
        last_ = value.value_or(last_);
        ++rows_;
    }
    [[nodiscard]] bool isOne() const { return !broken_ && steps_ > 1 && rows_ >= 3 * steps_; }

private:
    double last_ = -HUGE_VAL;
    std::size_t steps_ = 0;
    std::size_t rows_ = 0;
    bool broken_ = false;
};

/// A table of lines or vertices. Its own columns come first, and then those of the time and the event.
class CollisionTable {
public:
    CollisionTable(const std::filesystem::path& path, const std::vector<std::string>& required,
                   const std::vector<std::string>& optional)
        : columns_(TableReader(path, required, {}, units())),
          time_(required.size() + optional.size()),
          table_(path, required, withCollisionColumns(optional), units()),
          events_{columns_.events} {}

    bool next() {
        if (!table_.next(row_)) {
            return false;
        }
        const auto cells = std::span(row_.cells).last(columns_.events.size() + staircases_.size());
        if (!columns_.events.empty()) {
            const auto [known, isNew] =
                places_.try_emplace(fmt::to_string(fmt::join(cells, ":")), events_.names.size());
            if (std::ranges::any_of(cells, &std::string::empty)) {
                fail(fmt::format("{} must be given in every row", fmt::join(columns_.events, " and ")));
            }
            if (isNew) {
                events_.names.push_back(known->first);
            }
            events_.ofRow.push_back(static_cast<std::uint32_t>(known->second));
        }
        for (std::size_t i = 0; i < staircases_.size(); ++i) {
            staircases_[i].add(parseDecimal(cells[i]));
        }
        return true;
    }

    [[nodiscard]] const TableReader& reader() const { return table_; }
    [[nodiscard]] double cell(std::size_t column) const { return cellOf(table_, row_, column); }
    [[nodiscard]] double finite(std::size_t column) const { return table_.number(row_, column); }
    [[nodiscard]] double time() const { return columns_.time ? cell(time_) * columns_.time->toNs : 0; }
    [[nodiscard]] double timeError() const {
        return columns_.timeError ? cell(time_ + 1) * columns_.timeError->toNs : 0;
    }
    [[nodiscard]] std::string timeColumn() const { return columns_.time ? columns_.time->name : ""; }
    [[nodiscard]] std::size_t line() const { return row_.line; }
    [[nodiscard]] TableEvents takeEvents() { return std::move(events_); }
    [[noreturn]] void fail(std::string_view cause) const { table_.text().fail(row_.line, cause); }

    /// Call it after the last row. It refuses a column that behaves like an event number, but is not named as one.
    void refuseUnnamedEvents() const {
        for (std::size_t i = 0; i < staircases_.size(); ++i) {
            if (staircases_[i].isOne()) {
                table_.text().stream().file().fail(
                    fmt::format("the column '{}' rises in steps, as events or their times do: call it event or t "
                                "to keep their lines apart, or else remove it",
                                columns_.others[i]));
            }
        }
    }

private:
    static TableReader::Units units() {
        return {{"x", "mm"},  {"y", "mm"},  {"z", "mm"}, {"dx", "mm"},
                {"dy", "mm"}, {"dz", "mm"}, {"t", "ns"}, {"t_err", "ns"}};
    }

    std::vector<std::string> withCollisionColumns(std::vector<std::string> names) {
        for (const auto& column : {columns_.time, columns_.timeError}) {
            if (column) {
                names.push_back(column->name);
            }
        }
        names.insert(names.end(), columns_.events.begin(), columns_.events.end());
        if (!columns_.time && columns_.events.empty()) {
            names.insert(names.end(), columns_.others.begin(), columns_.others.end());
            staircases_.resize(columns_.others.size());
        }
        return names;
    }

    CollisionColumns columns_;
    std::size_t time_;
    /// One for each column of unknown meaning. They are only kept if no column gives the time or the event.
    std::vector<Staircase> staircases_;
    TableReader table_;
    TableReader::Row row_;
    TableEvents events_;
    std::unordered_map<std::string, std::size_t> places_;
};

std::optional<std::filesystem::path> writeVerticesOfLines(const std::filesystem::path& vertices, Existing existing,
                                                          std::span<const std::int32_t> vertexOfLine) {
    const std::string header = "line,vertex";
    const auto second = secondOutputFor(vertices, existing, ".lines.csv", header + "\n");
    if (!second) {
        return std::nullopt;
    }
    CsvWriter csv(second->path, second->existing, header);
    for (const std::int32_t vertex : vertexOfLine) {
        csv.row(csv.rows(), vertex);
    }
    csv.commit();
    return second->path;
}

}  // namespace

LineFile readLines(const std::filesystem::path& path) {
    CollisionTable table(path, {"x", "y", "z", "dx", "dy", "dz"}, {});
    LineFile file{.timeColumn = table.timeColumn()};
    while (table.next()) {
        if (file.lines.size() == vertex::kMaxLines) {
            table.fail(fmt::format("the vertexer takes at most {} lines at once", vertex::kMaxLines));
        }
        const auto at = [&](std::size_t column) { return narrowed(table.cell(column)); };
        file.lines.push_back({at(0), at(1), at(2), at(3), at(4), at(5), table.time(), table.timeError()});
        if (file.firstInvalid == 0 && !vertex::isValid(file.lines.back())) {
            file.firstInvalid = table.line();
        }
    }
    table.refuseUnnamedEvents();
    file.events = table.takeEvents();
    if (file.lines.size() > 2 && file.events.names.size() == file.lines.size()) {
        table.reader().text().stream().file().fail(fmt::format(
            "no two lines have the same {}, so none could meet: remove that column if it only counts the rows",
            fmt::join(file.events.columns, " and ")));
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

std::vector<vertex::Vertex> readVertices(const std::filesystem::path& path, TableEvents* events) {
    CollisionTable table(path, {"x", "y", "z"}, {"n_tracks", "n_lines"});
    const std::size_t counts = table.reader().has(3) ? 3 : 4;
    std::vector<vertex::Vertex> vertices;
    while (table.next()) {
        if (!table.reader().has(counts)) {
            table.fail("there is no column n_tracks or n_lines");
        }
        const double lines = table.finite(counts);
        if (lines < 0 || lines > vertex::kMaxLines || lines != std::floor(lines)) {
            table.fail(fmt::format("{} is {}, which is not a whole number of 0 or more",
                                   table.reader().name(counts), lines));
        }
        if (!std::isfinite(table.time() + table.timeError())) {
            table.fail("the time or its error is not finite");
        }
        vertices.push_back({table.finite(0), table.finite(1), table.finite(2), table.time(), table.timeError(),
                            static_cast<std::uint32_t>(lines)});
    }
    if (events != nullptr) {
        *events = table.takeEvents();
    }
    return vertices;
}

std::optional<std::filesystem::path> writeVertices(const std::filesystem::path& path, Existing existing,
                                                   const vertex::Result& result, const TableEvents& events) {
    CsvWriter csv(
        path, existing,
        fmt::format("x,y,z,t,n_lines,t_err,rms_distance,z_err,cov_xx,cov_xy,cov_xz,cov_yy,cov_yz,cov_zz{}",
                    events.columns.empty() ? "" : ",event"));
    for (const vertex::Vertex& v : result.vertices) {
        for (const double value : {v.x, v.y, v.z, v.t}) {
            csv.cell(value);
        }
        csv.cell(v.lines);
        for (const double value : {v.tErr, std::sqrt(v.meanSquare), std::sqrt(v.covariance.back())}) {
            csv.cell(value);
        }
        for (const double value : v.covariance) {
            csv.cell(value);
        }
        if (!events.columns.empty()) {
            csv.cell(events.names.at(events.ofRow.at(csv.rows())));
        }
        csv.endRow();
    }
    std::optional<std::filesystem::path> second = writeVerticesOfLines(path, existing, result.vertexOfLine);
    csv.commit();
    return second;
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
