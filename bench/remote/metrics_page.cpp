#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "bench/api/run_counters.hpp"
#include "bench/remote/pages.hpp"

namespace beambench::bench {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Metrics {
public:
    /// A name that ends in _total is a counter's.
    template <class Number>
    void add(const std::string& name, const std::string& help, Number value, const Labels& labels = {}) {
        prometheus::MetricFamily& family = families_[name];
        family.name = "beambench_" + name;
        family.help = help;
        family.type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
        prometheus::ClientMetric& metric = family.metric.emplace_back();
        metric.label = labels;
        metric.counter.value = metric.gauge.value = static_cast<double>(value);
    }

    void add(const Histogram& histogram) {
        prometheus::MetricFamily& family = families_[histogram.name];
        family = {"beambench_" + histogram.name, histogram.title, prometheus::MetricType::Histogram};
        prometheus::ClientMetric::Histogram& own = family.metric.emplace_back().histogram;
        const double width = (histogram.high - histogram.low) / static_cast<double>(histogram.counts.size());
        for (const std::uint64_t count : histogram.counts) {
            const double edge = histogram.low + (width * static_cast<double>(own.bucket.size() + 1));
            own.sample_count += count;
            own.sample_sum += static_cast<double>(count) * (edge - (width / 2));
            own.bucket.push_back({own.sample_count, edge});
        }
    }

    [[nodiscard]] std::string text() const {
        std::vector<prometheus::MetricFamily> all;
        all.reserve(families_.size());
        for (const auto& [name, family] : families_) {
            all.push_back(family);
        }
        return prometheus::TextSerializer().Serialize(all);
    }

private:
    std::map<std::string, prometheus::MetricFamily> families_;
};

/// Prometheus has its own rules for names: a share is a ratio, and things of one kind differ by a label.
std::pair<std::string, Labels> metricOf(const Counter& counter) {
    static const std::map<std::string, std::pair<std::string, Labels>> named{
        {"seconds", {"run_seconds", {}}},
        {"dead_time_fraction", {"dead_time_ratio", {}}},
        {"raw_ring", {"ring_ratio", {{"ring", "raw"}}}},
        {"result_ring", {"ring_ratio", {{"ring", "result"}}}},
        {"reading_seconds", {"stage_seconds_total", {{"stage", "reading"}}}},
        {"waiting_seconds", {"stage_seconds_total", {{"stage", "waiting"}}}},
        {"engine_seconds", {"stage_seconds_total", {{"stage", "engine"}}}},
        {"writing_seconds", {"stage_seconds_total", {{"stage", "writing"}}}},
        {"crate_joined", {"crate_fragments_total", {}}},
        {"crate_dead_time_fraction", {"crate_dead_time_ratio", {}}},
        {"crate_raw_ring", {"crate_raw_ring_ratio", {}}}};
    if (const auto found = named.find(counter.name); found != named.end()) {
        return found->second;
    }
    return {counter.name + (counter.kind == Counter::Kind::Level ? "" : "_total"), {}};
}

void addCounters(std::vector<Counter> counters, const std::string& prefix, const Labels& common, Metrics& all) {
    for (Counter& counter : counters) {
        counter.name.insert(0, prefix);
        auto [name, labels] = metricOf(counter);
        // Counters that differ by a label share one help line.
        if (!labels.empty()) {
            counter.help = labels.front().name == "ring"
                               ? "How full a buffer between two stages is, from 0 to 1"
                               : "The time that the written fills spent in a stage, added up";
        }
        labels.insert(labels.end(), common.begin(), common.end());
        if (counter.value) {
            all.add(name, counter.help, *counter.value, labels);
        }
    }
}

void addCrate(const CrateStatus& crate, Metrics& all) {
    const Labels own{{"crate", std::to_string(crate.number)}};
    all.add("crate_up", "1 while the crate takes triggers", crate.source.armed, own);
    addCounters(countersOf(crate), "crate_", own, all);
}

/// A user's histogram may change its bins as the data come, which Prometheus's buckets must not.
void addDefined(const Histogram& histogram, Metrics& all) {
    const Labels own{{"histogram", histogram.name}};
    all.add("histogram_entries_total", "The entries of a histogram that the settings define", histogram.entries(),
            own);
    all.add("histogram_mean", "The mean of a histogram's entries", histogram.mean, own);
    all.add("histogram_rms", "The standard deviation of a histogram's entries", histogram.rms, own);
    for (const HistogramFit::Value& fitted : histogram.fit.value_or(HistogramFit{}).values) {
        all.add("histogram_fit", "A value of the fit to a histogram", fitted.value,
                {own.front(), {"name", fitted.name}});
    }
}

void addRun(const RunStatus& run, Metrics& all) {
    all.add("run", "The run's number. The counters start again with each run", run.header.run,
            {{"source", run.header.source},
             {"backend", run.header.backend},
             {"emulated", run.header.emulated ? "1" : "0"}});
    addCounters(countersOf(run), "", {}, all);
    for (const Histogram& histogram : run.monitoring.histograms) {
        all.add(histogram);
    }
    for (const db::Reading& reading : run.readings) {
        all.add("reading", "An instrument's latest reading. Its name ends in its unit", reading.value,
                {{"name", reading.name}, {"emulated", reading.emulated ? "1" : "0"}});
    }
    for (const CrateStatus& crate : run.crates) {
        addCrate(crate, all);
    }
}

}  // namespace

std::string metricsPage(const Snapshot& now) {
    Metrics all;
    for (const State state : {State::Idle, State::Configuring, State::Running, State::Stopping, State::Failed}) {
        all.add("state", "1 for the state that run control is in, and 0 for the others", state == now.state,
                {{"state", std::string(stateName(state))}});
    }
    std::map<std::string, bool> alarms;
    for (const Alarm& alarm : now.alarms) {
        alarms[alarm.name] = alarms[alarm.name] || alarm.active;
    }
    for (const auto& [name, active] : alarms) {
        all.add("alarm", "1 while the alarm's cause lasts", active, {{"name", name}});
    }
    for (const EngineStatus& engine : now.engines) {
        all.add("engine_items_per_second", "The items that a live engine computes in a second",
                engine.running ? engine.itemsPerS : 0,
                {{"workload", engine.workload},
                 {"backend", std::string(backendName(engine.backend))},
                 {"modelled", engine.modelled ? "1" : "0"}});
    }
    if (now.run) {
        addRun(*now.run, all);
    }
    if (now.histograms) {
        std::ranges::for_each(now.histograms->defined, [&](const Histogram& own) { addDefined(own, all); });
    }
    return all.text();
}

}  // namespace beambench::bench
