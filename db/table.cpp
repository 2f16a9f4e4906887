#include "db/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <optional>
#include <utility>

#include "beambench/errors.hpp"
#include "db/io/csv_writer.hpp"
#include "db/io/file.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

std::vector<std::string> split(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (quoted && line.substr(i).starts_with("\"\"")) {
            cells.back() += line[i++];
        } else if (line[i] == '"') {
            quoted = !quoted;
        } else if (line[i] == separator && !quoted) {
            cells.emplace_back();
        } else {
            cells.back() += line[i];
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

std::optional<Layout> asHeader(std::string line, const std::vector<std::string>& columns, std::size_t required) {
    std::ranges::transform(line, line.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    for (const char separator : {',', ';', '\t'}) {
        const std::vector<std::string> names = split(line, separator);
        Layout layout{separator, {}};
        for (const std::string& column : columns) {
            if (const auto count = std::ranges::count(names, column); count == 1) {
                layout.places.push_back(
                    static_cast<std::size_t>(std::ranges::find(names, column) - names.begin()));
            } else if (count == 0 && layout.places.size() >= required) {
                layout.places.push_back(SIZE_MAX);
            } else {
                break;
            }
        }
        if (layout.places.size() == columns.size()) {
            return layout;
        }
    }
    return std::nullopt;
}

/// A quoted cell may hold line breaks. A quote that is never closed does not.
std::string_view firstRow(std::string_view text) {
    bool quoted = false;
    bool cellBegins = true;
    for (std::size_t i = 0; i < text.size() && !text.starts_with('#'); ++i) {
        if (!quoted && (text[i] == '\r' || text[i] == '\n')) {
            return text.substr(0, i);
        }
        quoted = text[i] == '"' ? !quoted && cellBegins : quoted;
        cellBegins = std::string_view(",;\t\"").find(text[i]) != std::string_view::npos;
    }
    return quoted || text.starts_with('#') ? text.substr(0, text.find_first_of("\r\n")) : text;
}

}  // namespace

Table::Table(const std::filesystem::path& path, std::vector<std::string> columns,
             const std::vector<std::string>& optional)
    : file_(path.string()), columns_(std::move(columns)) {
    const std::size_t required = columns_.size();
    columns_.insert(columns_.end(), optional.begin(), optional.end());
    const std::string text = readText(path, kMaxBytes);
    std::string_view rest = text;
    rest.remove_prefix(rest.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    if (rest.find('\0') != std::string_view::npos) {
        throw InputError(file_ + ": is not plain text: save it as CSV in UTF-8");
    }
    std::optional<Layout> layout;
    for (std::size_t number = 1; !rest.empty(); ++number) {
        const std::string_view line = firstRow(rest);
        const std::size_t firstLine = number;
        number += static_cast<std::size_t>(std::ranges::count(line, '\n'));
        rest.remove_prefix(line.size());
        rest.remove_prefix(std::min<std::size_t>(rest.starts_with("\r\n") ? 2 : 1, rest.size()));
        const std::size_t first = line.find_first_not_of(" \t,;\"");
        if (first == std::string_view::npos || isComment(line.substr(first))) {
            continue;
        }
        if (!layout) {
            layout = asHeader(std::string(line), columns_, required);
            continue;
        }
        const std::vector<std::string> cells = split(line, layout->separator);
        Row& row = rows_.emplace_back(Row{firstLine, {}});
        for (const std::size_t place : layout->places) {
            const std::string& cell = row.cells.emplace_back(place < cells.size() ? cells[place] : "");
            const std::size_t comma = cell.find(',');
            hasDecimalCommas_ =
                hasDecimalCommas_ ||
                (comma != std::string::npos && cell.size() - comma != 4 &&
                 cell.find_first_not_of("+-0123456789,eE") == std::string::npos && comma == cell.rfind(','));
        }
    }
    if (!layout) {
        throw InputError(fmt::format("{}: no line names each of the columns {} once", file_,
                                     fmt::join(std::span(columns_).first(required), ", ")));
    }
}

std::string Table::text(std::size_t row, std::size_t column) const {
    const std::string& cell = rows_.at(row).cells.at(column);
    return cell.substr(cell.starts_with('\'') && cell.find_first_of(CsvWriter::kEscapedStarts, 1) == 1 ? 1 : 0);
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
    const double value = wire::parseNumber<double>(digits).value_or(NAN);
    if (!std::isfinite(value)) {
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
