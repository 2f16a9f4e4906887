#include "db/sqlite/calibrations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "beambench/errors.hpp"
#include "db/sqlite/logbook.hpp"
#include "db/template_file.hpp"
#include "db/utc.hpp"

namespace beambench::db {
namespace {

using sql::nullable;
using sql::orNull;

/// Makes a constant from a row with part, value, error, shape, set_id, bias_volts, celsius and method.
Constant constantOf(const sql::Row& row) {
    const auto shape = nullable<std::string>(row[3]);
    return {std::get<std::string>(row[0]),  std::get<double>(row[1]),
            nullable<double>(row[2]),       shape ? std::optional(parseTemplate(*shape)) : std::nullopt,
            std::get<std::int64_t>(row[4]), {nullable<double>(row[5]), nullable<double>(row[6])},
            std::get<std::string>(row[7])};
}

}  // namespace

const CalibrationKind& kindNamed(std::string_view name) {
    return *findNamed("kind of calibration", name, kCalibrationKinds, &CalibrationKind::name);
}

bool isUsable(std::string_view kind, const Constant& constant) {
    const double value = constant.value;
    return !constant.part.empty() && std::isfinite(value) &&
           ((kind != "gain" && kind != "energy_scale") || value > 0) &&
           (kind != "offset_dac" || (value >= 0 && value <= UINT16_MAX && value == std::floor(value))) &&
           (kind == "template") == constant.shape.has_value();
}

void validate(const CalibrationSet& set) {
    const CalibrationKind& kind = kindNamed(set.kind);
    if (set.validUntil && *set.validUntil <= set.validFrom) {
        throw InputError(
            fmt::format("a calibration from {} until {} is never valid", set.validFrom, *set.validUntil));
    }
    if (const std::string of = set.method.substr(0, set.method.find(','));
        !of.empty() && of != "height" && of != "charge") {
        throw InputError(fmt::format("the method '{}' starts with neither height nor charge", set.method));
    }
    for (const Constant& constant : set.constants) {
        if (!isUsable(kind.name, constant)) {
            throw InputError(
                fmt::format("{} is not a usable {} for the part '{}'", constant.value, kind.name, constant.part));
        }
    }
}

std::int64_t Calibrations::add(const CalibrationSet& set) {
    validate(set);
    std::int64_t id = 0;
    connection_.transact([&] {
        id = connection_.queryInteger(
            "INSERT INTO calibration_sets (created, kind, tag, author, comment, run, emulated, valid_from, "
            "valid_until, bias_volts, celsius, method) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            {utcNow(), set.kind, set.tag, set.author, set.comment, orNull(set.run), sql::integer(set.emulated),
             set.validFrom, orNull(set.validUntil), orNull(set.conditions.biasVolts),
             orNull(set.conditions.celsius), set.method});
        for (const Constant& constant : set.constants) {
            connection_.query(
                "INSERT INTO calibrations (set_id, part, value, error, shape) VALUES (?, ?, ?, ?, ?)",
                {id, constant.part, constant.value, orNull(constant.error),
                 constant.shape ? toJson(*constant.shape) : sql::Value()});
        }
    });
    return id;
}

void Calibrations::setWithdrawn(std::int64_t id, bool withdrawn, const std::string& author,
                                const std::string& reason) {
    Logbook::requireText("a reason", reason);
    connection_.transact([&] {
        if (get(id).withdrawn == withdrawn) {
            throw InputError(
                fmt::format("the set {} is {}", id, withdrawn ? "withdrawn already" : "not withdrawn"));
        }
        // An energy scale and its offset are stored one after the other, and neither is right without the other.
        connection_.query(
            "INSERT INTO withdrawals (set_id, time, withdrawn, author, reason) SELECT b.id, ?2, ?3, ?4, ?5 "
            "FROM calibration_sets a, calibration_sets b WHERE a.id = ?1 AND (b.id = a.id OR (a.run IS b.run "
            "AND a.valid_from = b.valid_from AND (a.kind, b.kind, b.id - a.id) IN "
            "(VALUES ('energy_scale', 'energy_offset', 1), ('energy_offset', 'energy_scale', -1))))",
            {id, utcNow(), sql::integer(withdrawn), author, reason});
    });
}

ConstantsByPart Calibrations::inForce(std::string_view kind, const Validity& validity) {
    ConstantsByPart constants;
    for (const sql::Row& row :
         connection_.query("SELECT part, value, error, shape, max(set_id), bias_volts, celsius, method "
                           "FROM calibrations JOIN calibration_sets "
                           "ON id = set_id "
                           "WHERE kind = ?1 AND tag = ?2 AND emulated = ?3 AND valid_from <= ?4 "
                           "AND (valid_until IS NULL OR ?4 < valid_until) AND (?5 IS NULL OR created <= ?5) "
                           "AND NOT coalesce((SELECT withdrawn FROM withdrawals w WHERE w.set_id = id "
                           "AND (?5 IS NULL OR w.time <= ?5) ORDER BY w.rowid DESC), 0) "
                           "GROUP BY part COLLATE NOCASE",
                           {std::string(kind), validity.tag, sql::integer(validity.emulated), validity.time,
                            orNull(validity.knownAt)})) {
        constants.emplace(std::get<std::string>(row[0]), constantOf(row));
    }
    return constants;
}

ConstantsByPart Calibrations::inForceThen(std::string_view kind, Validity validity) {
    if (connection_.queryInteger("SELECT EXISTS (SELECT 1 FROM runs WHERE started <= ?)", {validity.time}) != 0) {
        validity.knownAt = validity.time;
    }
    return inForce(kind, validity);
}

std::vector<CalibrationSet> Calibrations::all() {
    std::vector<CalibrationSet> sets;
    for (const sql::Row& row : connection_.query("SELECT id FROM calibration_sets ORDER BY id")) {
        sets.push_back(get(std::get<std::int64_t>(row[0])));
    }
    return sets;
}

CalibrationSet Calibrations::get(std::int64_t id) {
    const std::vector<sql::Row> rows = connection_.query(
        "SELECT created, kind, tag, author, comment, run, emulated, valid_from, valid_until, bias_volts, celsius, "
        "method, coalesce((SELECT withdrawn FROM withdrawals WHERE set_id = id ORDER BY rowid DESC), 0) "
        "FROM calibration_sets WHERE id = ?",
        {id});
    if (rows.empty()) {
        throw InputError(fmt::format("{}: has no calibration set {}", connection_.path().string(), id));
    }
    const sql::Row& row = rows.front();
    const auto text = [&](std::size_t column) { return std::get<std::string>(row[column]); };
    CalibrationSet set{id,
                       text(0),
                       text(1),
                       text(2),
                       text(3),
                       text(4),
                       nullable<std::int64_t>(row[5]),
                       std::get<std::int64_t>(row[6]) != 0,
                       text(7),
                       nullable<std::string>(row[8])};
    set.conditions = {nullable<double>(row[9]), nullable<double>(row[10])};
    set.method = text(11);
    set.withdrawn = std::get<std::int64_t>(row[12]) != 0;
    for (const sql::Row& constant : connection_.query(
             "SELECT part, value, error, shape, set_id, ?2, ?3, ?4 FROM calibrations WHERE set_id = ?1 "
             "ORDER BY rowid",
             {id, row[9], row[10], row[11]})) {
        set.constants.push_back(constantOf(constant));
    }
    return set;
}

}  // namespace beambench::db
