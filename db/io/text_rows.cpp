#include "db/io/text_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "db/io/text_units.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kFillers = " \t,;|\"";
constexpr std::string_view kFixedSpace = "\xC2\xA0";
constexpr std::string_view kMinus = "\xE2\x88\x92";

void trim(std::string& cell) {
    for (std::size_t at = 0; (at = cell.find(kFixedSpace, at)) != std::string::npos;) {
        cell.replace(at, kFixedSpace.size(), 1, ' ');
    }
    cell.erase(cell.find_last_not_of(kBlanks) + 1);
    cell.erase(0, cell.find_first_not_of(kBlanks));
}

/// The text's first row. A quoted cell may hold line breaks, unless its quote is never closed.
std::string_view firstRow(std::string_view text) {
    constexpr std::size_t kUsualRowBytes = 4096;
    if (const std::string_view line = text.substr(0, text.substr(0, kUsualRowBytes).find('\n'));
        line.size() < kUsualRowBytes && line.find('"') == std::string_view::npos) {
        return line.substr(0, line.find('\r'));
    }
    bool quoted = false;
    bool cellBegins = true;
    for (std::size_t i = 0; i < text.size() && !text.starts_with('#'); ++i) {
        if (!quoted && (text[i] == '\r' || text[i] == '\n')) {
            return text.substr(0, i);
        }
        quoted = text[i] == '"' ? !quoted && cellBegins : quoted;
        cellBegins = std::string_view(",;\t| \"").find(text[i]) != std::string_view::npos;
    }
    return quoted || text.starts_with('#') ? text.substr(0, text.find_first_of("\r\n")) : text;
}

/// The row's length with its line end.
std::size_t bytesOfRow(std::string_view row, std::string_view text) {
    return std::min(row.size() + (text.substr(row.size()).starts_with("\r\n") ? 2 : 1), text.size());
}

bool isEmpty(std::string_view row) {
    return row.find_first_not_of(kFillers) == std::string_view::npos;
}

std::string_view withoutSign(std::string_view cell) {
    const std::size_t plain = cell.starts_with('+') || cell.starts_with('-') ? 1 : 0;
    return cell.substr(cell.starts_with(kMinus) ? kMinus.size() : plain);
}

}  // namespace

std::optional<std::string_view> RowReader::nextOrComment() {
    for (std::string_view rest = text_.ahead(); !rest.empty(); rest = text_.ahead()) {
        const std::string_view row = firstRow(rest.substr(0, TextStream::kWindowBytes));
        placeOfRow_ = text_.place();
        line_ = text_.line();
        if (row.size() == TextStream::kWindowBytes) {
            fail("a row may have up to 1 MB");
        }
        hadLineEnd_ = row.size() < rest.size();
        text_.skip(bytesOfRow(row, rest));
        if (!isEmpty(row)) {
            return row;
        }
    }
    placeOfRow_ = text_.place();
    return std::nullopt;
}

std::optional<std::string_view> RowReader::next() {
    std::optional<std::string_view> row = nextOrComment();
    while (row && isComment(*row)) {
        row = nextOrComment();
    }
    return row;
}

std::vector<std::string> RowReader::preview(std::size_t most, bool withComments) {
    std::vector<std::string> rows;
    std::string_view rest = text_.ahead();
    const bool goesOn = rest.size() > TextStream::kWindowBytes;
    const std::size_t beyond = goesOn ? rest.size() - TextStream::kWindowBytes : 0;
    while (rest.size() > beyond && rows.size() < most) {
        const std::string_view row = firstRow(rest);
        rest.remove_prefix(bytesOfRow(row, rest));
        if (!isEmpty(row) && (withComments || !isComment(row)) && !(goesOn && rest.empty())) {
            rows.emplace_back(row);
        }
    }
    return rows;
}

