#include "bench/api/run_counters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace beambench::bench {
namespace {

struct CounterList {
    std::vector<Counter> all;

    void count(const char* name, std::optional<std::uint64_t> value, const char* help) {
        all.push_back(
            {name, help, Counter::Kind::Count, value ? std::optional(static_cast<double>(*value)) : std::nullopt});
    }
    void seconds(const char* name, double value, const char* help) {
        all.push_back({name, help, Counter::Kind::Seconds, value});
    }
    void level(const char* name, std::optional<double> value, const char* help) {
        all.push_back({name, help, Counter::Kind::Level, value});
    }
};

/// A recording has no trigger and no link, so only a live run has these.
void addLiveCounters(const SourceStatus& source, CounterList& list) {
    list.count("triggers_throttled", source.throttled, "Triggers that were held back because the bench was busy");
    list.level("dead_time_fraction", source.knownDeadFraction(),
               "The share of the run in which the busiest crate could take no trigger");
    list.count("triggers_overflowed", source.overflowed, "Front-panel triggers for which the boards had no room");
    list.count("triggers_after_end", source.triggersAfterEnd,
               "Triggers that came after the run had all its fills");
    list.count("stalls", source.stalls, "How often a crate held events and sent nothing");
    list.count("link_drops", source.linkDrops, "How often a data link had to be connected again");
    list.count("ipbus_retries", source.ipbusRetries, "Register accesses that had to be repeated");
}

}  // namespace

std::string SourceStatus::deadTimeText() const {
    return lacksDeadTime ? "unknown" : fmt::format("{:.1f} %", 100 * deadFraction);
}

std::vector<Counter> countersOf(const RunStatus& run) {
    CounterList list;
    list.count("fills_triggered", run.fills.triggered, "Fills that were triggered: those written plus those lost");
    list.count("fills_written", run.fills.written, "Fills that are in the run's files");
    list.count("fills_lost", run.fills.lost, "Fills that were triggered but could not be written");
    list.count("fills_damaged", run.fills.damaged, "Written fills of which a part is missing or failed a check");
    list.count("fills_incomplete", run.fillsIncomplete, "Damaged fills that lack a whole crate");
    list.level("seconds", run.seconds, "The length of the run so far, in seconds");
    list.level("fills_per_s", run.seconds > 0 ? static_cast<double>(run.fills.written) / run.seconds : 0,
               "Fills written in a second, on average over the run");
    list.count("raw_bytes", run.source.rawBytes, "Bytes that came from the digitizers or the recording");
    list.count("stored_bytes", run.storedBytes, "Bytes in the run's files");
    list.all.insert(list.all.end(), run.monitoring.counters.begin(), run.monitoring.counters.end());
    list.count("laser_events", run.source.laserEvents, "Events that the laser triggered");
    list.count("pedestal_events", run.source.pedestalEvents,
               "Events that were triggered to measure the pedestals");
    list.count("other_events_damaged", run.source.otherEventsDamaged,
               "Damaged events that are not fills, such as the laser's");
    list.count("skipped_bytes", run.source.skippedBytes, "Bytes that belonged to no whole event");
    if (run.header.source != "replay") {
        addLiveCounters(run.source, list);
    }
    list.level("raw_ring", run.rawRingLevel, "How full the buffer in front of the engine is, from 0 to 1");
    list.level("result_ring", run.resultRingLevel, "How full the buffer in front of the file is, from 0 to 1");
    list.seconds("reading_seconds", run.stages.reading,
                 "The total time that the written fills took to arrive, in seconds");
    list.seconds("waiting_seconds", run.stages.waiting,
                 "The total time that the written fills waited for the engine, in seconds");
    list.seconds("engine_seconds", run.stages.engine,
                 "The total time that the engine took for the written fills, in seconds");
    list.seconds("writing_seconds", run.stages.writing,
                 "The total time that the written fills took from the engine to the file, in seconds");
    list.level("disk_free_bytes",
               run.diskBytes ? std::optional(static_cast<double>(*run.diskBytes)) : std::nullopt,
               "The free disk space for the run's files, in bytes");
    return list.all;
}

