#include "db/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <optional>
#include <utility>

#include "db/io/csv_writer.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

void trim(std::string& cell) {
    cell.erase(cell.find_last_not_of(" \t") + 1);
    cell.erase(0, cell.find_first_not_of(" \t"));
}

/// Into the first strings of `cells`, whose memory is used again. Returns their number.
std::size_t split(std::string_view line, char separator, std::vector<std::string>& cells) {
    const bool hasQuotes = line.find('"') != std::string_view::npos;
    std::size_t count = 0;
    for (std::size_t i = 0; i <= line.size(); ++i) {
        cells.resize(std::max(cells.size(), count + 1));
        std::string& cell = cells[count++];
        cell = line.substr(i, hasQuotes ? 0 : line.find(separator, i) - i);
        i += cell.size();
        for (bool quoted = false; i < line.size() && (quoted || line[i] != separator); ++i) {
            if (quoted && line.substr(i).starts_with("\"\"")) {
                cell += line[i++];
            } else if (line[i] == '"') {
                quoted = !quoted;
            } else {
                cell += line[i];
            }
        }
        trim(cell);
    }
    return count;
}

std::string lowerCase(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    return text;
}

/// A spreadsheet's failed formula also starts with #, and its row must not vanish.
bool isComment(std::string_view line) {
    constexpr std::array kErrors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    return line.starts_with('#') &&
           std::ranges::none_of(kErrors, [&](const char* e) { return line.starts_with(e); });
}

/// A quoted cell may hold line breaks. A quote that is never closed does not.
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
        cellBegins = std::string_view(",;\t\"").find(text[i]) != std::string_view::npos;
    }
    return quoted || text.starts_with('#') ? text.substr(0, text.find_first_of("\r\n")) : text;
}

bool showsDecimalComma(std::string_view cell) {
    const std::size_t comma = cell.find(',');
    return comma != std::string::npos && cell.size() - comma != 4 &&
           cell.find_first_not_of("+-0123456789,eE") == std::string::npos && comma == cell.rfind(',');
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, std::vector<std::string> columns,
                         const std::vector<std::string>& optional)
    : text_(path), columns_(std::move(columns)) {
    // Only so much may come before the header.
    constexpr std::size_t kMaxTitleLines = 10000;
    const std::size_t required = columns_.size();
    std::vector<std::string> lacking = columns_;
    columns_.insert(columns_.end(), optional.begin(), optional.end());
    for (std::size_t tried = 0; !lacking.empty(); ++tried) {
        const std::optional<std::string_view> line = tried < kMaxTitleLines ? nextLine() : std::nullopt;
        if (!line) {
            text_.stream().file().fail(fmt::format(
                "no line names each of the columns {} once{}",
                fmt::join(std::span(columns_).first(required), ", "),
                lacking.size() < required ? fmt::format("; see to {}", fmt::join(lacking, ", ")) : ""));
        }
        if (std::vector<std::string> own = tryAsHeader(std::string(*line), required);
            own.size() < lacking.size()) {
            lacking = std::move(own);
        }
    }
}

std::optional<std::string_view> TableReader::nextLine() {
    for (std::string_view rest = text_.ahead(); !rest.empty(); rest = text_.ahead()) {
        const std::string_view line = firstRow(rest.substr(0, TextStream::kWindowBytes));
        line_ = text_.line();
        if (line.size() == TextStream::kWindowBytes) {
            text_.fail(line_, "a row may have up to 1 MB");
        }
        text_.skip(line.size() + (rest.substr(line.size()).starts_with("\r\n") ? 2 : 1));
        const std::size_t first = line.find_first_not_of(" \t,;\"");
        if (first != std::string_view::npos && !isComment(line.substr(first))) {
            return line;
        }
    }
    if (!text_.stream().fault().empty()) {
        text_.fail(text_.line(), text_.stream().fault());
    }
    return std::nullopt;
}

