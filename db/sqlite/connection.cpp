#include "db/sqlite/connection.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::db::sql {
namespace {

bool isOnNetworkDisk(const std::filesystem::path& path) {
    // The magic numbers of network file systems: NFS, SMB in three versions, AFS in two, Lustre, GPFS, Ceph,
    // BeeGFS, and FUSE, which EOS and sshfs use.
    constexpr std::array<std::uint32_t, 11> kKinds{0x6969,     0x517B,     0xFF534D42, 0xFE534D42,
                                                   0x5346414F, 0x6B414653, 0x0BD00BD0, 0x47504653,
                                                   0x00C36400, 0x19830326, 0x65735546};
    struct statfs disk{};
    return statfs(path.c_str(), &disk) != 0 ||
           std::ranges::count(kKinds, static_cast<std::uint32_t>(disk.f_type)) != 0;
}

int bind(sqlite3_stmt* statement, int index, const Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        return sqlite3_bind_int64(statement, index, *integer);
    }
    if (const auto* real = std::get_if<double>(&value)) {
        return sqlite3_bind_double(statement, index, *real);
    }
    if (const auto* text = std::get_if<std::string>(&value)) {
        return sqlite3_bind_text64(statement, index, text->data(), text->size(), nullptr, SQLITE_UTF8);
    }
    if (const auto* blob = std::get_if<Blob>(&value)) {
        return sqlite3_bind_blob64(statement, index, blob->bytes.data(), blob->bytes.size(), nullptr);
    }
    return sqlite3_bind_null(statement, index);
}

Value column(sqlite3_stmt* statement, int index) {
    switch (sqlite3_column_type(statement, index)) {
        case SQLITE_NULL:
            return {};
        case SQLITE_INTEGER:
            return std::int64_t{sqlite3_column_int64(statement, index)};
        case SQLITE_FLOAT:
            return sqlite3_column_double(statement, index);
        case SQLITE_BLOB: {
            const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, index));
            return Blob{{bytes, bytes + sqlite3_column_bytes(statement, index)}};
        }
        default:
            const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, index));
            return std::string(text, static_cast<std::size_t>(sqlite3_column_bytes(statement, index)));
    }
}

}  // namespace

Connection::Connection(std::filesystem::path path, std::chrono::milliseconds patience)
    : path_(std::move(path)), patience_(patience), handle_(nullptr, sqlite3_close) {
    std::error_code reportedByOpen;
    std::filesystem::create_directories(path_.parent_path(), reportedByOpen);
    sqlite3* handle = nullptr;
    const int result =
        sqlite3_open_v2(path_.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
    handle_.reset(handle);
    check(result, "opening");
    check(sqlite3_busy_timeout(handle, static_cast<int>(patience.count())), "opening");
}

void Connection::preferWriteAheadLog() {
    if (!isOnNetworkDisk(path_)) {
        sqlite3_busy_timeout(handle_.get(), 0);
        sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
        sqlite3_busy_timeout(handle_.get(), static_cast<int>(patience_.count()));
    }
}

void Connection::check(int result, std::string_view operation) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
        return;
    }
    const std::string message = fmt::format("{}: {} ({})", path_.string(), sqlite3_errmsg(handle_.get()),
                                            operation.substr(0, operation.find_first_of("(\n")));
    if (result == SQLITE_NOTADB || result == SQLITE_CANTOPEN) {
        throw InputError(message + "; name another database with --db");
    }
    throw DeviceError(message);
}

void Connection::executeScript(const char* script) {
    check(sqlite3_exec(handle_.get(), script, nullptr, nullptr, nullptr), script);
}

std::vector<Row> Connection::query(const char* statement, std::initializer_list<Value> parameters) {
    std::vector<Row> rows;
    forEachRow(statement, parameters, [&](Row& row) { rows.push_back(std::move(row)); });
    return rows;
}

void Connection::forEachRow(const char* statement, std::initializer_list<Value> parameters,
                            const std::function<void(Row&)>& visit) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), statement, -1, &prepared, nullptr), statement);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
    int index = 0;
    for (const Value& value : parameters) {
        check(bind(prepared, ++index, value), statement);
    }
    Row row;
    int result = SQLITE_OK;
    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
        row.clear();
        for (int i = 0; i < sqlite3_column_count(prepared); ++i) {
            row.push_back(column(prepared, i));
        }
        visit(row);
    }
    check(result, statement);
}

std::int64_t Connection::queryInteger(const char* statement, std::initializer_list<Value> parameters) {
    return std::get<std::int64_t>(query(statement, parameters).at(0).at(0));
}

void Connection::copyTo(const std::filesystem::path& file) {
    const Connection target(std::filesystem::absolute(file), patience_);
    sqlite3_backup* backup = sqlite3_backup_init(target.handle_.get(), "main", handle_.get(), "main");
    if (backup == nullptr) {
        target.check(SQLITE_ERROR, "copying");
    }
    const int result = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    if (result != SQLITE_DONE) {
        throw DeviceError(fmt::format("{} cannot be copied to {}: {}", path_.string(), target.path_.string(),
                                      sqlite3_errstr(result)));
    }
}

void Connection::transact(const std::function<void()>& work) {
    if (sqlite3_get_autocommit(handle_.get()) == 0) {
        work();
        return;
    }
    executeScript("BEGIN IMMEDIATE");
    try {
        work();
        executeScript("COMMIT");
    } catch (...) {
        // SQLite may have rolled back already.
        sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
}

}  // namespace beambench::db::sql
