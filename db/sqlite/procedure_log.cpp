#include "db/sqlite/procedure_log.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "beambench/errors.hpp"
#include "db/utc.hpp"

namespace beambench::db {
namespace {

using Json = nlohmann::json;
using sql::integer;

constexpr std::array<std::string_view, 3> kVerdicts{"pass", "fail", "not tested"};

Json jsonOf(const std::vector<Point>& curve) {
    Json points = Json::array();
    for (const Point& point : curve) {
        points.push_back({point.x, point.y});
    }
    return points;
}

Json jsonOf(const Observation& seen) {
    return {{"values", seen.values}, {"note", seen.note}, {"curve", jsonOf(seen.curve)}};
}

std::string dataOf(const ScanPoint& point) {
    Json data{{"settings", point.settings},
              {"conditions", point.conditions},
              {"whole", jsonOf(point.whole)},
              {"channels", Json::array()}};
    for (const auto& [place, seen] : point.channels) {
        data["channels"].push_back({place, jsonOf(seen)});
    }
    return data.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string dataOf(const ChannelResult& result) {
    Json data{{"rows", Json::array()}, {"curve", jsonOf(result.curve)}};
    for (const ChannelResult::Row& row : result.rows) {
        data["rows"].push_back({{"point", row.point}, {"values", row.values}});
    }
    return data.dump(-1, ' ', false, Json::error_handler_t::replace);
}

double numberOf(const Json& json) {
    return json.is_null() ? NAN : json.get<double>();
}

Quantities quantitiesIn(const Json& stored) {
    Quantities values;
    for (const auto& value : stored.items()) {
        values[value.key()] = numberOf(value.value());
    }
    return values;
}

std::vector<Point> curveIn(const Json& stored) {
    std::vector<Point> curve;
    for (const Json& point : stored) {
        curve.push_back({numberOf(point.at(0)), numberOf(point.at(1))});
    }
    return curve;
}

Observation observationIn(const Json& stored) {
    return {quantitiesIn(stored.at("values")), stored.at("note"), curveIn(stored.at("curve"))};
}

std::uint32_t countIn(const sql::Value& value) {
    return static_cast<std::uint32_t>(std::get<std::int64_t>(value));
}

/// Makes a point from a row with run, flaw and data.
ScanPoint scanPointOf(const sql::Row& row) {
    const Json data = Json::parse(std::get<std::string>(row[2]));
    ScanPoint point{data.at("settings"), std::nullopt, std::get<std::string>(row[1]),
                    quantitiesIn(data.at("conditions")), observationIn(data.at("whole"))};
    if (std::holds_alternative<std::int64_t>(row[0])) {
        point.run = countIn(row[0]);
    }
    for (const Json& channel : data.at("channels")) {
        point.channels[channel.at(0)] = observationIn(channel.at(1));
    }
    return point;
}

/// Makes a result from a row with verdict, cause, detail and data.
ChannelResult resultOf(const sql::Row& row) {
    const auto text = [&](std::size_t column) { return std::get<std::string>(row[column]); };
    ChannelResult result{
        static_cast<Verdict>(std::find(kVerdicts.begin(), kVerdicts.end() - 1, text(0)) - kVerdicts.begin()),
        text(1), text(2)};
    const Json data = Json::parse(text(3));
    for (const Json& stored : data.at("rows")) {
        result.rows.push_back({stored.at("point"), quantitiesIn(stored.at("values"))});
    }
    result.curve = curveIn(data.at("curve"));
    return result;
}

}  // namespace

std::string_view verdictName(Verdict verdict) {
    return kVerdicts.at(static_cast<std::size_t>(verdict));
}

std::string Places::nameOf(std::uint32_t place) const {
    return fmt::format("{}channel {}", crates > 1 ? fmt::format("crate {}, ", crateAt(place)) : "",
                       channelAt(place));
}

void ProcedureLog::begin(const ProcedureRecord& record) {
    connection_.query(
        "INSERT INTO procedures (run, name, definition, channels, reached_end) VALUES (?, ?, ?, ?, 0)",
        {integer(record.run), record.name, record.definition, Json(record.channels).dump()});
}

std::optional<ProcedureRecord> ProcedureLog::unfinished(const std::string& name, const Places& places) {
    const std::vector<sql::Row> latest = connection_.query(
        "SELECT run, reached_end FROM procedures WHERE name = ? ORDER BY run DESC LIMIT 1", {name});
    if (latest.empty() || countIn(latest[0][1]) != 0) {
        return std::nullopt;
    }
    return recordOf(countIn(latest[0][0]), places);
}

ProcedureRecord ProcedureLog::recordOf(std::uint32_t run, const Places& places) {
    const auto select = [&](const char* query) { return connection_.query(query, {integer(run)}); };
    const std::vector<sql::Row> found = select(
        "SELECT name, definition, channels, coalesce(identity, '') FROM procedures JOIN runs USING (run) WHERE "
        "run = ?");
    if (found.empty()) {
        throw InputError(
            fmt::format("{}: has no procedure with the run number {}", connection_.path().string(), run));
    }
    const auto text = [](const sql::Value& value) { return std::get<std::string>(value); };
    try {
        ProcedureRecord record{run,    text(found[0][0]), text(found[0][1]), Json::parse(text(found[0][2])),
                               places, text(found[0][3])};
        for (const sql::Row& row : select("SELECT verdict, cause, detail, data, step, crate, channel FROM "
                                          "procedure_results WHERE run = ?")) {
            record.results[text(row[4])][places.of(countIn(row[5]), countIn(row[6]))] = resultOf(row);
        }
        for (const sql::Row& row : select("SELECT step, sets FROM procedure_steps WHERE run = ?")) {
            Json::parse(text(row[1])).get_to(record.stored[text(row[0])]);
        }
        for (const sql::Row& row :
             select("SELECT run, flaw, data, step FROM scan_points WHERE procedure_run = ? ORDER BY point")) {
            record.points[text(row[3])].push_back(scanPointOf(row));
        }
        return record;
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{}: the record of procedure {} is damaged: {}", connection_.path().string(),
                                     text(found[0][0]), error.what()));
    }
}

