#include "db/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "db/io/csv_writer.hpp"

namespace beambench::db {
namespace {

/// "T err" and "tErr" are t_err.
std::string plainName(std::string_view name) {
    std::string plain = lowerCase(name);
    std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    return plain;
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, std::vector<std::string> columns,
                         const std::vector<std::string>& optional)
    : rows_(path), columns_(std::move(columns)) {
    constexpr std::size_t kPreviewedRows = 1000;
    const std::size_t required = columns_.size();
    std::vector<std::string> lacking = columns_;
    columns_.insert(columns_.end(), optional.begin(), optional.end());
    for (std::size_t tried = 0; !lacking.empty(); ++tried) {
        const std::optional<std::string_view> line = tried < kMaxTitleRows ? rows_.nextOrComment() : std::nullopt;
        if (!line) {
            requireWhole();
            text().stream().file().fail(fmt::format(
                "no line names each of the columns {} once, and without a unit{}",
                fmt::join(std::span(columns_).first(required), ", "),
                lacking.size() < required ? fmt::format("; see to {}", fmt::join(lacking, ", ")) : ""));
        }
        if (std::vector<std::string> own = tryAsHeader(std::string(*line), required);
            own.size() < lacking.size()) {
            lacking = std::move(own);
        }
    }
    hasDecimalCommas_ = showDecimalCommas(rows_.preview(kPreviewedRows), separator_);
}

void TableReader::requireWhole() const {
    if (!text().stream().fault().empty()) {
        text().fail(text().line(), text().stream().fault());
    }
}

std::vector<std::string> TableReader::tryAsHeader(std::string line, std::size_t required) {
    // NumPy writes its header as a comment.
    const bool commented = isComment(line);
    line.erase(0, commented ? line.find('#') + 1 : 0);
    std::vector<std::string> fewest = columns_;
    for (const char separator : {',', ';', '\t', '|', ' '}) {
        separator_ = separator;
        width_ = splitCells(line, separator, cells_);
        const std::span names = std::span(cells_).first(width_);
        header_.assign(names.begin(), names.end());
        std::ranges::transform(names, names.begin(), plainName);
        std::vector<std::string> lacking;
        places_.clear();
        for (const std::string& column : columns_) {
            const auto count = std::ranges::count(names, plainName(column));
            // An optional column with a unit must not pass for one that is left out.
            const bool withUnit = std::ranges::any_of(names, [own = plainName(column)](std::string_view name) {
                return name.substr(0, name.find_first_of("([/")) == own;
            });
            if (count > 1 || (count == 0 && (places_.size() < required || withUnit))) {
                lacking.push_back(column);
            }
            places_.push_back(count == 0 ? SIZE_MAX
                                         : static_cast<std::size_t>(std::ranges::find(names, plainName(column)) -
                                                                    names.begin()));
        }
        const bool mayBeProse = commented || separator == ' ';
        if (lacking.empty() && (!mayBeProse || areDataNext())) {
            return {};
        }
        fewest = !mayBeProse && lacking.size() < fewest.size() ? lacking : fewest;
    }
    return fewest;
}

bool TableReader::areDataNext() {
    const std::vector<std::string> next = rows_.preview(1);
    return !next.empty() && splitCells(next.front(), separator_, cells_) == width_ &&
           std::ranges::any_of(std::span(cells_).first(width_),
                               [](const std::string& cell) { return parseDecimal(cell).has_value(); });
}

bool TableReader::next(Row& row) {
    const std::optional<std::string_view> line = rows_.next();
    if (!line) {
        requireWhole();
        return false;
    }
    const std::size_t count = splitCells(*line, separator_, cells_);
    row.line = rows_.line();
    row.cells.resize(places_.size());
    for (std::size_t column = 0; column < places_.size(); ++column) {
        row.cells[column] = places_[column] < count ? std::string_view(cells_[places_[column]]) : "";
        hasDecimalCommas_ = hasDecimalCommas_ || showsDecimalComma(row.cells[column]);
    }
    if (!std::ranges::all_of(std::span(cells_).first(count).subspan(std::min(width_, count)),
                             &std::string::empty)) {
        rows_.fail(
            "the row has more cells than the header; with decimal commas, separate the cells by semicolons");
    }
    return true;
}

std::optional<double> TableReader::optionalNumber(const Row& row, std::size_t column) const {
    const std::string& cell = row.cells.at(column);
    if (!hasDecimalCommas_ && mayMarkThousands(cell)) {
        text().fail(row.line, describeAmbiguousComma(columns_.at(column), cell));
    }
    const double value = parseDecimal(cell).value_or(NAN);
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

double TableReader::number(const Row& row, std::size_t column) const {
    const std::optional<double> value = optionalNumber(row, column);
    if (!value) {
        text().fail(row.line,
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
