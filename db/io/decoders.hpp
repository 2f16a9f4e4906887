#pragma once

// Decompresses files.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/file.hpp"

namespace beambench::db {

inline constexpr std::string_view kDamagedStream = "the compressed stream is damaged: ";

class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    /// Gives some bytes of the content, and returns their number. At the end it returns 0, and sets `fault` if the
    /// file is damaged or unfinished.
    virtual std::size_t read(std::span<std::byte> to, std::string& fault) = 0;
    /// After a fault, moves on to the next place from which the file can be decoded. Returns false if there is
    /// none.
    virtual bool resume() { return false; }
};

/// Reads a file for a decoder, a piece at a time.
class FilePieces {
public:
    explicit FilePieces(const InputFile& file)
        : file_(file), buffer_(std::clamp<std::uint64_t>(file.size(), 1, std::uint64_t{256} << 10)) {}

    /// Returns the next piece, which is valid until the next call. It is empty at the end of the file.
    std::span<const std::byte> next() {
        const std::size_t got = file_.readAt(offset_, buffer_);
        offset_ += got;
        return std::span(buffer_).first(got);
    }

    /// Where in the file the next piece starts.
    [[nodiscard]] std::uint64_t offset() const { return offset_; }
    void seek(std::uint64_t offset) { offset_ = offset; }

private:
    const InputFile& file_;
    std::vector<std::byte> buffer_;
    std::uint64_t offset_ = 0;
};

/// Returns null for a file that is not compressed. The file must outlive the decoder.
[[nodiscard]] std::unique_ptr<Decoder> decoderFor(const InputFile& file);

}  // namespace beambench::db
