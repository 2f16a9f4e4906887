#include "db/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "beambench/errors.hpp"
#include "db/io/file.hpp"

namespace beambench::db {
namespace {

std::vector<std::string> split(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (const char c : line) {
        if (c == '"') {
            quoted = !quoted;
        } else if (c == separator && !quoted) {
            cells.emplace_back();
        } else {
            cells.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
        }
    }
    for (std::string& cell : cells) {
        cell.erase(cell.find_last_not_of(" \t") + 1);
        cell.erase(0, cell.find_first_not_of(" \t"));
    }
    return cells;
}

/// A spreadsheet's failed formula also starts with #, and its row must not vanish.
bool isComment(std::string_view line) {
    constexpr std::array kErrors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    return line.starts_with('#') &&
           std::ranges::none_of(kErrors, [&](const char* e) { return line.starts_with(e); });
}

struct Layout {
    char separator;
    std::vector<std::size_t> places;
};

std::optional<Layout> asHeader(std::string_view line, const std::vector<std::string>& columns) {
    for (const char separator : {',', ';', '\t'}) {
        const std::vector<std::string> names = split(line, separator);
        Layout layout{separator, {}};
        for (const std::string& column : columns) {
            if (std::ranges::count(names, column) == 1) {
                layout.places.push_back(
                    static_cast<std::size_t>(std::ranges::find(names, column) - names.begin()));
            }
        }
        if (layout.places.size() == columns.size()) {
            return layout;
        }
    }
    return std::nullopt;
}

}  // namespace

Table::Table(const std::filesystem::path& path, std::vector<std::string> columns)
    : file_(path.string()), columns_(std::move(columns)) {
    const std::string text = readText(path, kMaxBytes);
    std::string_view rest = text;
    rest.remove_prefix(rest.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    if (rest.find('\0') != std::string_view::npos) {
        throw InputError(file_ + ": is not plain text: save it as CSV in UTF-8");
    }
    std::optional<Layout> layout;
    for (std::size_t number = 1; !rest.empty(); ++number) {
        const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        rest.remove_prefix(line.size());
        rest.remove_prefix(std::min<std::size_t>(rest.starts_with("\r\n") ? 2 : 1, rest.size()));
        const std::size_t first = line.find_first_not_of(" \t,;\"");
        if (first == std::string_view::npos || isComment(line.substr(first))) {
            continue;
        }
        if (!layout) {
            layout = asHeader(line, columns_);
            continue;
        }
        const std::vector<std::string> cells = split(line, layout->separator);
        Row& row = rows_.emplace_back(Row{number, {}});
        for (const std::size_t place : layout->places) {
            const std::string& cell = row.cells.emplace_back(place < cells.size() ? cells[place] : "");
            const std::size_t comma = cell.find(',');
            hasDecimalCommas_ = hasDecimalCommas_ || (comma != std::string::npos && cell.size() - comma != 4 &&
                                                      comma == cell.rfind(','));
        }
    }
    if (!layout) {
        throw InputError(
            fmt::format("{}: no line names each of the columns {} once", file_, fmt::join(columns_, ", ")));
    }
}

double Table::number(std::size_t row, std::size_t column) const {
    const std::string& cell = rows_.at(row).cells.at(column);
    std::string digits = cell.substr(cell.starts_with('+') ? 1 : 0);
    // Where commas do not separate cells they may be decimal, but 1,234 could also be a thousand and more.
    if (const std::size_t comma = digits.find(','); comma != std::string::npos) {
        if (digits.size() - comma == 4 && comma <= 3 && !digits.starts_with('0') && !hasDecimalCommas_) {
            fail(row,
                 fmt::format(
                     "{} is '{}', whose comma may be decimal or mark thousands: write it with a point or without",
                     columns_.at(column), cell));
        }
        digits[comma] = '.';
    }
    const char* end = digits.data() + digits.size();
    double value = 0;
    const auto parsed = std::from_chars(digits.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value)) {
        fail(row, fmt::format("{} is '{}', which is not a number", columns_.at(column), cell));
    }
    return value;
}

int Table::integer(std::size_t row, std::size_t column, int least, int most) const {
    const double value = number(row, column);
    if (value != std::floor(value) || value < least || value > most) {
        fail(row, fmt::format("{} is '{}', and must be a whole number from {} to {}", columns_.at(column),
                              rows_[row].cells[column], least, most));
    }
    return static_cast<int>(value);
}

void Table::fail(std::size_t row, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_, rows_.at(row).line, cause));
}

}  // namespace beambench::db
