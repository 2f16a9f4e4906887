#include "db/table.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "db/io/csv_writer.hpp"

namespace beambench::db {
namespace {

/// Drops case and separators, so that "T err", "tErr" and "t_err" are one name.
std::string plainName(std::string_view name) {
    std::string plain = lowerCase(name);
    std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    return plain;
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, std::vector<std::string> columns,
                         const std::vector<std::string>& optional, const Units& units)
    : rows_(path), columns_(std::move(columns)) {
    constexpr std::size_t kPreviewedRows = 1000;
    const std::size_t required = columns_.size();
    std::vector<std::string> lacking = columns_;
    columns_.insert(columns_.end(), optional.begin(), optional.end());
    for (const std::string& column : columns_) {
        const std::size_t bar = std::min(column.rfind('_'), column.size());
        const std::optional<WrittenUnit> inName = parseUnit(column.substr(bar));
        units_.push_back(units.contains(column) ? parseUnit(units.at(column)) : inName);
        stems_.push_back(plainName(inName ? column.substr(0, bar) : column));
    }
    for (std::size_t tried = 0, bytes = 0; !lacking.empty(); ++tried) {
        const bool mayGoOn = tried < kMaxTitleRows && bytes < TextStream::kWindowBytes;
        const std::optional<std::string_view> line = mayGoOn ? rows_.nextOrComment() : std::nullopt;
        bytes += line.value_or("").size();
        if (!line) {
            requireWhole();
            text().stream().file().fail(fmt::format(
                "no line names each of the columns {} once, and in a unit that is known for it{}",
                fmt::join(std::span(columns_).first(required), ", "),
                lacking.size() < required ? fmt::format("; see to {}", fmt::join(lacking, ", ")) : ""));
        }
        if (std::vector<std::string> own = tryAsHeader(std::string(*line), required);
            own.size() < lacking.size()) {
            lacking = std::move(own);
        }
    }
    for (std::size_t place = 0; place < width_; ++place) {
        isWanted_.push_back(std::ranges::count(places_, place) > 0 ? 1 : 0);
    }
    takeRowOfUnits();
    hasDecimalCommas_ = showDecimalCommas(rows_.preview(kPreviewedRows), separator_);
}

std::optional<double> TableReader::factorFrom(const std::optional<WrittenUnit>& unit, std::size_t column) const {
    const std::optional<WrittenUnit>& wanted = units_[column];
    return unit && wanted && unit->base == wanted->base ? std::optional(unit->factor / wanted->factor)
                                                        : std::nullopt;
}

std::optional<double> TableReader::factorUnder(std::string_view heading, std::size_t column) const {
    const std::string& stem = stems_[column];
    const std::size_t bar = std::min(heading.find_last_of("_ "), heading.size());
    const NameAndUnit parts = splitUnit(heading);
    if (plainName(parts.name) == stem) {
        return factorFrom(parseUnit(parts.unit), column);
    }
    return plainName(heading.substr(0, bar)) == stem ? factorFrom(parseUnit(heading.substr(bar)), column)
                                                     : std::nullopt;
}

void TableReader::takeRowOfUnits() {
    const std::vector<std::string> next = rows_.preview(1);
    const std::size_t count = next.empty() ? 0 : splitCells(next.front(), separator_, cells_);
    std::vector<double> factors = factors_;
    bool saysAnything = false;
    for (std::size_t column = 0; column < places_.size(); ++column) {
        const std::string cell = places_[column] < count ? cells_[places_[column]] : "";
        const std::optional<double> factor = factorFrom(parseUnit(cell), column);
        if (parseNumberAndUnit(cell) || (!factor && !cell.empty() && cell != "-")) {
            return;
        }
        factors[column] = factor.value_or(factors[column]);
        saysAnything = saysAnything || !cell.empty();
    }
    if (saysAnything) {
        factors_ = std::move(factors);
        std::ignore = rows_.next();
    }
}

void TableReader::requireWhole() const {
    if (!text().stream().fault().empty()) {
        text().fail(text().line(), text().stream().fault());
    }
}

bool TableReader::findColumn(std::size_t column, const std::vector<std::string>& plainNames, bool isRequired) {
    const std::string own = plainName(columns_[column]);
    if (const auto exact = std::ranges::find(plainNames, own); exact != plainNames.end()) {
        places_[column] = static_cast<std::size_t>(exact - plainNames.begin());
        return std::ranges::count(plainNames, own) == 1;
    }
    std::size_t count = 0;
    bool hasStrangeUnit = false;
    for (std::size_t place = 0; place < plainNames.size(); ++place) {
        if (!plainNames[place].starts_with(stems_[column])) {
            continue;
        }
        if (const std::optional<double> factor = factorUnder(cells_[place], column)) {
            places_[column] = place;
            factors_[column] = *factor;
            ++count;
        }
        // An optional column with an unknown unit must be refused, and not treated as absent.
        const NameAndUnit parts = splitUnit(cells_[place]);
        hasStrangeUnit = hasStrangeUnit || (!parts.unit.empty() && plainName(parts.name) == stems_[column]);
    }
    return count == 1 || (count == 0 && !isRequired && !hasStrangeUnit);
}

std::vector<std::string> TableReader::tryAsHeader(std::string line, std::size_t required) {
    // NumPy writes its header as a comment.
    const bool commented = isComment(line);
    line.erase(0, commented ? line.find('#') + 1 : 0);
    std::vector<std::string> fewest = columns_;
    for (const char separator : {',', ';', '\t', '|', ' '}) {
        separator_ = separator;
        width_ = splitCells(line, separator, cells_);
        header_.assign(cells_.begin(), cells_.begin() + static_cast<std::ptrdiff_t>(width_));
        std::vector<std::string> plainNames(width_);
        std::ranges::transform(std::span(cells_).first(width_), plainNames.begin(), plainName);
        std::vector<std::string> lacking;
        places_.assign(columns_.size(), SIZE_MAX);
        factors_.assign(columns_.size(), 1);
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            if (!findColumn(column, plainNames, column < required)) {
                lacking.push_back(columns_[column]);
            }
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

std::optional<std::string_view> TableReader::nextText() {
    const std::optional<std::string_view> written = rows_.next();
    if (!written) {
        requireWhole();
    }
    return written;
}

bool TableReader::next(Row& row) {
    const std::optional<std::string_view> written = nextText();
    if (written) {
        split(*written, rows_.line(), row);
    }
    return written.has_value();
}

bool TableReader::nextOfNumbers(Row& row) {
    const std::optional<std::string_view> written = nextText();
    if (written && parsePlain(*written, row.numbers)) {
        row.line = rows_.line();
        row.cells.clear();
    } else if (written) {
        split(*written, rows_.line(), row);
    }
    return written.has_value();
}

bool TableReader::parsePlain(std::string_view written, std::vector<double>& numbers) const {
    // Below this, a number stays finite in any unit.
    constexpr double kLargestPlain = 1e250;
    numbers.resize(width_);
    const char* at = written.data();
    const char* const end = at + written.size();
    for (std::size_t place = 0; place < width_; ++place) {
        if (place > 0 && (at == end || *at++ != separator_)) {
            return false;
        }
        while (at != end && *at == ' ') {
            ++at;
        }
        if (isWanted_[place] != 0) {
            double value = NAN;
            at = fast_float::from_chars(at, end, value).ptr;
            numbers[place] = value;
            if (!(std::abs(value) < kLargestPlain)) {
                return false;
            }
        } else {
            at = std::find_if(at, end, [&](char c) { return c == separator_ || c == '"' || c == '\t'; });
        }
    }
    return at == end;
}

void TableReader::split(std::string_view written, std::size_t line, Row& row) {
    const std::size_t count = splitCells(written, separator_, cells_);
    row.line = line;
    row.numbers.clear();
    row.cells.resize(places_.size());
    for (std::size_t column = 0; column < places_.size(); ++column) {
        row.cells[column] = places_[column] < count ? std::string_view(cells_[places_[column]]) : "";
        hasDecimalCommas_ = hasDecimalCommas_ || showsDecimalComma(row.cells[column]);
    }
    if (!std::ranges::all_of(std::span(cells_).first(count).subspan(std::min(width_, count)),
                             &std::string::empty)) {
        text().fail(
            line, "the row has more cells than the header; with decimal commas, separate the cells by semicolons");
    }
}

std::optional<double> TableReader::parseCell(const Row& row, std::size_t column) const {
    const std::string& cell = row.cells.at(column);
    if (!hasDecimalCommas_ && mayMarkThousands(withoutUnit(cell))) {
        text().fail(row.line, describeAmbiguousComma(columns_.at(column), cell));
    }
    double value = factors_[column] * parseDecimal(cell).value_or(NAN);
    if (const auto own = std::isnan(value) && units_[column] ? parseNumberAndUnit(cell) : std::nullopt) {
        value = own->number * factorFrom(own->unit, column).value_or(NAN);
    }
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

double TableReader::number(const Row& row, std::size_t column) const {
    const std::optional<double> value = optionalNumber(row, column);
    if (!value) {
        text().fail(row.line, fmt::format("{} is '{:.40}', which is not a number", columns_.at(column),
                                          has(column) ? row.cells[column] : ""));
    }
    return *value;
}

Table::Table(const std::filesystem::path& path, std::vector<std::string> columns,
             const std::vector<std::string>& optional)
    : reader_(path, std::move(columns), optional) {
    const InputStream& stream = reader_.text().stream();
    while (std::max(stream.file().size(), stream.position()) <= kMaxBytes) {
        const std::optional<std::string_view> written = reader_.nextText();
        if (!written) {
            return;
        }
        starts_.push_back(
            {static_cast<std::uint32_t>(text_.size()), static_cast<std::uint32_t>(reader_.rows_.line())});
        text_ += *written;
    }
    stream.file().fail(fmt::format("is larger than the limit of {} MB", kMaxBytes >> 20));
}

const TableReader::Row& Table::rowAt(std::size_t row) const {
    if (const Start start = starts_.at(row); split_.line != start.line) {
        const std::size_t end = row + 1 < starts_.size() ? starts_[row + 1].byte : text_.size();
        reader_.split(std::string_view(text_).substr(start.byte, end - start.byte), start.line, split_);
    }
    return split_;
}

std::string Table::text(std::size_t row, std::size_t column) const {
    const std::string& cell = rowAt(row).cells.at(column);
    return cell.substr(cell.starts_with('\'') && cell.find_first_of(CsvWriter::kEscapedStarts, 1) == 1 ? 1 : 0);
}

double Table::number(std::size_t row, std::size_t column) const {
    return reader_.number(rowAt(row), column);
}

int Table::integer(std::size_t row, std::size_t column, int least, int most) const {
    const double value = number(row, column);
    if (value != std::floor(value) || value < least || value > most) {
        fail(row, fmt::format("{} is '{}', and must be a whole number from {} to {}", reader_.name(column),
                              rowAt(row).cells[column], least, most));
    }
    return static_cast<int>(value);
}

void Table::fail(std::size_t row, std::string_view cause) const {
    reader_.text().fail(starts_.at(row).line, cause);
}

}  // namespace beambench::db
