#include "bench/control/trend.hpp"

#include <algorithm>
#include <cmath>

namespace beambench::bench {

void Trend::follow(const RunStatus& run, double unixSeconds) {
    const std::scoped_lock lock(mutex_);
    const bool isSameRun = !totals_.empty() && totals_.back().run == run.header.run;
    if (run.header.source == "replay" || (isSameRun && run.seconds < totals_.back().seconds + kStepSeconds)) {
        return;
    }
    totals_.push_back({unixSeconds, run.header.run, run.seconds, static_cast<double>(run.fills.written),
                       run.seconds * run.source.knownDeadFraction().value_or(NAN)});
    while (totals_.front().unixSeconds < unixSeconds - kKeptSeconds) {
        totals_.pop_front();
    }
}

Table Trend::since(double unixSeconds) const {
    constexpr std::ptrdiff_t kMostRows = 1000;
    Table table{{"unix_seconds", "run", "events_per_s", "dead_percent"}};
    const std::scoped_lock lock(mutex_);
    auto from = std::ranges::find_if(totals_, [&](const Totals& own) { return own.unixSeconds >= unixSeconds; });
    const std::ptrdiff_t stride = ((totals_.end() - from) / kMostRows) + 1;
    for (auto to = from; to != totals_.end(); ++to) {
        from = to->run == from->run ? from : to;
        const bool endsRun = to + 1 == totals_.end() || (to + 1)->run != to->run;
        if (to != from && (to - from >= stride || endsRun)) {
            const double seconds = to->seconds - from->seconds;
            const double dead = (to->deadSeconds - from->deadSeconds) / seconds;
            table.rows.push_back({to->unixSeconds, std::int64_t{to->run}, (to->events - from->events) / seconds,
                                  std::isnan(dead) ? dead : 100 * std::clamp(dead, 0.0, 1.0)});
            from = to;
        }
    }
    return table;
}

}  // namespace beambench::bench
