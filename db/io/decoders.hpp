#pragma once

// Decompresses files.

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "db/io/file.hpp"

namespace beambench::db {

class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    /// Gives some bytes of the content, and returns their number. At the end it returns 0, and sets `fault` if the
    /// file is damaged or unfinished.
    virtual std::size_t read(std::span<std::byte> to, std::string& fault) = 0;
};

/// Returns null for a file that is not compressed. The file must outlive the decoder.
[[nodiscard]] std::unique_ptr<Decoder> decoderFor(const InputFile& file);

}  // namespace beambench::db
