#include "engine/fitting/line_match.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/signal/statistics.hpp"

namespace beambench::fitting {
namespace {

struct FoundLine {
    double place = 0;
    double sigma = 0;
    double area = 0;
};

/// The lines that the energies would have if the lowest were `first` and the highest `last`, and how unlikely that
/// is. Larger lines are likelier, since people name those.
std::pair<std::vector<std::size_t>, double> matchBetween(std::span<const FoundLine> lines,
                                                         std::span<const double> energies, std::size_t first,
                                                         std::size_t last) {
    // How far real scales stray from a straight line through 0, as shares of the energy.
    constexpr double kUsualOffset = 0.03;
    constexpr double kUsualBend = 0.01;
    constexpr double kMostDeviations = 4;
    const double slope = first == last
                             ? energies.back() / lines[last].place
                             : (energies.back() - energies.front()) / (lines[last].place - lines[first].place);
    const double offset = energies.back() - (slope * lines[last].place);
    std::vector<double> deviations{offset / (kUsualOffset * energies.back())};
    std::vector<std::size_t> chosen;
    double cost = 0;
    for (const double energy : energies) {
        const auto miss = [&](const FoundLine& line) { return std::abs(offset + (slope * line.place) - energy); };
        const auto nearest = std::ranges::min_element(lines, {}, miss);
        deviations.push_back(miss(*nearest) / std::hypot(kUsualBend * energy, slope * nearest->sigma / 2));
        cost -= 2 * std::log(nearest->area);
        chosen.push_back(static_cast<std::size_t>(nearest - lines.begin()));
    }
    for (const double deviation : deviations) {
        cost += std::abs(deviation) < kMostDeviations ? deviation * deviation : HUGE_VAL;
    }
    return {chosen, slope > 0 && std::ranges::adjacent_find(chosen) == chosen.end() ? cost : HUGE_VAL};
}

}  // namespace

std::vector<std::size_t> matchLines(std::span<const SpectrumFit> lines, std::span<const double> energies) {
    constexpr double kClearLead = 2;  // as much as one line that is 2.7 times as large
    std::vector<FoundLine> found;
    std::ranges::transform(lines, std::back_inserter(found), [](const SpectrumFit& line) {
        return FoundLine{line["mean"].value, line["sigma"].value, line["area"].value};
    });
    std::multimap<double, std::vector<std::size_t>> byCost;
    for (std::size_t first = 0; first < found.size(); ++first) {
        const std::size_t end = energies.size() == 1 ? first + 1 : found.size();
        for (std::size_t last = first + energies.size() - 1; last < end; ++last) {
            if (const auto [chosen, cost] = matchBetween(found, energies, first, last); std::isfinite(cost)) {
                byCost.emplace(cost, chosen);
            }
        }
    }
    if (byCost.empty()) {
        throw FitError("no choice of the spectrum's lines has the spacing of these energies");
    }
    if (byCost.size() > 1 && std::next(byCost.begin())->first < byCost.begin()->first + kClearLead) {
        throw FitError("several choices of the spectrum's lines suit these energies");
    }
    return byCost.begin()->second;
}

StraightScale fitScale(std::span<const Measured> places, std::span<const double> energies) {
    const auto lineThrough = [&](std::span<const double> x) {
        return signal::fitLine(x, energies).value_or(signal::Line{0, energies.front() / x.front()});
    };
    std::vector<double> x;
    std::ranges::transform(places, std::back_inserter(x), &Measured::value);
    const signal::Line best = lineThrough(x);
    StraightScale scale{{best.slope}, {best.intercept}};
    for (std::size_t i = 0; i < x.size(); ++i) {
        std::vector<double> moved = x;
        moved[i] += places[i].error;
        const signal::Line other = lineThrough(moved);
        scale.slope.error = std::hypot(scale.slope.error, other.slope - best.slope);
        scale.offset.error = std::hypot(scale.offset.error, other.intercept - best.intercept);
    }
    return scale;
}

}  // namespace beambench::fitting