std::vector<std::uint32_t> ProcedureLog::runsOfScans(std::uint32_t run) {
    std::vector<std::uint32_t> runs;
    for (const sql::Row& row :
         connection_.query("SELECT run FROM scan_points WHERE procedure_run = ? AND run IS NOT NULL ORDER BY run",
                           {integer(run)})) {
        runs.push_back(countIn(row[0]));
    }
    return runs;
}

void ProcedureLog::setPaused(std::uint32_t run, bool paused) {
    connection_.query("UPDATE procedures SET paused = ? WHERE run = ?", {integer(paused), integer(run)});
}

bool ProcedureLog::isPaused(std::uint32_t run) {
    return !connection_.query("SELECT run FROM procedures WHERE run = ? AND paused", {integer(run)}).empty();
}

void ProcedureLog::addPoint(std::uint32_t run, const std::string& step, std::size_t index,
                            const ScanPoint& point) {
    connection_.query(
        "INSERT INTO scan_points (procedure_run, step, point, run, flaw, data) VALUES (?, ?, ?, ?, ?, ?)",
        {integer(run), step, integer(index), point.run ? sql::Value(integer(*point.run)) : sql::Value(),
         point.flaw, dataOf(point)});
}

void ProcedureLog::addResults(const ProcedureRecord& record, const std::string& step,
                              const ChannelResults& results) {
    connection_.transact([&] {
        for (const auto& [place, result] : results) {
            connection_.query(
                "INSERT INTO procedure_results (run, step, crate, channel, verdict, cause, detail, data) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                {integer(record.run), step, integer(record.places.crateAt(place)),
                 integer(record.places.channelAt(place)), std::string(verdictName(result.verdict)), result.cause,
                 result.detail, dataOf(result)});
        }
    });
}

void ProcedureLog::finishStep(std::uint32_t run, const std::string& step, const std::vector<std::int64_t>& sets) {
    connection_.query(
        "INSERT INTO procedure_steps (run, step, finished, sets) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET sets = excluded.sets",
        {integer(run), step, utcNow(), Json(sets).dump()});
}

void ProcedureLog::end(std::uint32_t run, std::string_view verdict, bool reachedEnd,
                       const std::filesystem::path& report) {
    connection_.query(
        "UPDATE procedures SET verdict = ?, reached_end = ?, report = ?, report_bytes = NULL, "
        "report_xxh3 = NULL WHERE run = ?",
        {std::string(verdict), integer(reachedEnd),
         report.empty() ? sql::Value() : std::filesystem::absolute(report).lexically_normal().string(),
         integer(run)});
}

void ProcedureLog::signOff(std::uint32_t run, const std::string& name) {
    constexpr std::size_t kLongestName = 200;
    if (name.empty() || name.size() > kLongestName) {
        throw InputError(fmt::format("a name to sign with must have from 1 to {} bytes", kLongestName));
    }
    if (connection_
            .query("UPDATE procedures SET signed_off_by = ?, report_bytes = NULL, report_xxh3 = NULL "
                   "WHERE run = ? AND reached_end AND signed_off_by IS NULL RETURNING run",
                   {name, integer(run)})
            .empty()) {
        throw InputError(fmt::format(
            "run {} cannot be signed off: it is no procedure, did not reach its end, or is signed off already",
            run));
    }
}

}  // namespace beambench::db
