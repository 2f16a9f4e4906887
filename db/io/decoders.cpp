#include "db/io/decoders.hpp"

#define ZLIB_CONST
#include <bzlib.h>
#include <lz4frame.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "db/io/bytes.hpp"

namespace beambench::db {
namespace {

unsigned sizeOf(std::span<const std::byte> bytes) {
    return static_cast<unsigned>(std::min<std::size_t>(bytes.size(), UINT32_MAX));
}

class Lz4Decoder final : public Decoder {
public:
    Lz4Decoder() {
        if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) {
            throw std::bad_alloc();
        }
    }
    ~Lz4Decoder() override { LZ4F_freeDecompressionContext(context_); }

    // A call that fails reports no output, not even what it decoded first. So what is decoded already is fetched
    // without input, and a call with input gets no more than the library asked for, which is one block.
    Step decode(std::span<const std::byte> from, std::span<std::byte> to) override {
        const Step decoded = call(from.first(0), to);
        return decoded.produced != 0 ? decoded : call(from.first(std::min(from.size(), wanted_)), to);
    }

private:
    Step call(std::span<const std::byte> from, std::span<std::byte> to) {
        Step step{.consumed = from.size(), .produced = to.size()};
        const std::size_t result =
            LZ4F_decompress(context_, to.data(), &step.produced, from.data(), &step.consumed, nullptr);
        if (LZ4F_isError(result) != 0) {
            return {.error = LZ4F_getErrorName(result)};
        }
        step.finished = result == 0;
        wanted_ = std::max<std::size_t>(result, 1);
        return step;
    }

    LZ4F_dctx* context_ = nullptr;
    std::size_t wanted_ = 1;
};

class ZlibDecoder final : public Decoder {
public:
    explicit ZlibDecoder(int windowBits) {
        if (inflateInit2(&stream_, windowBits) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~ZlibDecoder() override { inflateEnd(&stream_); }

    Step decode(std::span<const std::byte> from, std::span<std::byte> to) override {
        const auto room = sizeOf(to);
        stream_.next_in = reinterpret_cast<const Bytef*>(from.data());
        stream_.avail_in = sizeOf(from);
        stream_.next_out = reinterpret_cast<Bytef*>(to.data());
        stream_.avail_out = room;
        const int result = inflate(&stream_, Z_NO_FLUSH);
        Step step{sizeOf(from) - stream_.avail_in, room - stream_.avail_out, result == Z_STREAM_END};
        if (step.finished) {
            inflateReset(&stream_);
        } else if (result != Z_OK && result != Z_BUF_ERROR) {
            step.error = stream_.msg != nullptr ? stream_.msg : zError(result);
        }
        return step;
    }

private:
    z_stream stream_{};
};

class Bzip2Decoder final : public Decoder {
public:
    Bzip2Decoder() { begin(); }
    ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

    Step decode(std::span<const std::byte> from, std::span<std::byte> to) override {
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the library only reads it
        stream_.next_in = const_cast<char*>(textOf(from).data());
        stream_.avail_in = sizeOf(from);
        stream_.next_out = reinterpret_cast<char*>(to.data());
        stream_.avail_out = sizeOf(to);
        const int result = BZ2_bzDecompress(&stream_);
        Step step{sizeOf(from) - stream_.avail_in, sizeOf(to) - stream_.avail_out, result == BZ_STREAM_END};
        if (step.finished) {
            BZ2_bzDecompressEnd(&stream_);
            begin();
        } else if (result != BZ_OK) {
            step.error = "a block of bzip2 does not add up";
        }
        return step;
    }

private:
    void begin() {
        stream_ = {};
        if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) {
            throw std::bad_alloc();
        }
    }

    bz_stream stream_{};
};

}  // namespace

std::unique_ptr<Decoder> decoderFor(std::span<const std::byte> start) {
    const std::string_view text = textOf(start);
    if (text.starts_with("\x04\x22\x4D\x18")) {
        return std::make_unique<Lz4Decoder>();
    }
    if (text.starts_with("\x1F\x8B\x08")) {
        return std::make_unique<ZlibDecoder>(16 + MAX_WBITS);
    }
    return text.starts_with("BZh") ? std::make_unique<Bzip2Decoder>() : nullptr;
}

std::unique_ptr<Decoder> makeZlibDecoder() {
    return std::make_unique<ZlibDecoder>(MAX_WBITS);
}

}  // namespace beambench::db
