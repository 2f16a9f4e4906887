#pragma once

// The bank CD, which holds tables that describe themselves. A new kind of result is stored as such a table, and
// `inspect` and the exports find it without being changed. docs/formats.md has the layout.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace beambench::db {

inline constexpr std::size_t kMaxTablesInEvent = 64;  ///< the most that one crate may have in one event
inline constexpr std::size_t kMaxTablesInRun = 256;
inline constexpr std::size_t kMaxTableColumns = 64;
inline constexpr std::size_t kMaxTableBytes = std::size_t{1}
                                              << 30;   ///< the largest size of one table in one event
inline constexpr std::size_t kMaxTableTextBytes = 64;  ///< the longest name or unit

/// The bank's first bytes, which tell it from another experiment's bank of the same name.
inline constexpr std::string_view kTableBankMagic = "TBL1";

/// The values are stored in run files, and are in the order of ColumnValues' alternatives.
enum class ColumnType : std::uint8_t { UInt8, Int16, UInt16, Int32, UInt32, Int64, Float, Double };

/// One column's values in one event.
using ColumnValues =
    std::variant<std::span<const std::uint8_t>, std::span<const std::int16_t>, std::span<const std::uint16_t>,
                 std::span<const std::int32_t>, std::span<const std::uint32_t>, std::span<const std::int64_t>,
                 std::span<const float>, std::span<const double>>;

struct TableColumn {
    std::string name;
    ColumnType type = ColumnType::Double;
    std::string unit;  ///< empty for a number without one

    bool operator==(const TableColumn&) const = default;
};

/// A table's name and columns, which its producer declares once for a run.
class TableLayout {
public:
    /// Names are lower-case letters, digits and underscores, and start with a letter. `maxRows` is the most that
    /// one event will have; it sizes the buffers. Throws InputError for a name that is invalid or that the exports
    /// use, and beyond the limits above.
    TableLayout(std::string name, std::vector<TableColumn> columns, std::uint32_t maxRows);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::vector<TableColumn>& columns() const { return columns_; }
    /// The name and the columns, as the bank stores them.
    [[nodiscard]] std::span<const std::byte> heading() const { return heading_; }
    /// The table's size in the bank when it has `maxRows` rows.
    [[nodiscard]] std::size_t largestBytes() const;
    /// Throws std::invalid_argument unless the values have the declared types, one length, and at most `maxRows`.
    [[nodiscard]] std::uint32_t rowsOf(std::span<const ColumnValues> values) const;

private:
    std::string name_;
    std::vector<TableColumn> columns_;
    std::uint32_t maxRows_;
    std::vector<std::byte> heading_;
};

/// A table's rows in one event. It owns nothing, so making one allocates nothing.
struct TableRows {
    const TableLayout* layout = nullptr;
    std::span<const ColumnValues> columns;  ///< in the layout's order
};

/// Throws std::invalid_argument if an event has too many tables, or two of one name.
void requireStorable(std::span<const TableRows> tables);

/// One event's part of a table, as read from a file. It points into the event's bytes.
struct StoredTable {
    using Number = std::variant<std::int64_t, double, float>;

    std::string name;
    std::vector<TableColumn> columns;
    std::uint32_t rows = 0;
    std::vector<std::span<const std::byte>> values;  ///< each column's values, which may not be aligned

    [[nodiscard]] Number at(std::size_t row, std::size_t column) const;
};

/// Finds the table of one name in bank after bank. It allocates nothing while the table stays the bank's first and
/// keeps its columns.
class TableFollower {
public:
    explicit TableFollower(std::string name) : name_(std::move(name)) {}

    /// The table is valid until the next call, and is null if the bank has none. Throws as parseTableBank() does.
    [[nodiscard]] const StoredTable* find(std::span<const std::byte> bank);

private:
    std::string name_;
    StoredTable table_;
    std::string start_;  ///< the bank's bytes before the table's number of rows; empty unless it was the first
};

[[nodiscard]] bool isTableBank(std::span<const std::byte> bank);

/// Throws InputError with the cause; the caller adds the file and the place.
[[nodiscard]] std::vector<StoredTable> parseTableBank(std::span<const std::byte> bank);

}  // namespace beambench::db
