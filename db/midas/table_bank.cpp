#include "db/midas/table_bank.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"

namespace beambench::db {
namespace {

constexpr std::array<std::size_t, std::variant_size_v<ColumnValues>> kColumnBytes{1, 2, 2, 4, 4, 8, 4, 8};

/// The exports' own tables, and the other groups of an HDF5 export.
constexpr std::array<std::string_view, 17> kReservedTableNames{
    "channels", "fills", "histogram", "histogram_bins", "islands", "missing",  "pedestals", "pileup", "positrons",
    "pulses",   "qsum",  "raw",       "readings",       "samples", "settings", "stamps",    "traces"};

std::size_t bytesOfValue(ColumnType type) {
    return kColumnBytes.at(static_cast<std::size_t>(type));
}

/// Such a name needs no quoting as a CSV heading, in an HDF5 path or in an expression.
void requirePlainName(std::string_view name) {
    const auto isLetter = [](char c) { return c >= 'a' && c <= 'z'; };
    const auto isAllowed = [&](char c) { return isLetter(c) || (c >= '0' && c <= '9') || c == '_'; };
    if (name.empty() || name.size() > kMaxTableTextBytes || !isLetter(name.front()) ||
        !std::ranges::all_of(name, isAllowed)) {
        std::string shown(name.substr(0, kMaxTableTextBytes));
        std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
        throw InputError(
            fmt::format("'{}' cannot name a table or a column: a name has up to {} lower-case "
                        "letters, digits and underscores, and starts with a letter",
                        shown, kMaxTableTextBytes));
    }
}

void requireValidLayout(std::string_view name, std::span<const TableColumn> columns) {
    requirePlainName(name);
    const auto require = [&](bool condition, std::string_view cause) {
        if (!condition) {
            throw InputError(fmt::format("the table {} {}", name, cause));
        }
    };
    require(std::ranges::count(kReservedTableNames, name) == 0, "has a name that the exports already use");
    require(!columns.empty() && columns.size() <= kMaxTableColumns,
            fmt::format("has {} columns, and must have 1 to {}", columns.size(), kMaxTableColumns));
    const auto isControl = [](char c) { return static_cast<unsigned char>(c) < ' '; };
    for (const TableColumn& column : columns) {
        requirePlainName(column.name);
        require(column.name != "fill" && column.name != "crate",
                "has a column named fill or crate, which the exports add themselves");
        require(std::ranges::count(columns, column.name, &TableColumn::name) == 1, "has two columns of one name");
        require(static_cast<std::size_t>(column.type) < kColumnBytes.size(), "has a column of an unknown type");
        require(column.unit.size() <= kMaxTableTextBytes && std::ranges::none_of(column.unit, isControl),
                "has a unit that is too long or holds a control character");
    }
}

/// Takes a table bank's fields from its front.
class TableFields {
public:
    explicit TableFields(std::span<const std::byte> bytes) : rest_(bytes) {}

    [[nodiscard]] bool empty() const { return rest_.empty(); }

    std::span<const std::byte> take(std::size_t bytes) {
        if (bytes > rest_.size()) {
            throw InputError("it is shorter than its own counts say");
        }
        return std::exchange(rest_, rest_.subspan(bytes)).first(bytes);
    }

    template <class T>
    T number() {
        return load<T>(take(sizeof(T)).data());
    }

