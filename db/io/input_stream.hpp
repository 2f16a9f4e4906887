#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "db/io/decoders.hpp"
#include "db/io/file.hpp"

namespace beambench::db {

/// A file's content, unpacked if it is compressed with lz4, gzip, bzip2, xz or zstd. A damaged or unfinished
/// compressed stream gives the blocks that come before the damage.
class InputStream {
public:
    explicit InputStream(std::filesystem::path path);

    /// read() and peek() give fewer bytes than were asked for only at the end of the content.
    std::size_t read(std::span<std::byte> to);
    /// Shows what read() will give next. The span is valid until the next call.
    [[nodiscard]] std::span<const std::byte> peek(std::size_t bytes);
    /// Passes over bytes that peek() has given.
    void skip(std::size_t bytes);
    /// Only a file that is not compressed can seek.
    void seek(std::uint64_t position);
    /// Drops what is left before a fault(), and goes on after the damage. Returns false if that cannot be done.
    /// Only a reader that can find its place again may ask for this, since a part of the content is missing.
    bool resume();

    [[nodiscard]] const InputFile& file() const { return file_; }
    [[nodiscard]] InputFile& file() { return file_; }
    [[nodiscard]] bool isCompressed() const { return decoder_ != nullptr; }
    /// How many bytes of the content were read so far.
    [[nodiscard]] std::uint64_t position() const { return position_; }
    /// Whether the content may have so many more bytes. False only if it is known to end sooner.
    [[nodiscard]] bool mayHold(std::uint64_t bytes) const;
    /// Describes a position for a message, such as "at byte 12".
    [[nodiscard]] std::string place(std::uint64_t position) const;
    /// Once the end is reached, this says what was wrong with the compressed stream. It is empty if nothing was.
    [[nodiscard]] const std::string& fault() const { return fault_; }

private:
    std::size_t decode(std::span<std::byte> to);
    std::size_t readPlain(std::span<std::byte> to);

    InputFile file_;
    std::unique_ptr<Decoder> decoder_;
    std::vector<std::byte> buffer_;
    std::span<const std::byte> waiting_;
    std::vector<std::byte> peeked_;
    std::size_t taken_ = 0;  ///< how many of the peeked bytes were read since
    std::uint64_t position_ = 0;
    std::string fault_;
};

}  // namespace beambench::db
