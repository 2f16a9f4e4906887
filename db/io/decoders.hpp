#pragma once

// The compression libraries, behind one interface.

#include <cstddef>
#include <memory>
#include <span>

namespace beambench::db {

class Decoder {
public:
    struct Step {
        std::size_t consumed = 0;
        std::size_t produced = 0;
        bool finished = false;  ///< a frame ended here; another may follow
        const char* error = nullptr;
    };

    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    virtual Step decode(std::span<const std::byte> from, std::span<std::byte> to) = 0;
};

/// For a file that starts as lz4, gzip or bzip2 do; otherwise null.
[[nodiscard]] std::unique_ptr<Decoder> decoderFor(std::span<const std::byte> start);
[[nodiscard]] std::unique_ptr<Decoder> makeZlibDecoder();

}  // namespace beambench::db
