#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <utility>

#include "db/io/output_file.hpp"

namespace beambench::db {

/// Writes a CSV file, which appears under its name only when commit() is called.
class CsvWriter {
public:
    CsvWriter(const std::filesystem::path& path, Existing existing, std::string_view header)
        : file_(path, existing) {
        fmt::format_to(fmt::appender(text_), "{}\n", header);
    }

    template <class... Cells>
    void row(const Cells&... cells) {
        (cell(cells), ...);
        endRow();
    }

    /// Adds a cell to the current row. NaN is written as an empty cell.
    template <class T>
    void cell(const T& value) {
        if (std::exchange(inRow_, true)) {
            text_.push_back(',');
        }
        if constexpr (std::convertible_to<T, std::string_view>) {
            putText(value);
        } else if (std::integral<T> || !std::isnan(value)) {
            fmt::format_to(fmt::appender(text_), "{}", value);
        }
    }

    void endRow() {
        text_.push_back('\n');
        inRow_ = false;
        ++rows_;
        if (text_.size() > kFlushBytes) {
            flush();
        }
    }

    void commit() {
        flush();
        file_.commit();
    }

    [[nodiscard]] std::uint64_t rows() const { return rows_; }

    /// Text that starts with one of these characters gets an apostrophe in front, so that no spreadsheet runs it
    /// as a formula and no reader skips it as a comment. Table removes the apostrophe again.
    static constexpr std::string_view kEscapedStarts = "=+-@#'\t\r";

private:
    static constexpr std::size_t kFlushBytes = std::size_t{1} << 20;

    void flush() {
        file_.write(std::as_bytes(std::span(text_.data(), text_.size())));
        text_.clear();
    }

    void putText(std::string_view text) {
        const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
        text_.append(std::string_view(quoted ? "\"" : ""));
        text_.append(std::string_view(text.find_first_of(kEscapedStarts) == 0 ? "'" : ""));
        for (const char& c : text) {
            text_.append(c == '"' ? std::string_view("\"\"") : std::string_view(&c, 1));
        }
        text_.append(std::string_view(quoted ? "\"" : ""));
    }

    OutputFile file_;
    fmt::memory_buffer text_;
    bool inRow_ = false;
    std::uint64_t rows_ = 0;
};

}  // namespace beambench::db
