#include "bench/api/counters.hpp"

#include <algorithm>
#include <stdexcept>

namespace beambench::bench {
namespace {

std::vector<const EventCounter*>& declaredCounters() {
    static std::vector<const EventCounter*> declared;
    return declared;
}

}  // namespace

void Monitoring::add(const Monitoring& more) {
    for (const Counter& other : more.counters) {
        const auto own = std::ranges::find(counters, other.name, &Counter::name);
        if (own == counters.end()) {
            counters.push_back(other);
        } else if (other.kind == Counter::Kind::Level) {
            own->value = std::max(own->value, other.value);
        } else {
            own->value = own->value.value_or(0) + other.value.value_or(0);
        }
    }
    for (const Histogram& other : more.histograms) {
        const auto own = std::ranges::find(histograms, other.name, &Histogram::name);
        if (own == histograms.end()) {
            histograms.push_back(other);
        } else if (own->low == other.low && own->high == other.high && own->counts.size() == other.counts.size()) {
            std::ranges::transform(own->counts, other.counts, own->counts.begin(), std::plus());
        }
    }
}

double Monitoring::valueOf(std::string_view name) const {
    const auto found = std::ranges::find(counters, name, &Counter::name);
    return found != counters.end() ? found->value.value_or(0) : 0;
}

Histogram Monitoring::histogram(std::string_view name) const {
    const auto found = std::ranges::find(histograms, name, &Histogram::name);
    return found != histograms.end() ? *found : Histogram();
}

EventCounter::EventCounter(std::string_view name, std::string_view help, Of of)
    : name_(name), help_(help), of_(of), index_(declaredCounters().size()) {
    if (index_ >= kMost) {
        throw std::length_error("there are more event counters than EventCounter::kMost");
    }
    declaredCounters().push_back(this);
}

std::span<const EventCounter* const> EventCounter::all() {
    return declaredCounters();
}

void EventCounts::join(const EventCounts& part) {
    for (const EventCounter* counter : EventCounter::all()) {
        std::uint64_t& own = (*this)[*counter];
        own = counter->of_ == EventCounter::Of::Events ? std::max(own, part[*counter]) : own + part[*counter];
    }
}

void EventCounts::add(const EventCounts& event) {
    std::ranges::transform(values, event.values, values.begin(), std::plus());
}

std::vector<Counter> EventCounts::named() const {
    std::vector<Counter> counters;
    for (const EventCounter* counter : EventCounter::all()) {
        counters.push_back({std::string(counter->name_), std::string(counter->help_), Counter::Kind::Count,
                            static_cast<double>((*this)[*counter])});
    }
    std::ranges::sort(counters, {}, &Counter::name);
    return counters;
}

}  // namespace beambench::bench
