#include "bench/procedures/scan_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bench/support/plural.hpp"
#include "db/sqlite/logbook.hpp"

namespace beambench::bench {
namespace {

/// The quantities that the step measures, and then the conditions that any point has.
std::vector<std::string> columnsOf(const Step& step, std::span<const db::ScanPoint> points) {
    std::vector<std::string> columns;
    const auto add = [&](std::string_view name) {
        const auto hasIt = [key = std::string(name)](const db::ScanPoint& own) {
            return own.whole.values.contains(key) || own.conditions.contains(key);
        };
        if (!name.ends_with("_error") && std::ranges::count(columns, name) == 0 &&
            std::ranges::any_of(points, hasIt)) {
            columns.emplace_back(name);
        }
    };
    std::ranges::for_each(step.quantities, add, &StepQuantity::name);
    for (const db::ScanPoint& point : points) {
        std::ranges::for_each(point.conditions, add, &db::Quantities::value_type::first);
    }
    return columns;
}

std::vector<std::vector<std::string>> tableOfPoints(const Step& step, std::span<const db::ScanPoint> points) {
    const std::vector<std::string> columns = columnsOf(step, points);
    std::vector<std::vector<std::string>> table{{"point", "run", "settings"}};
    std::ranges::transform(columns, std::back_inserter(table[0]),
                           [&](const std::string& own) { return step.labelOf(own); });
    table[0].emplace_back("remark");
    for (const db::ScanPoint& point : points) {
        std::vector<std::string> row{std::to_string(table.size()), point.run ? std::to_string(*point.run) : "",
                                     fmt::to_string(fmt::join(point.settings, " "))};
        const db::Quantities values = valuesOf(point);
        std::ranges::transform(columns, std::back_inserter(row),
                               [&](const std::string& own) { return withError(values, own); });
        row.push_back(point.flaw.empty() ? point.whole.note : point.flaw);
        table.push_back(row);
    }
    return table;
}

db::Plot plotCurvesOfPoints(const Step& step, std::span<const db::ScanPoint> points) {
    constexpr std::size_t kMostCurves = 30;
    db::Plot plot = step.scan->curves;
    for (const db::ScanPoint& point : points.last(std::min(points.size(), kMostCurves))) {
        if (!point.whole.curve.empty()) {
            plot.series.push_back({"", db::Series::Style::Line, point.whole.curve});
        }
    }
    return plot;
}

}  // namespace

std::string describePoint(const Step& step, std::span<const db::ScanPoint> points,
                          std::optional<double> secondsLeft) {
    const db::ScanPoint& point = points.back();
    const std::optional<Graph>& graph = step.plot ? step.plot : step.fit;
    const std::string quantity = graph ? graph->y : std::string(step.quantities.front().name);
    std::vector<std::string> parts = point.settings;
    if (const std::string value = withError(valuesOf(point), quantity); !value.empty()) {
        parts.push_back(fmt::format("{} {}", step.labelOf(quantity), value));
    }
    parts.insert(parts.end(), {point.flaw, point.whole.note});
    if (secondsLeft && points.size() < step.points.size()) {
        const long left = std::lround(*secondsLeft);
        parts.push_back(fmt::format("{}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60));
    }
    std::erase(parts, "");
    return fmt::format("point {} of {}: {}", points.size(), step.points.size(), fmt::join(parts, ", "));
}

void enterInLogbook(const Step& step, const ProcedureOutcome& outcome, db::Database& database) {
    const ScanOutcome& scan = outcome.scans.at(step.name);
    std::string text = fmt::format("the scan {} has ended after {}: {}{}{}", step.name,
                                   counted(step.points.size(), "point", "points"), db::verdictName(scan.verdict),
                                   scan.detail.empty() ? "" : ", ", scan.detail);
    for (const std::string& name : scan.resultNames(step)) {
        text += fmt::format("\n{} {}", name, withError(scan.results, name));
    }
    std::vector<db::Picture> pictures;
    if (!scan.plots.empty()) {
        pictures.push_back({step.name + ".svg", "image/svg+xml", db::toSvg(scan.plots.front())});
    }
    db::Logbook(database).add({.kind = "scan", .run = outcome.record.run, .text = text}, pictures);
}

db::TestCase addScan(const Step& step, const ProcedureOutcome& outcome, db::Page& page) {
    const ScanOutcome& scan = outcome.scans.at(step.name);
    const std::vector<db::ScanPoint>& points = outcome.record.points.at(step.name);
    const std::string remark = scan.detail.empty() ? "" : fmt::format("{}: {}", scan.cause, scan.detail);
    std::vector<std::vector<std::string>> results{{"result", "value"},
                                                  {"verdict", std::string(db::verdictName(scan.verdict))}};
    for (const std::string& name : scan.resultNames(step)) {
        results.push_back({name, withError(scan.results, name)});
    }
    page.addTable(results);
    if (!remark.empty()) {
        page.addText(remark);
    }
    std::ranges::for_each(scan.plots, [&](const db::Plot& plot) { page.addPlot(plot); });
    if (const db::Plot curves = plotCurvesOfPoints(step, points); !curves.series.empty()) {
        page.addPlot(curves);
    }
    page.addTable(tableOfPoints(step, points), "Each point");
    using enum db::TestCase::Outcome;
    return {step.name, "scan", std::array{Passed, Failed, Skipped}.at(static_cast<std::size_t>(scan.verdict)),
            remark};
}

ScanStatus statusOfScan(const Step& step, const ProcedureOutcome& outcome) {
    const ScanOutcome& scan = outcome.scans.at(step.name);
    const db::Plot plot = scan.plots.empty() ? db::Plot() : scan.plots.front();
    ScanStatus status{.pointsTaken = outcome.record.points.at(step.name).size(),
                      .points = step.points.size(),
                      .secondsLeft = scan.secondsLeft,
                      .paused = scan.paused,
                      .title = plot.title,
                      .xLabel = plot.xLabel,
                      .yLabel = plot.yLabel,
                      .results = {{"result", "value"}}};
    for (const db::Series& series : plot.series) {
        const bool isFit = series.style != db::Series::Style::Dots;
        std::ranges::transform(series.points, std::back_inserter(isFit ? status.fitX : status.x), &db::Point::x);
        std::ranges::transform(series.points, std::back_inserter(isFit ? status.fitY : status.y), &db::Point::y);
        std::ranges::copy(series.errors, std::back_inserter(status.errors));
        status.errors.resize(status.x.size());
    }
    for (const std::string& name : scan.resultNames(step)) {
        status.results.rows.push_back({name, withError(scan.results, name)});
    }
    return status;
}

}  // namespace beambench::bench