    std::string text() { return std::string(textOf(take(number<std::uint8_t>()))); }

private:
    std::span<const std::byte> rest_;
};

void parseRows(TableFields& in, StoredTable& table) {
    table.rows = in.number<std::uint32_t>();
    table.values.clear();
    for (const TableColumn& column : table.columns) {
        table.values.push_back(in.take(bytesOfValue(column.type) * table.rows));
    }
}

StoredTable parseTable(TableFields& in) {
    StoredTable table{in.text()};
    table.columns.resize(in.number<std::uint8_t>());
    for (TableColumn& column : table.columns) {
        column = {in.text(), in.number<ColumnType>(), in.text()};
    }
    requireValidLayout(table.name, table.columns);
    parseRows(in, table);
    return table;
}

}  // namespace

TableLayout::TableLayout(std::string name, std::vector<TableColumn> columns, std::uint32_t maxRows)
    : name_(std::move(name)), columns_(std::move(columns)), maxRows_(maxRows) {
    requireValidLayout(name_, columns_);
    const auto putText = [this](std::string_view text) {
        heading_.push_back(static_cast<std::byte>(text.size()));
        std::ranges::copy(std::as_bytes(std::span(text)), std::back_inserter(heading_));
    };
    putText(name_);
    heading_.push_back(static_cast<std::byte>(columns_.size()));
    for (const TableColumn& column : columns_) {
        putText(column.name);
        heading_.push_back(static_cast<std::byte>(column.type));
        putText(column.unit);
    }
    if (largestBytes() > kMaxTableBytes) {
        throw InputError(fmt::format("the table {} would have {} bytes with {} rows, and the limit is {}", name_,
                                     largestBytes(), maxRows_, kMaxTableBytes));
    }
}

std::size_t TableLayout::largestBytes() const {
    std::size_t bytes = heading_.size() + sizeof(std::uint32_t);
    for (const TableColumn& column : columns_) {
        bytes += bytesOfValue(column.type) * maxRows_;
    }
    return bytes;
}

std::uint32_t TableLayout::rowsOf(std::span<const ColumnValues> values) const {
    const auto require = [&](bool condition, std::string_view cause) {
        if (!condition) {
            throw std::invalid_argument(fmt::format("the table {} was given {}", name_, cause));
        }
    };
    const auto lengthOf = [](const ColumnValues& column) {
        return std::visit([](auto span) { return span.size(); }, column);
    };
    require(values.size() == columns_.size(), "another number of columns than it declares");
    const std::size_t rows = lengthOf(values.front());
    require(rows <= maxRows_, "more rows than it declares for one event");
    for (std::size_t c = 0; c < values.size(); ++c) {
        require(values[c].index() == static_cast<std::size_t>(columns_[c].type),
                "a column of another type than it declares");
        require(lengthOf(values[c]) == rows, "columns of different lengths");
    }
    return static_cast<std::uint32_t>(rows);
}

void requireStorable(std::span<const TableRows> tables) {
    if (tables.size() > kMaxTablesInEvent) {
        throw std::invalid_argument(fmt::format("an event may have at most {} tables", kMaxTablesInEvent));
    }
    for (const TableRows& table : tables) {
        const auto isNamesake = [&](const TableRows& other) {
            return other.layout->name() == table.layout->name();
        };
        if (std::ranges::count_if(tables, isNamesake) > 1) {
            throw std::invalid_argument(fmt::format("an event has two tables named {}", table.layout->name()));
        }
    }
}

StoredTable::Number StoredTable::at(std::size_t row, std::size_t column) const {
    const ColumnType type = columns.at(column).type;
    const std::byte* value = &values.at(column)[row * bytesOfValue(type)];
    switch (type) {
        case ColumnType::UInt8:
            return std::int64_t{load<std::uint8_t>(value)};
        case ColumnType::Int16:
            return std::int64_t{load<std::int16_t>(value)};
        case ColumnType::UInt16:
            return std::int64_t{load<std::uint16_t>(value)};
        case ColumnType::Int32:
            return std::int64_t{load<std::int32_t>(value)};
        case ColumnType::UInt32:
            return std::int64_t{load<std::uint32_t>(value)};
        case ColumnType::Int64:
            return load<std::int64_t>(value);
        case ColumnType::Float:
            return load<float>(value);
        case ColumnType::Double:
            break;
    }
    return load<double>(value);
}

const StoredTable* TableFollower::find(std::span<const std::byte> bank) {
    if (!start_.empty() && textOf(bank).starts_with(start_)) {
        TableFields in(bank.subspan(start_.size()));
        parseRows(in, table_);
        return &table_;
    }
    start_.clear();
    const std::vector<StoredTable> all = parseTableBank(bank);
    const auto found = std::ranges::find(all, name_, &StoredTable::name);
    if (found == all.end()) {
        return nullptr;
    }
    table_ = *found;
    if (found == all.begin()) {
        start_ = textOf({bank.data(), table_.values.front().data() - sizeof table_.rows});
    }
    return &table_;
}

bool isTableBank(std::span<const std::byte> bank) {
    return textOf(bank).starts_with(kTableBankMagic);
}

std::vector<StoredTable> parseTableBank(std::span<const std::byte> bank) {
    if (!isTableBank(bank)) {
        throw InputError(fmt::format("it does not start with {}", kTableBankMagic));
    }
    std::vector<StoredTable> tables;
    for (TableFields in(bank.subspan(kTableBankMagic.size())); !in.empty();) {
        if (tables.size() == kMaxTablesInEvent) {
            throw InputError(fmt::format("it has more than the limit of {} tables", kMaxTablesInEvent));
        }
        StoredTable table = parseTable(in);
        if (std::ranges::count(tables, table.name, &StoredTable::name) != 0) {
            throw InputError(fmt::format("it has two tables named {}", table.name));
        }
        tables.push_back(std::move(table));
    }
    return tables;
}

}  // namespace beambench::db
