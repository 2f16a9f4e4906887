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

    /// Both give less than was asked for only at the end.
    std::size_t read(std::span<std::byte> to);
    /// What read() will give next. It is valid until the next call.
    [[nodiscard]] std::span<const std::byte> peek(std::size_t bytes);
    /// Passes over bytes that peek() has given.
    void skip(std::size_t bytes);
    /// Only for a file that is not compressed.
    void seek(std::uint64_t position);

    [[nodiscard]] const InputFile& file() const { return file_; }
    [[nodiscard]] InputFile& file() { return file_; }
    [[nodiscard]] bool isCompressed() const { return decoder_ != nullptr; }
    /// Bytes of content so far.
    [[nodiscard]] std::uint64_t position() const { return position_; }
    /// False if it is known to end sooner.
    [[nodiscard]] bool mayHold(std::uint64_t bytes) const;
    /// Such as "at byte 12".
    [[nodiscard]] std::string place(std::uint64_t position) const;
    /// After the end: what was wrong with the compressed stream, if anything.
    [[nodiscard]] const std::string& fault() const { return fault_; }

private:
    std::size_t decode(std::span<std::byte> to);
    std::size_t readPlain(std::span<std::byte> to);

    InputFile file_;
    std::unique_ptr<Decoder> decoder_;
    std::vector<std::byte> buffer_;
    std::span<const std::byte> waiting_;
    std::vector<std::byte> peeked_;
    std::size_t taken_ = 0;  ///< of those
    std::uint64_t position_ = 0;
    std::string fault_;
};

}  // namespace beambench::db