double RowReader::requireNumber(std::optional<double> parsed, std::string_view cell,
                                std::optional<std::size_t> column, bool decimalCommas) const {
    const auto name = [&] { return column ? fmt::format("cell {}", *column + 1) : "a sample"; };
    if (!parsed) {
        fail(fmt::format("{} is '{:.40}', which is not a number", name(), cell));
    }
    if (!decimalCommas && mayMarkThousands(cell)) {
        fail(describeAmbiguousComma(name(), cell));
    }
    return *parsed;
}

// Whether the row is a comment. A spreadsheet's failed formula also starts with #, and its row must not vanish.
bool isComment(std::string_view row) {
    constexpr std::array kErrors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    row.remove_prefix(std::min(row.find_first_not_of(kFillers), row.size()));
    return row.starts_with('#') &&
           std::ranges::none_of(kErrors, [&](const char* e) { return row.starts_with(e); });
}

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(text, lower.begin(),
                           [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    return lower;
}

std::size_t splitCells(std::string_view row, char separator, std::vector<std::string>& cells) {
    const bool byBlanks = separator == ' ';
    const bool plain = !byBlanks && row.find('"') == std::string_view::npos;
    const auto separates = [&](char c) { return c == separator || (byBlanks && c == '\t'); };
    row = byBlanks ? row.substr(0, row.find_last_not_of(kBlanks) + 1) : row;
    std::size_t count = 0;
    for (std::size_t i = 0; i <= row.size(); ++i) {
        i = byBlanks ? std::min(row.find_first_not_of(kBlanks, i), row.size()) : i;
        cells.resize(std::max(cells.size(), count + 1));
        std::string& cell = cells[count++];
        cell = row.substr(i, plain ? row.find(separator, i) - i : 0);
        i += cell.size();
        for (bool quoted = false; i < row.size() && (quoted || !separates(row[i])); ++i) {
            if (quoted && row.substr(i).starts_with("\"\"")) {
                cell += row[i++];
            } else if (row[i] == '"') {
                quoted = !quoted;
            } else {
                cell += row[i];
            }
        }
        trim(cell);
    }
    return count;
}

std::optional<double> parseDecimal(std::string_view cell) {
    if (const std::optional<double> usual = wire::parseNumber<double>(cell)) {
        return usual;
    }
    std::string plain(cell.substr(cell.starts_with('+') && !cell.starts_with("+-") ? 1 : 0));
    for (std::size_t at = 0; (at = plain.find(kMinus, at)) != std::string::npos;) {
        plain.replace(at, kMinus.size(), 1, '-');
    }
    std::ranges::replace(plain, ',', '.');
    return wire::parseNumber<double>(plain);
}

bool mayMarkThousands(std::string_view cell) {
    const std::size_t comma = cell.find(',');
    if (comma == std::string_view::npos || cell.size() - comma != 4) {
        return false;
    }
    const std::string_view digits = withoutSign(cell);
    return digits.size() > 4 && digits.size() <= 7 && !digits.starts_with('0') &&
           digits.find_first_not_of("0123456789,") == std::string_view::npos;
}

bool showsDecimalComma(std::string_view cell) {
    if (cell.find(',') == std::string_view::npos) {
        return false;
    }
    const std::string_view number = parseNumberAndUnit(cell) ? withoutUnit(cell) : cell;
    return !mayMarkThousands(number) && parseDecimal(number).has_value();
}

bool showDecimalCommas(const std::vector<std::string>& rows, char separator) {
    std::vector<std::string> cells;
    return std::ranges::any_of(rows, [&](const std::string& row) {
        const std::size_t count = splitCells(row, separator, cells);
        return std::ranges::any_of(std::span(cells).first(count), showsDecimalComma);
    });
}

std::string describeAmbiguousComma(std::string_view column, std::string_view cell) {
    return fmt::format(
        "{} is '{}', whose comma may be decimal or mark thousands: write it with a point or without", column,
        cell);
}

}  // namespace beambench::db
