#include "db/sqlite/models.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "db/utc.hpp"

namespace beambench::db {
namespace {

std::vector<ModelEntry> select(sql::Connection& connection, const std::string& which,
                               std::initializer_list<sql::Value> parameters) {
    const std::string statement =
        "SELECT id, created, role, file, tag, author, comment, emulated, valid_from, valid_until FROM models " +
        which;
    std::vector<ModelEntry> entries;
    for (const sql::Row& row : connection.query(statement.c_str(), parameters)) {
        const auto text = [&](std::size_t column) { return std::get<std::string>(row[column]); };
        entries.push_back({std::get<std::int64_t>(row[0]), text(1), text(2), text(3), text(4), text(5), text(6),
                           std::get<std::int64_t>(row[7]) != 0, text(8), sql::nullable<std::string>(row[9])});
    }
    return entries;
}

}  // namespace

std::int64_t Models::add(const ModelEntry& entry, std::string onnx) {
    if (entry.validUntil && *entry.validUntil <= entry.validFrom) {
        throw InputError(
            fmt::format("a model from {} until {} is never valid", entry.validFrom, *entry.validUntil));
    }
    return connection_.queryInteger(
        "INSERT INTO models (created, role, file, tag, author, comment, emulated, valid_from, valid_until, onnx) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        {utcNow(), entry.role, entry.file, entry.tag, entry.author, entry.comment, sql::integer(entry.emulated),
         entry.validFrom, sql::orNull(entry.validUntil), sql::Blob{std::move(onnx)}});
}

std::optional<ModelEntry> Models::inForce(std::string_view role, const Validity& validity) {
    const std::vector<ModelEntry> valid =
        select(connection_,
               "WHERE role = ?1 AND tag = ?2 AND emulated = ?3 AND valid_from <= ?4 "
               "AND (valid_until IS NULL OR ?4 < valid_until) ORDER BY id DESC LIMIT 1",
               {std::string(role), validity.tag, sql::integer(validity.emulated), validity.time});
    return valid.empty() ? std::nullopt : std::optional(valid.front());
}

std::vector<ModelEntry> Models::all() {
    return select(connection_, "ORDER BY id", {});
}

std::string Models::onnxOf(std::int64_t id) {
    std::vector<sql::Row> rows = connection_.query("SELECT onnx FROM models WHERE id = ?", {id});
    if (rows.empty()) {
        throw InputError(fmt::format("{}: has no model {}", connection_.path().string(), id));
    }
    return std::move(std::get<sql::Blob>(rows.front().front()).bytes);
}

void Models::addUses(std::uint32_t run, std::uint32_t crate, std::span<const ModelUse> uses) {
    for (const ModelUse& use : uses) {
        connection_.query("INSERT OR REPLACE INTO run_models VALUES (?, ?, ?, ?)",
                          {sql::integer(run), use.firstFill, use.model, sql::integer(crate)});
    }
}

}  // namespace beambench::db