std::vector<Counter> countersOf(const CrateStatus& crate) {
    CounterList list;
    list.count("joined", crate.built.joined, "The crate's fragments that were joined into events");
    list.count("missing", crate.built.missing, "Events that were written without this crate");
    list.count("late", crate.built.late, "The crate's fragments that came after their event was written");
    list.count("clock_mismatches", crate.built.clockMismatches,
               "The crate's fragments whose time stamp differed from the other crates'");
    list.count("rejoins", crate.built.rejoins, "How often the crate was set up again and came back into the run");
    list.count("messages", crate.messages, "Fragments that came from the crate's front end");
    list.count("messages_lost", crate.messagesLost,
               "Fragments that were lost between the crate's front end and the event builder");
    list.count("raw_bytes", crate.source.rawBytes, "Bytes that came from the crate");
    list.level("dead_time_fraction", crate.source.deadFraction,
               "The share of the run in which the crate could take no trigger");
    list.level("raw_ring", crate.rawRingLevel,
               "How full the buffer in front of the crate's engine is, from 0 to 1");
    list.count("link_drops", crate.source.linkDrops, "How often the crate's data link had to be connected again");
    return list.all;
}

Cell cellOf(const Counter& counter) {
    if (counter.value && counter.kind == Counter::Kind::Count) {
        return static_cast<std::int64_t>(*counter.value);
    }
    return cellOf(counter.value);
}

Table crateTable(const RunStatus& run) {
    Table table{{"crate", "front_end"}};
    std::ranges::transform(countersOf(CrateStatus()), std::back_inserter(table.columns), &Counter::name);
    table.columns.emplace_back("problem");
    for (const CrateStatus& crate : run.crates) {
        Table::Row row{std::int64_t{crate.number}, std::int64_t{crate.frontEnd}};
        for (const Counter& counter : countersOf(crate)) {
            row.push_back(cellOf(counter));
        }
        row.emplace_back(crate.problem);
        table.rows.push_back(std::move(row));
    }
    return table;
}

std::shared_ptr<const RunHistory> extended(std::shared_ptr<const RunHistory> history, const RunStatus& run) {
    if (history && run.seconds < history->seconds.back() + RunHistory::kStepSeconds) {
        return history;
    }
    auto longer = history ? std::make_shared<RunHistory>(*history) : std::make_shared<RunHistory>();
    longer->append(run);
    const auto old = std::ranges::lower_bound(longer->seconds, run.seconds - RunHistory::kKeptSeconds) -
                     longer->seconds.begin();
    longer->seconds.erase(longer->seconds.begin(), longer->seconds.begin() + old);
    for (auto& [name, values] : longer->values) {
        values.erase(values.begin(), values.begin() + old);
    }
    return longer;
}

void RunHistory::append(const RunStatus& run) {
    const auto note = [&](const std::string& name, double value) {
        std::vector<double>& own = values[name];
        own.resize(seconds.size(), NAN);
        own.push_back(value);
    };
    for (const Counter& counter : countersOf(run)) {
        note(counter.name, counter.value.value_or(NAN));
    }
    for (const db::Reading& reading : run.readings) {
        note(reading.name, reading.value);
    }
    seconds.push_back(run.seconds);
    for (auto& [name, own] : values) {
        own.resize(seconds.size(), NAN);
    }
}

double RunHistory::at(const std::string& name, std::size_t entry) const {
    const auto found = values.find(name);
    return found != values.end() && entry < found->second.size() ? found->second[entry] : NAN;
}

double RunHistory::growth(const std::string& name, std::size_t entry) const {
    constexpr double kSpanSeconds = 4;  // a few trains of fills
    const auto later = std::ranges::upper_bound(seconds, seconds.at(entry) - kSpanSeconds) - seconds.begin();
    // Before the first entry, at the run's start, every counter was 0.
    const bool fromStart = later == 0 && seconds.front() < kSpanSeconds;
    return at(name, entry) -
           (fromStart ? 0 : at(name, static_cast<std::size_t>(std::max<std::ptrdiff_t>(later - 1, 0))));
}

}  // namespace beambench::bench
