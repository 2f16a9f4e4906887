#include "bench/workloads/vertex/file_vertices.hpp"

#include <algorithm>
#include <map>

#include "bench/workloads/vertex/time_spread.hpp"

namespace beambench::bench {
namespace {

/// `rows` has the place of each of the part's lines among all lines.
void append(vertex::Result& all, const vertex::Result& part, std::span<const std::size_t> rows) {
    for (std::size_t i = 0; i < part.vertexOfLine.size(); ++i) {
        const std::int32_t own = part.vertexOfLine[i];
        all.vertexOfLine[rows[i]] =
            own == vertex::kNoVertex ? own : own + static_cast<std::int32_t>(all.vertices.size());
    }
    all.vertices.insert(all.vertices.end(), part.vertices.begin(), part.vertices.end());
    all.dropped.invalid += part.dropped.invalid;
    all.dropped.alongBeam += part.dropped.alongBeam;
    all.dropped.outside += part.dropped.outside;
    all.rejected.parallel += part.rejected.parallel;
    all.rejected.fewLines += part.rejected.fewLines;
    all.rejected.offBeam += part.rejected.offBeam;
    all.rejected.duplicates += part.rejected.duplicates;
    all.rejected.debris += part.rejected.debris;
    all.fitSeconds += part.fitSeconds;
}

}  // namespace

FileVertices findInFile(const db::LineFile& file, vertex::Engine& engine, const vertex::Cuts& cuts,
                        const vertex::Beam& beam) {
    FileVertices found{.events = {file.events.columns, file.events.names}};
    if (!file.timeColumn.empty() &&
        std::ranges::none_of(file.lines, [](const vertex::Line& line) { return line.tErr > 0; })) {
        found.measuredHalfNs = measureTimeSpread(file.lines, file.events.ofRow, beam, cuts.window);
    }
    if (file.events.columns.empty() && found.measuredHalfNs == 0) {
        found.result = engine.find(file.lines, beam);
        return found;
    }
    std::vector<std::vector<vertex::Line>> events(std::max<std::size_t>(file.events.names.size(), 1));
    std::vector<std::vector<std::size_t>> rows(events.size());
    for (std::size_t i = 0; i < file.lines.size(); ++i) {
        const std::uint32_t event = file.events.ofRow.empty() ? 0 : file.events.ofRow[i];
        rows[event].push_back(i);
        vertex::Line& line = events[event].emplace_back(file.lines[i]);
        line.tErr = line.tErr == 0 ? found.measuredHalfNs : line.tErr;
    }
    for (std::uint32_t event = 0; event < events.size(); ++event) {
        const vertex::Result part = engine.find(events[event], beam);
        if (!part.vertexOfLine.empty()) {
            found.result.vertexOfLine.resize(file.lines.size());
        }
        append(found.result, part, rows[event]);
        found.events.ofRow.resize(found.result.vertices.size(), event);
    }
    return found;
}

void scoreAgainst(const std::filesystem::path& truth, const FileVertices& found, VertexScore& score) {
    db::TableEvents knownEvents;
    const std::vector<vertex::Vertex> known = db::readVertices(truth, &knownEvents);
    if (knownEvents.columns.empty() || found.events.columns.empty()) {
        score.add(found.result.vertices, known);
        return;
    }
    std::map<std::string, std::pair<std::vector<vertex::Vertex>, std::vector<vertex::Vertex>>> events;
    for (std::size_t i = 0; i < found.result.vertices.size(); ++i) {
        events[found.events.names[found.events.ofRow[i]]].first.push_back(found.result.vertices[i]);
    }
    for (std::size_t i = 0; i < known.size(); ++i) {
        events[knownEvents.names[knownEvents.ofRow[i]]].second.push_back(known[i]);
    }
    for (const auto& [name, both] : events) {
        score.add(both.first, both.second);
    }
}

}  // namespace beambench::bench
