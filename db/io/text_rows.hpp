#pragma once

// Rows, cells and numbers as people and spreadsheets write them. All tables are read through these.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/text_stream.hpp"

namespace beambench::db {

/// Gives a text's rows that are not empty, each of at most 1 MB. A row is valid until the stream moves on.
class RowReader {
public:
    explicit RowReader(const std::filesystem::path& path) : text_(path) {}

    [[nodiscard]] std::optional<std::string_view> nextOrComment();
    [[nodiscard]] std::optional<std::string_view> next();
    /// Shows up to `most` of the coming rows without consuming them. Only rows that start in the next 1 MB are
    /// given.
    [[nodiscard]] std::vector<std::string> preview(std::size_t most, bool withComments = false);

    /// Where the last row starts or, if there was none left, where the next will.
    [[nodiscard]] TextStream::Place placeOfRow() const { return placeOfRow_; }
    /// As TextStream::resume().
    bool resume(TextStream::Place from) { return text_.resume(from); }

    /// The line number of the last row.
    [[nodiscard]] std::size_t line() const { return line_; }
    /// Whether the last row had a line end. If not, the file may have been cut in it.
    [[nodiscard]] bool hadLineEnd() const { return hadLineEnd_; }
    [[nodiscard]] const TextStream& text() const { return text_; }
    [[noreturn]] void fail(std::string_view cause) const { text_.fail(line_, cause); }
    /// Returns the number that a cell was parsed to. Throws InputError if it is none, or if its comma is
    /// ambiguous. Without a `column`, the message speaks of a row that holds one sample.
    [[nodiscard]] double requireNumber(std::optional<double> parsed, std::string_view cell,
                                       std::optional<std::size_t> column, bool decimalCommas) const;

private:
    TextStream text_;
    TextStream::Place placeOfRow_;
    std::size_t line_ = 0;
    bool hadLineEnd_ = true;
};

[[nodiscard]] bool isComment(std::string_view row);
[[nodiscard]] std::string lowerCase(std::string_view text);

/// Splits a row into the first strings of `cells`, whose memory is reused, and returns the number of cells. A
/// space as the separator stands for any run of blanks.
std::size_t splitCells(std::string_view row, char separator, std::vector<std::string>& cells);

/// Parses a number that may have a plus, a typographic minus or a decimal comma. It may be infinite or NaN.
[[nodiscard]] std::optional<double> parseDecimal(std::string_view cell);
/// Whether the cell's comma could separate thousands, as in 1,234.
[[nodiscard]] bool mayMarkThousands(std::string_view cell);
/// Whether any cell of the rows has a comma that can only be decimal.
[[nodiscard]] bool showDecimalCommas(const std::vector<std::string>& rows, char separator);
[[nodiscard]] bool showsDecimalComma(std::string_view cell);
[[nodiscard]] std::string describeAmbiguousComma(std::string_view column, std::string_view cell);

}  // namespace beambench::db
