#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "db/io/file.hpp"

namespace beambench::db {

/// A file's content, through lz4 or gzip where its first bytes say so. A damaged or unfinished compressed stream
/// gives all that comes before the damage.
class InputStream {
public:
    explicit InputStream(std::filesystem::path path);
    InputStream(const InputStream&) = delete;
    InputStream& operator=(const InputStream&) = delete;
    ~InputStream();

    /// Returns less than the span's size only at the end.
    std::size_t read(std::span<std::byte> to);

    [[nodiscard]] const InputFile& file() const { return file_; }
    [[nodiscard]] bool isCompressed() const { return decoder_ != nullptr; }
    /// Bytes of content so far.
    [[nodiscard]] std::uint64_t position() const { return position_; }
    /// After the end: what was wrong with the compressed stream, if anything.
    [[nodiscard]] const std::string& fault() const { return fault_; }

    class Decoder;

private:
    InputFile file_;
    std::unique_ptr<Decoder> decoder_;
    std::vector<std::byte> buffer_;
    std::span<const std::byte> waiting_;
    std::uint64_t position_ = 0;
    bool atBoundary_ = true;
    std::string fault_;
};

}  // namespace beambench::db
