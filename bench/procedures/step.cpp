#include "bench/procedures/step.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace beambench::bench {

std::string_view keyOf(std::string_view assignment) {
    return assignment.substr(0, assignment.find('='));
}

bool yieldsToTyped(const Settings& settings, std::string_view assignment) {
    const std::string_view key = keyOf(assignment);
    return settings.typed.contains(key) && !key.starts_with("crate.");
}

bool Step::sweeps(std::string_view keyPrefix) const {
    return std::ranges::any_of(points.front(),
                               [&](const std::string& assignment) { return assignment.starts_with(keyPrefix); });
}

bool Step::changes(std::string_view key) const {
    return std::ranges::count(assignments, key, keyOf) + std::ranges::count(points.front(), key, keyOf) != 0;
}

std::set<std::string> Step::sectionsChanged(std::string_view kind) const {
    std::set<std::string> names;
    for (const SweepPoint* some : {&assignments, &points.front()}) {
        for (const std::string& assignment : *some) {
            if (const std::string_view key = keyOf(assignment); key.substr(0, key.find('.')) == kind) {
                names.emplace(key.substr(0, key.rfind('.')).substr(kind.size() + 1));
            }
        }
    }
    return names;
}

Settings Step::settingsAt(Settings settings, std::span<const std::string> point) const {
    for (const auto& some : {std::span(assignments), point}) {
        for (const std::string& assignment : some) {
            if (!yieldsToTyped(settings, assignment)) {
                applyAssignment(settings, assignment);
            }
        }
    }
    return settings;
}

std::string_view Step::unitOf(std::string_view quantity) const {
    const std::string_view own =
        fit && quantity == "zero" ? fit->x : (fit && quantity == "intercept" ? fit->y : quantity);
    const auto found = std::ranges::find(quantities, own, &StepQuantity::name);
    return found != quantities.end() ? found->unit : (quantity == "nonlinearity" ? "%" : "");
}

std::string Step::labelOf(std::string_view quantity) const {
    const std::string_view unit = unitOf(quantity);
    return unit.empty() ? std::string(quantity) : fmt::format("{} ({})", quantity, unit);
}

}  // namespace beambench::bench
