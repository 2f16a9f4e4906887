#pragma once

#include "bench/desk/table.hpp"
#include "bench/status.hpp"

namespace beambench::bench {

/// A row for each crate of an experiment.
inline Table crateTable(const RunStatus& run) {
    Table table{{"crate", "front_end", "joined", "missing", "late", "clock_mismatches", "rejoins", "messages",
                 "messages_lost", "raw_bytes", "dead_time_fraction", "raw_ring", "link_drops", "problem"}};
    const auto whole = [](std::uint64_t count) { return static_cast<std::int64_t>(count); };
    for (const CrateStatus& c : run.crates) {
        table.rows.push_back({whole(c.number), whole(c.frontEnd), whole(c.built.joined), whole(c.built.missing),
                              whole(c.built.late), whole(c.built.clockMismatches), whole(c.built.rejoins),
                              whole(c.messages), whole(c.messagesLost), whole(c.source.rawBytes),
                              c.source.deadFraction, c.rawRingLevel, whole(c.source.linkDrops), c.problem});
    }
    return table;
}

}  // namespace beambench::bench
