#include "db/sqlite/slow_log.hpp"

#include "db/utc.hpp"

namespace beambench::db {

using std::get;

namespace {

Reading readingOf(const sql::Row& row) {
    return {get<std::string>(row[0]), get<std::string>(row[1]), get<double>(row[2]),
            get<std::int64_t>(row[3]) != 0};
}

}  // namespace

void SlowLog::add(std::span<const Reading> readings, std::span<const Alarm> alarms,
                  std::optional<std::int64_t> run) {
    connection_.transact([&] {
        for (const Reading& reading : readings) {
            connection_.query(
                "INSERT INTO readings (time, name, value, emulated, run) VALUES (?, ?, ?, ?, ?)",
                {reading.time, reading.name, reading.value, sql::integer(reading.emulated), sql::orNull(run)});
        }
        for (const Alarm& alarm : alarms) {
            connection_.query("INSERT INTO alarms (time, name, message, run) VALUES (?, ?, ?, ?)",
                              {alarm.time, alarm.name, alarm.message, sql::orNull(run)});
        }
    });
}

void SlowLog::forEachReadingSince(const std::string& time, const std::function<void(const Reading&)>& visit) {
    connection_.forEachRow("SELECT time, name, value, emulated FROM readings WHERE time >= ? ORDER BY time, rowid",
                           {time}, [&](const sql::Row& row) { visit(readingOf(row)); });
}

// In a query with min() or max(), SQLite takes the other columns from the row that has that value.
std::vector<Reading> SlowLog::extremesSince(const std::string& time, double seconds) {
    std::vector<Reading> readings;
    connection_.forEachRow(
        "WITH recent AS (SELECT *, CAST(unixepoch(time) / ? AS INTEGER) AS slice FROM readings WHERE time >= ?) "
        "SELECT time, name, min(value), emulated FROM recent GROUP BY name, emulated, slice UNION "
        "SELECT time, name, max(value), emulated FROM recent GROUP BY name, emulated, slice ORDER BY 1",
        {seconds, time}, [&](const sql::Row& row) { readings.push_back(readingOf(row)); });
    return readings;
}

std::map<std::string, ReadingRange> SlowLog::rangesOf(std::int64_t run) {
    std::map<std::string, ReadingRange> ranges;
    connection_.forEachRow(
        "SELECT name, min(value), max(value), avg(value), count(*) FROM readings WHERE run = ? GROUP BY name",
        {run}, [&](const sql::Row& row) {
            ranges[get<std::string>(row[0])] = {get<double>(row[1]), get<double>(row[2]), get<double>(row[3]),
                                                static_cast<std::uint64_t>(get<std::int64_t>(row[4]))};
        });
    return ranges;
}

std::vector<Alarm> SlowLog::alarmsSince(const std::string& time) {
    std::vector<Alarm> alarms;
    for (const sql::Row& row : connection_.query(
             "SELECT time, name, message FROM alarms WHERE time >= ? ORDER BY time, rowid", {time})) {
        alarms.push_back({get<std::string>(row[0]), get<std::string>(row[1]), get<std::string>(row[2])});
    }
    return alarms;
}

std::vector<SupplyLeftOn> SlowLog::suppliesLeftOn() {
    std::vector<SupplyLeftOn> supplies;
    for (const sql::Row& row : connection_.query(
             "SELECT supply, volts, emulated, step_volts, volts_per_second FROM bias_holds ORDER BY since")) {
        supplies.push_back({get<std::string>(row[0]), sql::nullable<double>(row[1]),
                            get<std::int64_t>(row[2]) != 0, sql::nullable<double>(row[3]),
                            sql::nullable<double>(row[4])});
    }
    return supplies;
}

void SlowLog::rememberSupply(const SupplyLeftOn& supply) {
    connection_.query(
        "INSERT OR REPLACE INTO bias_holds (supply, volts, since, emulated, step_volts, volts_per_second) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        {supply.address, sql::orNull(supply.heldVolts), utcNow(), sql::integer(supply.emulated),
         sql::orNull(supply.stepVolts), sql::orNull(supply.voltsPerSecond)});
}

void SlowLog::forgetSupply(const std::string& address) {
    connection_.query("DELETE FROM bias_holds WHERE supply = ?", {address});
}

std::optional<SupplyOutput> SlowLog::emulatedSupply() {
    const std::vector<sql::Row> rows = connection_.query("SELECT output, volts, limit_amps FROM emulated_supply");
    return rows.empty() ? std::nullopt
                        : std::optional(SupplyOutput{get<double>(rows[0][0]), get<double>(rows[0][1]),
                                                     get<double>(rows[0][2])});
}

void SlowLog::setEmulatedSupply(const SupplyOutput& output) {
    connection_.query("INSERT OR REPLACE INTO emulated_supply (id, output, volts, limit_amps) VALUES (1, ?, ?, ?)",
                      {output.on, output.volts, output.limitAmps});
}

}  // namespace beambench::db
