#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace beambench::db {

/// Turns a file's bytes into UTF-8, piece by piece. A byte order mark names the encoding, and is left out. Without
/// one the text is UTF-8, and bytes that cannot be that are Windows-1252.
class TextDecoder {
public:
    /// Appends the decoded bytes to `text`. The first piece must hold the whole byte order mark.
    void decode(std::string_view bytes, bool isLast, std::string& text);

private:
    using Converter = std::shared_ptr<UConverter>;

    Converter from_;
    Converter to_;
    std::array<char16_t, 1024> pivot_{};  ///< ICU keeps here what it has read and not yet written
    std::ptrdiff_t pivotRead_ = 0;
    std::ptrdiff_t pivotWritten_ = 0;
};

/// Decodes a whole text, as TextDecoder does.
[[nodiscard]] std::string decodeText(std::string_view bytes);

}  // namespace beambench::db
