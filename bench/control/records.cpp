#include "bench/control/records.hpp"

#include <fmt/core.h>

#include <cmath>

#include "beambench/errors.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/support/host_clock.hpp"
#include "db/regression_log.hpp"
#include "db/sqlite/calibrations.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/sqlite/slow_log.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

constexpr double kSecondsInHour = 3600;

std::string hoursAgo(double hours) {
    return db::utcText(unixNowNs() - std::llround(hours * kSecondsInHour * 1e9));
}

}  // namespace

Table listRuns(db::Database& database, const std::string& wanted) {
    Table table{{"run", "started", "seconds", "source", "emulated", "written", "lost", "damaged", "alarms",
                 "outcome", "signed_off_by", "comments", "file", "report"}};
    for (const db::CatalogueEntry& e : db::Catalogue(database).list(wanted)) {
        table.rows.push_back({e.run, e.started, cellOf(e.seconds), e.source, e.emulated, cellOf(e.written),
                              cellOf(e.lost), cellOf(e.damaged), e.alarms, e.outcome, e.signedOffBy, e.comments,
                              e.file, e.report});
    }
    return table;
}

Table listSets(db::Database& database, std::string_view kind) {
    Table table{{"id", "kind", "constants", "tag", "emulated", "run", "valid_from", "valid_until", "author",
                 "comment", "withdrawn"}};
    for (const db::CalibrationSet& set : db::Calibrations(database).all()) {
        if (kind.empty() || kind == set.kind) {
            table.rows.push_back({set.id, set.kind, std::ssize(set.constants), set.tag, set.emulated,
                                  cellOf(set.run), set.validFrom, cellOf(set.validUntil), set.author, set.comment,
                                  set.withdrawn});
        }
    }
    return table;
}

Table compareSets(db::Database& database, std::int64_t a, std::int64_t b) {
    const std::array sets{db::Calibrations(database).get(a), db::Calibrations(database).get(b)};
    if (sets[0].kind != sets[1].kind) {
        throw InputError(
            fmt::format("set {} is of the kind {}, and set {} of {}", a, sets[0].kind, b, sets[1].kind));
    }
    std::map<std::string, std::array<std::optional<db::Constant>, 2>> parts;
    for (std::size_t side = 0; side < 2; ++side) {
        for (const db::Constant& constant : sets.at(side).constants) {
            parts[constant.part].at(side) = constant;
        }
    }
    Table table{{"part", "a", "b", "difference", "in_errors", "same"}};
    for (const auto& [part, both] : parts) {
        const db::Constant first = both[0].value_or(db::Constant{.value = NAN});
        const db::Constant second = both[1].value_or(db::Constant{.value = NAN});
        const double difference = second.value - first.value;
        table.rows.push_back({part, first.value, second.value, difference,
                              difference / std::hypot(first.error.value_or(NAN), second.error.value_or(NAN)),
                              first.value == second.value && first.shape == second.shape});
    }
    return table;
}

Table historyOf(db::Database& database, std::string_view kind, const std::string& part) {
    Table table{{"set", "valid_from", "tag", "emulated", "value", "error", "unit"}};
    std::vector<std::string> parts;
    for (const db::CalibrationSet& set : db::Calibrations(database).all()) {
        if (set.kind != kind || set.withdrawn) {
            continue;
        }
        std::ranges::transform(set.constants, std::back_inserter(parts), &db::Constant::part);
        const auto own =
            std::ranges::find_if(set.constants, [&](const db::Constant& c) { return sameName(c.part, part); });
        if (own != set.constants.end()) {
            table.rows.push_back({set.id, set.validFrom, set.tag, set.emulated, own->value, cellOf(own->error),
                                  std::string(db::kindNamed(kind).unit)});
        }
    }
    if (table.rows.empty()) {
        throw InputError(describeUnknownName(fmt::format("{} of the part", kind), part, parts));
    }
    return table;
}

Table recentReadings(db::Database& database, double hours) {
    constexpr double kSlices = 500;
    Table table{{"time", "name", "value", "emulated"}};
    for (const db::Reading& reading :
         db::SlowLog(database).extremesSince(hoursAgo(hours), hours * kSecondsInHour / kSlices)) {
        table.rows.push_back({reading.time, reading.name, reading.value, reading.emulated});
    }
    return table;
}

Table readingsSince(db::Database& database, const std::string& time) {
    Table table{{"time", "name", "value", "emulated"}};
    db::SlowLog(database).forEachReadingSince(
        time.empty() ? "" : utcTimeOf(time), [&](const db::Reading& reading) {
            table.rows.push_back({reading.time, reading.name, reading.value, reading.emulated});
        });
    return table;
}

Table recentAlarms(db::Database& database, double hours) {
    constexpr std::size_t kMost = 1000;
    const std::vector<db::Alarm> alarms = db::SlowLog(database).alarmsSince(hoursAgo(hours));
    Table table{{"time", "alarm", "message"}};
    for (auto alarm = alarms.rbegin(); alarm != alarms.rend() && table.rows.size() < kMost; ++alarm) {
        table.rows.push_back({alarm->time, alarm->name, alarm->message});
    }
    return table;
}

Table listRegressions(db::Database& database, const std::string& scenario) {
    Table table{{"time", "version", "scenario", "backend", "device", "outcome", "quantity", "value"}};
    for (const auto& [time, version, outcome, own] : db::regressionHistory(database, scenario)) {
        table.rows.push_back(
            {time, version, own.scenario, own.backend, own.device, outcome, own.quantity, own.value});
    }
    return table;
}

}  // namespace beambench::bench
