// A model's rows from a table of text.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "db/io/text_rows.hpp"
#include "db/named_arrays.hpp"

namespace beambench::db {
namespace {

using Cells = std::vector<std::string>;
using Places = std::vector<std::size_t>;

class CsvArray final : public NumberArray {
public:
    CsvArray(std::string name, std::size_t columns, std::vector<double> numbers)
        : name_(std::move(name)), shape_{numbers.size() / columns, columns}, numbers_(std::move(numbers)) {}

    [[nodiscard]] const std::vector<std::uint64_t>& shape() const override { return shape_; }
    [[nodiscard]] std::uint64_t size() const override { return numbers_.size(); }
    [[nodiscard]] std::string_view type() const override { return "f8"; }
    void read(std::uint64_t first, std::span<double> to) const override {
        std::ranges::copy(std::span(numbers_).subspan(first, to.size()), to.begin());
    }
    [[noreturn]] void fail(std::string_view cause) const override {
        throw InputError(fmt::format("{}: {}", name_, cause));
    }

private:
    std::string name_;
    std::vector<std::uint64_t> shape_;
    std::vector<double> numbers_;
};

Cells cellsOf(std::string_view row, char separator) {
    Cells cells;
    cells.resize(splitCells(row, separator, cells));
    return cells;
}

/// Whether the cells are 0, 1, 2 and so on, which is how pandas names columns that have no names.
bool countUp(std::span<const std::string> cells) {
    return std::ranges::all_of(
        cells, [next = 0](const std::string& cell) mutable { return cell == std::to_string(next++); });
}

/// A table's separator and the names of its columns. The reader is left at the first row of numbers.
struct CsvHeader {
    explicit CsvHeader(RowReader& rows) {
        std::string comment;
        for (std::vector<std::string> next; !(next = rows.preview(1, true)).empty() && isComment(next[0]);) {
            comment = next[0].substr(next[0].find('#') + 1);
            std::ignore = rows.nextOrComment();
        }
        const std::vector<std::string> first = rows.preview(1);
        if (first.empty()) {
            rows.text().stream().file().fail("has no rows");
        }
        const std::string_view separators = ";\t|,";
        const auto* const found = std::ranges::find_first_of(separators, first[0]);
        separator = found != separators.end() ? *found : ' ';
        const Cells cells = cellsOf(first[0], separator);
        width = cells.size();
        const bool hasWords =
            std::ranges::none_of(cells, [](const std::string& cell) { return parseDecimal(cell).has_value(); });
        if (hasWords || (cells[0].empty() && countUp(std::span(cells).subspan(1)))) {
            names = cells;
            std::ignore = rows.next();
        } else if (cellsOf(comment, separator).size() == width) {
            names = cellsOf(comment, separator);  // NumPy writes its header as a comment.
        } else if (width > 2 && countUp(cells)) {
            rows.text().stream().file().fail(
                "its first row is 0, 1, 2 and so on, which may be numbers or the names that pandas gives: add a "
                "header with other names");
        }
        std::ranges::transform(names, names.begin(), lowerCase);
    }

    char separator = ',';
    std::size_t width = 0;
    Cells names;  ///< in lower case; empty without a header
};

/// The number in a column's name such as x_3, x3, x.3 or x[3].
std::optional<std::size_t> numberAfter(std::string_view stem, std::string_view column) {
    if (!column.starts_with(stem)) {
        return std::nullopt;
    }
    column.remove_prefix(stem.size());
    column.remove_prefix(column.find_first_of("_.[ ") == 0 ? 1 : 0);
    column.remove_suffix(column.ends_with(']') ? 1 : 0);
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(column.data(), column.data() + column.size(), number);
    return error == std::errc() && end == column.data() + column.size() ? std::optional(number) : std::nullopt;
}

/// The columns of one array, in the order of their numbers.
Places placesOf(const std::string& name, const Cells& allNames, const CsvHeader& header, const InputFile& file) {
    std::map<std::size_t, std::size_t> numbered;
    for (std::size_t place = 0; place < header.names.size(); ++place) {
        const std::string& column = header.names[place];
        const bool isOthers = column != name && std::ranges::count(allNames, column) > 0;
        const std::optional<std::size_t> number = column == name ? 0 : numberAfter(name, column);
        if (number && !isOthers && !numbered.emplace(*number, place).second) {
            file.fail(fmt::format("has two columns for number {} of '{}'", *number, name));
        }
    }
    Places places;
    for (const auto& [number, place] : numbered) {
        if (const std::size_t expected = std::min<std::size_t>(numbered.begin()->first, 1) + places.size();
            number != expected) {
            file.fail(fmt::format("has no column for number {} of '{}'", expected, name));
        }
        places.push_back(place);
    }
    return places;
}

std::vector<Places> allPlacesOf(std::span<const std::string> names, std::size_t rowSize, const CsvHeader& header,
                                const InputFile& file) {
    // A column without a name is pandas' count of the rows.
    Places every;
    for (std::size_t place = 0; place < header.width; ++place) {
        every.insert(every.end(), header.names.empty() || !header.names[place].empty() ? 1 : 0, place);
    }
    Cells lower(names.size());
    std::ranges::transform(names, lower.begin(), lowerCase);
    std::vector<Places> all;
    for (const std::string& name : lower) {
        all.push_back(placesOf(name, lower, header, file));
    }
    // Of the columns x, y and z, an input x of three numbers takes all.
    if (names.size() == 1 && (all[0].empty() || (all[0].size() < rowSize && every.size() == rowSize))) {
        return {every};
    }
    if (std::ranges::all_of(all, &Places::empty)) {
        file.fail(fmt::format(
            "none of its columns is named after one of the model's [{}], as x or as x_0, x_1 and so on",
            fmt::join(names, ", ")));
    }
    return all;
}

}  // namespace

Arrays readCsvArrays(const std::filesystem::path& path, std::span<const std::string> names, std::size_t rowSize) {
    constexpr std::size_t kMostNumbers = std::size_t{1} << 27;
    constexpr std::size_t kPreviewedRows = 1000;
    RowReader rows(path);
    const CsvHeader header(rows);
    const std::vector<Places> places = allPlacesOf(names, rowSize, header, rows.text().stream().file());
    const bool decimalCommas = showDecimalCommas(rows.preview(kPreviewedRows), header.separator);
    std::vector<std::vector<double>> numbers(names.size());
    std::size_t total = 0;
    for (Cells cells; const auto row = rows.next();) {
        if (const std::size_t count = splitCells(*row, header.separator, cells); count != header.width) {
            rows.fail(fmt::format("the row has {} cells, but the first has {}", count, header.width));
        }
        for (std::size_t i = 0; i < places.size(); ++i) {
            for (const std::size_t place : places[i]) {
                // pandas writes NaN as an empty cell.
                const std::string& cell = cells[place];
                numbers[i].push_back(
                    cell.empty() ? NAN : rows.requireNumber(parseDecimal(cell), cell, place, decimalCommas));
            }
            total += places[i].size();
        }
        if (total > kMostNumbers) {
            rows.fail(fmt::format("the table is past the limit of {} numbers: save it as .npy", kMostNumbers));
        }
    }
    if (const std::string& fault = rows.text().stream().fault(); !fault.empty()) {
        rows.fail(fault);
    }
    Arrays arrays(names.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (!places[i].empty()) {
            arrays[i] = std::make_unique<CsvArray>(path.string(), places[i].size(), std::move(numbers[i]));
        }
    }
    return arrays;
}

}  // namespace beambench::db
