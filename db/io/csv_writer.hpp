#pragma once

#include <fmt/format.h>

#include "db/io/file.hpp"

namespace beambench::db {

/// The last rows reach the file with flush().
class CsvWriter {
public:
    CsvWriter(const std::filesystem::path& path, Existing existing, std::string_view header)
        : file_(path, existing) {
        fmt::format_to(fmt::appender(text_), "{}\n", header);
    }

    /// Cells are numbers and the bench's own words, so none needs quoting.
    template <class First, class... Rest>
    void row(const First& first, const Rest&... rest) {
        fmt::format_to(fmt::appender(text_), "{}", first);
        (fmt::format_to(fmt::appender(text_), ",{}", rest), ...);
        text_.push_back('\n');
        ++rows_;
        if (text_.size() > kFlushBytes) {
            flush();
        }
    }

    void flush() {
        file_.write(std::as_bytes(std::span(text_.data(), text_.size())));
        text_.clear();
    }

    [[nodiscard]] std::uint64_t rows() const { return rows_; }

private:
    static constexpr std::size_t kFlushBytes = std::size_t{1} << 20;

    OutputFile file_;
    fmt::memory_buffer text_;
    std::uint64_t rows_ = 0;
};

}  // namespace beambench::db
