#pragma once

// The content of compressed files.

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

    /// Gives some bytes of the content. None at its end, where it sets `fault` if the file is damaged or
    /// unfinished.
    virtual std::size_t read(std::span<std::byte> to, std::string& fault) = 0;
};

/// Null for a file that is not compressed. The file must outlive the decoder.
[[nodiscard]] std::unique_ptr<Decoder> decoderFor(const InputFile& file);

}  // namespace beambench::db
