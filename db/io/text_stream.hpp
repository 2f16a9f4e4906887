#pragma once

#include <string_view>

#include "db/io/input_stream.hpp"
#include "db/io/text_decoder.hpp"

namespace beambench::db {

/// A window that moves through a text of any size, compressed or not. It shows UTF-8, whatever the file has.
class TextStream {
public:
    static constexpr std::size_t kWindowBytes = std::size_t{1} << 20;

    /// Throws InputError if the file cannot be opened. So does ahead() for bytes that are not text.
    explicit TextStream(std::filesystem::path path);

    /// Shows more than kWindowBytes of the coming text, or all that is left. The view is valid until the next
    /// call.
    [[nodiscard]] std::string_view ahead();
    void skip(std::size_t bytes);

    /// Where a line starts in a file that is plain ASCII.
    struct Place {
        std::uint64_t byte = 0;
        std::size_t line = 1;
    };
    [[nodiscard]] Place place() const { return {stream_.position() - (buffer_.size() - at_), line_}; }
    /// For a file that is still being written: reads on from that place, and from now on shows only whole lines.
    /// Returns false if the file is compressed.
    bool resume(Place from);

    /// The line number of the next byte, from 1.
    [[nodiscard]] std::size_t line() const { return line_; }
    [[nodiscard]] const InputStream& stream() const { return stream_; }
    /// Throws InputError with the file and line in front.
    [[noreturn]] void fail(std::size_t line, std::string_view cause) const;

private:
    InputStream stream_;
    TextDecoder decoder_;
    std::string bytes_;  ///< the piece of the file that was read last
    std::string buffer_;
    std::size_t at_ = 0;
    std::size_t line_ = 1;
    bool ended_ = false;
    bool isGrowing_ = false;
};

}  // namespace beambench::db
