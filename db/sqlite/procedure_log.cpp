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

std::string dataOf(const ChannelResult& result) {
    Json data{{"rows", Json::array()}, {"curve", Json::array()}};
    for (const ChannelResult::Row& row : result.rows) {
        data["rows"].push_back({{"point", row.point}, {"values", row.values}});
    }
    for (const Point& point : result.curve) {
        data["curve"].push_back({point.x, point.y});
    }
    return data.dump(-1, ' ', false, Json::error_handler_t::replace);
}

double numberOf(const Json& json) {
    return json.is_null() ? NAN : json.get<double>();
}

/// Makes a result from a row with verdict, cause, detail and data.
ChannelResult resultOf(const sql::Row& row) {
    const auto text = [&](std::size_t column) { return std::get<std::string>(row[column]); };
    ChannelResult result{
        static_cast<Verdict>(std::find(kVerdicts.begin(), kVerdicts.end() - 1, text(0)) - kVerdicts.begin()),
        text(1), text(2)};
    const Json data = Json::parse(text(3));
    for (const Json& stored : data.at("rows")) {
        ChannelResult::Row& own = result.rows.emplace_back(ChannelResult::Row{stored.at("point")});
        for (const auto& value : stored.at("values").items()) {
            own.values[value.key()] = numberOf(value.value());
        }
    }
    for (const Json& point : data.at("curve")) {
        result.curve.push_back({numberOf(point.at(0)), numberOf(point.at(1))});
    }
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
        "SELECT run, definition, channels, reached_end, coalesce(identity, '') FROM procedures JOIN runs USING "
        "(run) "
        "WHERE name = ? ORDER BY run DESC LIMIT 1",
        {name});
    if (latest.empty() || std::get<std::int64_t>(latest[0][3]) != 0) {
        return std::nullopt;
    }
    const sql::Value& run = latest[0][0];
    const auto text = [](const sql::Value& value) { return std::get<std::string>(value); };
    try {
        ProcedureRecord record{static_cast<std::uint32_t>(std::get<std::int64_t>(run)),
                               name,
                               text(latest[0][1]),
                               Json::parse(text(latest[0][2])),
                               places,
                               text(latest[0][4])};
        const auto number = [](const sql::Value& value) {
            return static_cast<std::uint32_t>(std::get<std::int64_t>(value));
        };
        for (const sql::Row& row : connection_.query(
                 "SELECT verdict, cause, detail, data, step, crate, channel FROM procedure_results WHERE run = ?",
                 {run})) {
            record.results[text(row[4])][places.of(number(row[5]), number(row[6]))] = resultOf(row);
        }
        for (const sql::Row& row :
             connection_.query("SELECT step, sets FROM procedure_steps WHERE run = ?", {run})) {
            Json::parse(text(row[1])).get_to(record.stored[text(row[0])]);
        }
        return record;
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{}: the record of procedure {} is damaged: {}", connection_.path().string(),
                                     name, error.what()));
    }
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
