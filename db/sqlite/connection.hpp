#pragma once

// SQLite's handles, with every result checked. Values only ever reach SQL as bound parameters.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;

namespace beambench::db::sql {

struct Blob {
    std::string bytes;

    bool operator==(const Blob&) const = default;
};

using Value = std::variant<std::monostate, std::int64_t, double, std::string, Blob>;
using Row = std::vector<Value>;

template <class Integer>
Value integer(Integer value) {
    return static_cast<std::int64_t>(value);
}

template <class T>
Value orNull(const std::optional<T>& value) {
    return value ? Value(*value) : Value();
}

template <class T>
std::optional<T> nullable(const Value& value) {
    return std::holds_alternative<T>(value) ? std::optional(std::get<T>(value)) : std::nullopt;
}

/// A file that is no database, or cannot be opened, throws InputError; other failures throw DeviceError.
class Connection {
public:
    /// `patience` is how long it waits for another program that is writing.
    Connection(std::filesystem::path path, std::chrono::milliseconds patience);

    /// Changes to write-ahead logging, in which readers and the writer never wait for each other. It leaves a file
    /// on a network disk as it is, since that mode needs memory that all its users share. If the file is busy, a
    /// later call makes the change.
    void preferWriteAheadLog();

    /// Runs any number of statements, which cannot have parameters.
    void executeScript(const char* script);
    std::vector<Row> query(const char* statement, std::initializer_list<Value> parameters = {});
    /// Visits a query's rows one at a time, so the result may have any size.
    void forEachRow(const char* statement, std::initializer_list<Value> parameters,
                    const std::function<void(Row&)>& visit);
    /// Returns the first column of the query's first row.
    std::int64_t queryInteger(const char* statement, std::initializer_list<Value> parameters = {});

    /// Runs `work` as one transaction, which holds the write lock from the start and is undone if `work` throws.
    /// Inside another transaction, it becomes part of that one.
    void transact(const std::function<void()>& work);

    /// Replaces all that the file holds with this database, as it is at one moment. Other programs may go on using
    /// both.
    void copyTo(const std::filesystem::path& file);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    void check(int result, std::string_view operation) const;

    std::filesystem::path path_;
    std::chrono::milliseconds patience_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace beambench::db::sql
