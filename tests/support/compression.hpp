#pragma once

#include <bzlib.h>
#include <lz4frame.h>
#include <md5.h>
#include <zlib.h>

#include "support/recordings.hpp"

namespace beambench::test {

inline std::string deflated(std::string content, int windowBits, int strategy, int flush) {
    z_stream stream{};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, windowBits, 8, strategy);
    std::string packed((2 * content.size()) + 100, '\0');
    stream.next_in = reinterpret_cast<Bytef*>(content.data());
    stream.avail_in = static_cast<uInt>(content.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    deflate(&stream, flush);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

inline std::string asGzip(const std::string& content) {
    return deflated(content, 16 + MAX_WBITS, Z_DEFAULT_STRATEGY, Z_FINISH);
}

inline std::string asBzip2(const std::string& content) {
    std::string from = content;
    auto size = static_cast<unsigned>((2 * content.size()) + 600);
    std::string packed(size, '\0');
    BZ2_bzBuffToBuffCompress(packed.data(), &size, from.data(), static_cast<unsigned>(from.size()), 1, 0, 0);
    return packed.substr(0, size);
}

inline std::string asLz4(const std::string& content) {
    std::string packed(LZ4F_compressFrameBound(content.size(), nullptr), '\0');
    packed.resize(LZ4F_compressFrame(packed.data(), packed.size(), content.data(), content.size(), nullptr));
    return packed;
}

/// As g-2 compresses: the MD5 sum, then Huffman codes in a stream that is flushed and not finished.
inline std::string compressedBank(const std::string& name, const std::string& content) {
    MD5_CTX context{};
    std::array<std::uint8_t, MD5_DIGEST_LENGTH> sum{};
    MD5Init(&context);
    MD5Update(&context, reinterpret_cast<const std::uint8_t*>(content.data()), content.size());
    MD5Final(sum.data(), &context);
    return bank32(name, 1, raw(sum) + deflated(content, MAX_WBITS, Z_HUFFMAN_ONLY, Z_SYNC_FLUSH));
}

}  // namespace beambench::test
