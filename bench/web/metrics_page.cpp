#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "bench/web/pages.hpp"

namespace beambench::bench {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Metrics {
public:
    /// A name that ends in _total is a counter's.
    template <class Number>
    void add(const std::string& name, const char* help, Number value, const Labels& labels = {}) {
        prometheus::MetricFamily& family = families_[name];
        family.name = "beambench_" + name;
        family.help = help;
        family.type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
        prometheus::ClientMetric& metric = family.metric.emplace_back();
        metric.label = labels;
        metric.counter.value = metric.gauge.value = static_cast<double>(value);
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

void addCrate(const CrateStatus& crate, Metrics& all) {
    const Labels own{{"crate", std::to_string(crate.number)}};
    all.add("crate_up", "1 while it takes triggers", crate.source.armed, own);
    all.add("crate_fragments_total", "That were joined into events", crate.built.joined, own);
    all.add("crate_missing_total", "Events that were written without it", crate.built.missing, own);
    all.add("crate_late_total", "Fragments that came after their event", crate.built.late, own);
    all.add("crate_messages_lost_total", "Between its front end and the builder", crate.messagesLost, own);
    all.add("crate_raw_bytes_total", "Received from it", crate.source.rawBytes, own);
    all.add("crate_dead_time_ratio", "The share of the run that it was busy", crate.source.deadFraction, own);
    all.add("crate_raw_ring_ratio", "How full its first ring is", crate.rawRingLevel, own);
}

void addRun(const RunStatus& run, Metrics& all) {
    all.add("run", "The run's number; the counters start again with each", run.header.run,
            {{"source", run.header.source},
             {"backend", run.header.backend},
             {"emulated", run.header.emulated ? "1" : "0"}});
    all.add("run_seconds", "Its length so far", run.seconds);
    all.add("fills_triggered_total", "Muon fills", run.fills.triggered);
    all.add("fills_written_total", "Muon fills", run.fills.written);
    all.add("fills_lost_total", "Muon fills", run.fills.lost);
    all.add("fills_damaged_total", "Among the written", run.fills.damaged);
    all.add("fills_incomplete_total", "Among the damaged, those that lack a crate", run.fillsIncomplete);
    if (run.source.throttled) {
        all.add("triggers_throttled_total", "Fills that were held back", *run.source.throttled);
    }
    all.add("dead_time_ratio", "The share of the run that the busiest crate was busy", run.source.deadFraction);
    all.add("islands_total", "Found", run.islands);
    all.add("islands_tagged_total", "As pile-up", run.tagger.tagged);
    all.add("pulses_total", "Fitted", run.pulses);
    all.add("positrons_total", "Found", run.positrons);
    all.add("raw_bytes_total", "Received", run.source.rawBytes);
    all.add("stored_bytes_total", "Written", run.storedBytes);
    all.add("ring_ratio", "How full it is", run.rawRingLevel, {{"ring", "raw"}});
    all.add("ring_ratio", "How full it is", run.resultRingLevel, {{"ring", "result"}});
    const StageSeconds& s = run.stages;
    for (const auto& [stage, seconds] :
         {std::pair{"reading", s.reading}, {"waiting", s.waiting}, {"engine", s.engine}, {"writing", s.writing}}) {
        all.add("stage_seconds_total", "Added up over the written fills", seconds, {{"stage", stage}});
    }
    if (run.diskBytes) {
        all.add("disk_free_bytes", "Left for the run's files", *run.diskBytes);
    }
    for (const db::Reading& reading : run.readings) {
        all.add("reading", "An instrument's latest; the name ends in its unit", reading.value,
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
        all.add("state", "1 for the state of run control", state == now.state,
                {{"state", std::string(stateName(state))}});
    }
    std::map<std::string, bool> alarms;
    for (const Alarm& alarm : now.alarms) {
        alarms[alarm.name] = alarms[alarm.name] || alarm.active;
    }
    for (const auto& [name, active] : alarms) {
        all.add("alarm", "1 while its cause lasts", active, {{"name", name}});
    }
    for (const EngineStatus& engine : now.engines) {
        all.add("engine_items_per_second", "Of a live engine", engine.running ? engine.itemsPerS : 0,
                {{"workload", engine.workload},
                 {"backend", std::string(backendName(engine.backend))},
                 {"modelled", engine.modelled ? "1" : "0"}});
    }
    if (now.run) {
        addRun(*now.run, all);
    }
    return all.text();
}

}  // namespace beambench::bench
