#include "bench/procedures/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "bench/support/moments.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

db::Quantities describeLine(std::span<const double> x, std::span<const double> y) {
    const signal::Line line = signal::fitLine(x, y).value_or(signal::Line{NAN, NAN});
    double worst = std::isnan(line.slope) ? NAN : 0;
    double largest = 0;
    Moments places;
    Moments misses;
    for (std::size_t i = 0; i < x.size(); ++i) {
        const double miss = y[i] - line.intercept - (line.slope * x[i]);
        places.add(x[i]);
        misses.add(miss);
        worst = std::max(worst, std::abs(miss));
        largest = std::max(largest, std::abs(y[i]));
    }
    // The errors come from the points' scatter around the line.
    const double slopeError =
        x.size() > 2 ? misses.width() / places.width() / std::sqrt(static_cast<double>(x.size() - 2)) : NAN;
    return {{"slope", line.slope},
            {"slope_error", slopeError},
            {"intercept_error", slopeError * places.rms()},
            {"intercept", line.intercept},
            {"zero", -line.intercept / line.slope},
            {"nonlinearity", 100 * worst / largest}};
}

void addLines(const Graph& fit, std::span<const SweepPoint> points, db::ChannelResult& result) {
    std::map<std::string, std::pair<std::vector<double>, std::vector<double>>> lines;
    result.curve.clear();
    for (std::size_t i = 0; i < points.size(); ++i) {
        const db::Quantities values = valuesOf({.settings = points[i], .conditions = result.rows[i].values});
        auto& [x, y] = lines[lineOf(points[i], fit.along)];
        result.curve.push_back({x.emplace_back(valueIn(values, fit.x)), y.emplace_back(valueIn(values, fit.y))});
    }
    for (const auto& [others, own] : lines) {
        result.rows.push_back({others, describeLine(own.first, own.second)});
    }
}

std::string breach(const Step& step, const Limit& limit, const db::ChannelResult::Row& row) {
    const auto found = row.values.find(limit.quantity);
    if (found == row.values.end() ||
        (found->second >= limit.least.value_or(-HUGE_VAL) && found->second <= limit.most.value_or(HUGE_VAL))) {
        return "";
    }
    const std::string where = row.point.empty() ? "" : " at " + row.point;
    if (std::isnan(found->second)) {
        return fmt::format("{} could not be measured{}", limit.quantity, where);
    }
    const bool low = found->second < limit.least.value_or(-HUGE_VAL);
    const std::string_view unit = step.unitOf(limit.quantity);
    return fmt::format("{} is {:.5g}{}{}{}, {} {}", limit.quantity, found->second, unit.empty() ? "" : " ", unit,
                       where, low ? "below" : "above", (low ? limit.least : limit.most).value_or(0));
}

}  // namespace

std::string lineOf(const SweepPoint& point, std::string_view along) {
    SweepPoint others = point;
    std::erase_if(others, [&](const std::string& own) { return keyOf(own) == along; });
    return fmt::to_string(fmt::join(others, " "));
}

db::ChannelResult judge(const Step& step, std::span<const SweepPoint> points,
                        std::span<const Observation* const> observations, const db::Quantities& results) {
    if (std::ranges::count(observations, nullptr) != 0) {
        return {db::Verdict::Fail, "no_data", "the channel sent no usable data"};
    }
    db::ChannelResult result{.curve = observations.back()->curve};
    for (std::size_t i = 0; i < observations.size(); ++i) {
        result.rows.push_back({fmt::to_string(fmt::join(points[i], " ")), observations[i]->values});
    }
    if (step.fit) {
        addLines(*step.fit, points, result);
    }
    if (!results.empty()) {
        result.rows.push_back({"", results});
    }
    for (const Limit& limit : step.limits) {
        for (std::size_t i = 0; i < result.rows.size(); ++i) {
            if (const std::string text = breach(step, limit, result.rows[i]); !text.empty()) {
                const std::string note = i < observations.size() ? observations[i]->note : "";
                return {db::Verdict::Fail, limit.cause, note.empty() ? text : fmt::format("{}; {}", text, note),
                        result.rows, result.curve};
            }
        }
    }
    return result;
}

double lastValue(const db::ChannelResult& result, const std::string& quantity) {
    for (const db::ChannelResult::Row& row : result.rows | std::views::reverse) {
        if (const auto found = row.values.find(quantity); found != row.values.end()) {
            return found->second;
        }
    }
    return NAN;
}

}  // namespace beambench::bench