std::vector<std::string> TableReader::tryAsHeader(std::string line, std::size_t required) {
    line = lowerCase(std::move(line));
    std::vector<std::string> fewest = columns_;
    for (const char separator : {',', ';', '\t'}) {
        separator_ = separator;
        width_ = split(line, separator, cells_);
        const std::span names = std::span(cells_).first(width_);
        std::vector<std::string> lacking;
        places_.clear();
        for (const std::string& column : columns_) {
            const auto count = std::ranges::count(names, lowerCase(column));
            if (count > 1 || (count == 0 && places_.size() < required)) {
                lacking.push_back(column);
            }
            places_.push_back(count == 0 ? SIZE_MAX
                                         : static_cast<std::size_t>(std::ranges::find(names, lowerCase(column)) -
                                                                    names.begin()));
        }
        if (lacking.empty()) {
            return {};
        }
        fewest = lacking.size() < fewest.size() ? lacking : fewest;
    }
    return fewest;
}

bool TableReader::next(Row& row) {
    const std::optional<std::string_view> line = nextLine();
    if (!line) {
        return false;
    }
    const std::size_t count = split(*line, separator_, cells_);
    row.line = line_;
    row.isWiderThanHeader =
        !std::ranges::all_of(std::span(cells_).first(count).subspan(std::min(width_, count)), &std::string::empty);
    row.cells.resize(places_.size());
    for (std::size_t column = 0; column < places_.size(); ++column) {
        row.cells[column] = places_[column] < count ? std::string_view(cells_[places_[column]]) : "";
        hasDecimalCommas_ = hasDecimalCommas_ || showsDecimalComma(row.cells[column]);
    }
    return true;
}

std::optional<double> TableReader::optionalNumber(const Row& row, std::size_t column) const {
    const std::string& cell = row.cells.at(column);
    std::string_view digits = std::string_view(cell).substr(cell.starts_with('+') ? 1 : 0);
    std::string pointed;
    // Where commas do not separate cells they may be decimal, but 1,234 could also be a thousand and more.
    if (const std::size_t comma = digits.find(','); comma != std::string::npos) {
        if (digits.size() - comma == 4 && comma <= 3 && !digits.starts_with('0') && !hasDecimalCommas_) {
            text_.fail(row.line, fmt::format("{} is '{}', whose comma may be decimal or mark thousands: write it "
                                             "with a point or without",
                                             columns_.at(column), cell));
        }
        digits = pointed.assign(digits).replace(comma, 1, 1, '.');
    }
    const double value = wire::parseNumber<double>(digits).value_or(NAN);
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

double TableReader::number(const Row& row, std::size_t column) const {
    const std::optional<double> value = optionalNumber(row, column);
    if (!value) {
        text_.fail(row.line,
                   fmt::format("{} is '{}', which is not a number", columns_.at(column), row.cells[column]));
    }
    return *value;
}

Table::Table(const std::filesystem::path& path, std::vector<std::string> columns,
             const std::vector<std::string>& optional)
    : reader_(path, std::move(columns), optional) {
    const InputStream& stream = reader_.text().stream();
    for (TableReader::Row row; std::max(stream.file().size(), stream.position()) <= kMaxBytes;) {
        if (!reader_.next(row)) {
            return;
        }
        rows_.push_back(row);
    }
    stream.file().fail(fmt::format("is larger than the limit of {} MB", kMaxBytes >> 20));
}

std::string Table::text(std::size_t row, std::size_t column) const {
    const std::string& cell = rows_.at(row).cells.at(column);
    return cell.substr(cell.starts_with('\'') && cell.find_first_of(CsvWriter::kEscapedStarts, 1) == 1 ? 1 : 0);
}

double Table::number(std::size_t row, std::size_t column) const {
    return reader_.number(rows_.at(row), column);
}

int Table::integer(std::size_t row, std::size_t column, int least, int most) const {
    const double value = number(row, column);
    if (value != std::floor(value) || value < least || value > most) {
        fail(row, fmt::format("{} is '{}', and must be a whole number from {} to {}", reader_.name(column),
                              rows_[row].cells[column], least, most));
    }
    return static_cast<int>(value);
}

void Table::fail(std::size_t row, std::string_view cause) const {
    reader_.text().fail(rows_.at(row).line, cause);
}

}  // namespace beambench::db
