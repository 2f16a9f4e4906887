#include "bench/procedures/scan_outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/procedures/judge.hpp"

namespace beambench::bench {
namespace {

/// The points that were taken, in the form that judge() needs.
struct TakenPoints {
    std::vector<SweepPoint> settings;
    std::vector<db::Quantities> values;
    std::vector<const db::ScanPoint*> points;

    explicit TakenPoints(std::span<const db::ScanPoint> all) {
        for (const db::ScanPoint& point : all) {
            if (point.wasTaken()) {
                settings.push_back(point.settings);
                values.push_back(valuesOf(point));
                points.push_back(&point);
            }
        }
    }

    /// `seenIn` gives null for a point that lacks the observation.
    [[nodiscard]] db::ChannelResult judged(const Step& step,
                                           const std::function<const Observation*(const db::ScanPoint&)>& seenIn,
                                           const db::Quantities& results = {}) const {
        std::vector<Observation> seen(points.size());
        std::vector<const Observation*> pointers(points.size());
        for (std::size_t i = 0; i < points.size(); ++i) {
            if (const Observation* own = seenIn(*points[i])) {
                seen[i] = *own;
                seen[i].values.insert(points[i]->conditions.begin(), points[i]->conditions.end());
                pointers[i] = &seen[i];
            }
        }
        return judge(step, settings, pointers, results);
    }
};

/// Without a plot in the step, its first quantity is drawn against the setting that changes most often.
std::optional<Graph> graphOf(const Step& step, bool hasOtherPlots) {
    if (step.plot || step.fit) {
        return step.plot ? step.plot : step.fit;
    }
    if (hasOtherPlots || step.points.front().empty()) {
        return std::nullopt;
    }
    const std::string x(keyOf(step.points.front().back()));
    return Graph{x, std::string(step.quantities.front().name), x};
}

db::Plot plotGraph(const Step& step, const Graph& graph, const TakenPoints& taken) {
    constexpr std::size_t kMostNamedLines = 4;
    std::map<std::string, std::vector<db::Quantities>> lines;
    for (std::size_t i = 0; i < taken.points.size(); ++i) {
        lines[lineOf(taken.settings[i], graph.along)].push_back(taken.values[i]);
    }
    db::Plot plot{fmt::format("{} against {}", graph.y, graph.x), step.labelOf(graph.x), step.labelOf(graph.y)};
    plot.wide = lines.size() > 1;
    for (const auto& [others, values] : lines) {
        plot.series.emplace_back(seriesOf(values, graph.x, graph.y)).name =
            lines.size() <= kMostNamedLines ? others : "";
    }
    return plot;
}

/// Adds the step's straight lines to the plot. If there is only one, its numbers are results of the scan.
void takeLines(const Step& step, const TakenPoints& taken, const db::ChannelResult& judged, ScanOutcome& scan) {
    const auto [first, last] = std::ranges::minmax(judged.curve, {}, &db::Point::x);
    db::Series drawn{"fit", db::Series::Style::Line};
    std::vector<db::Quantities> lines;
    for (const db::ChannelResult::Row& row : std::span(judged.rows).subspan(taken.points.size())) {
        if (row.values.contains("slope")) {
            const db::Quantities& line = lines.emplace_back(row.values);
            for (const double x : {first.x, last.x, double{NAN}}) {
                drawn.points.push_back({x, line.at("intercept") + (line.at("slope") * x)});
            }
        }
    }
    if (lines.size() == 1) {
        scan.results.merge(lines.front());
    }
    if (!step.plot) {
        scan.plots.front().series.push_back(drawn);
    }
}

/// Why the scan is not whole. Empty if it is.
std::string gapsIn(const Step& step, std::span<const db::ScanPoint> points) {
    if (points.size() < step.points.size()) {
        return fmt::format("only {} of {} points were reached", points.size(), step.points.size());
    }
    const auto isFlawed = [](const db::ScanPoint& own) { return !own.flaw.empty(); };
    const auto first = std::ranges::find_if(points, isFlawed);
    return first == points.end()
               ? ""
               : fmt::format("{} of {} points are missing or not whole. The first is point {}: {}",
                             std::ranges::count_if(points, isFlawed), points.size(), first - points.begin() + 1,
                             first->flaw);
}

}  // namespace

std::vector<std::string> ScanOutcome::resultNames(const Step& step) const {
    std::vector<std::string> names;
    for (const StepQuantity& own : step.scan->results) {
        names.emplace_back(own.name);
    }
    names.insert(names.end(), {"slope", "intercept", "zero", "nonlinearity"});
    std::erase_if(names, [&](const std::string& name) { return !results.contains(name); });
    return names;
}

ScanOutcome concludeScan(const Step& step, std::span<const db::ScanPoint> points) {
    const TakenPoints taken(points);
    ScanOutcome scan{.cause = "points_missing", .detail = gapsIn(step, points)};
    if (taken.points.empty()) {
        return scan;
    }
    Conclusion found = step.scan->conclude != nullptr ? step.scan->conclude(taken.values) : Conclusion();
    scan.results = found.results;
    scan.plots = std::move(found.plots);
    if (const std::optional<Graph> graph = graphOf(step, !scan.plots.empty())) {
        scan.plots.insert(scan.plots.begin(), plotGraph(step, *graph, taken));
    }
    const db::ChannelResult judged =
        taken.judged(step, [](const db::ScanPoint& own) { return &own.whole; }, found.results);
    if (step.fit) {
        takeLines(step, taken, judged, scan);
    }
    if (points.size() < step.points.size()) {
        return scan;
    }
    const auto noted =
        std::ranges::find_if(points, [](const db::ScanPoint& own) { return !own.whole.note.empty(); });
    const bool hasNote = noted != points.end() && !step.judgesChannels;
    if (judged.verdict == db::Verdict::Fail) {
        scan = {db::Verdict::Fail, judged.cause, judged.detail, scan.results, scan.plots};
    } else if (hasNote || (!found.failure.empty() && scan.detail.empty())) {
        const std::string why = noted != points.end()
                                    ? fmt::format("point {}: {}", noted - points.begin() + 1, noted->whole.note)
                                    : found.failure;
        scan = {db::Verdict::Fail, "no_result", why, scan.results, scan.plots};
    } else if (scan.detail.empty()) {
        scan = {db::Verdict::Pass, "", "", scan.results, scan.plots};
    }
    return scan;
}

db::ChannelResults judgeScanChannels(const Step& step, std::span<const db::ScanPoint> points,
                                     std::span<const std::uint32_t> places) {
    const TakenPoints taken(points);
    db::ChannelResults results;
    for (const std::uint32_t place : places) {
        const auto seenIn = [&](const db::ScanPoint& own) {
            return own.channels.contains(place) ? &own.channels.at(place) : nullptr;
        };
        results[place] = taken.points.empty() ? db::ChannelResult{db::Verdict::NotTested, "no point was taken"}
                                              : taken.judged(step, seenIn);
    }
    return results;
}

std::string withError(const db::Quantities& values, const std::string& name) {
    const double value = valueIn(values, name);
    const double error = valueIn(values, name + "_error");
    if (!std::isfinite(value)) {
        return "";
    }
    if (!(error > 1e-9 * std::abs(value) && error > 1e-9 && std::isfinite(error))) {
        return fmt::format("{:.6g}", value);
    }
    const int decimals = std::max(1 - static_cast<int>(std::floor(std::log10(error))), 0);
    return fmt::format("{:.{}f} ± {:.{}f}", value, decimals, error, decimals);
}

}  // namespace beambench::bench
