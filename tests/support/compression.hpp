#pragma once

#include <archive.h>
#include <archive_entry.h>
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

inline std::string packedWith(int filter, const std::string& content) {
    std::string packed((2 * content.size()) + 1000, '\0');
    std::size_t size = 0;
    archive* writer = archive_write_new();
    archive_entry* entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_add_filter(writer, filter);
    archive_write_set_format_raw(writer);
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_memory(writer, packed.data(), packed.size(), &size);
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_write_free(writer);
    archive_entry_free(entry);
    return packed.substr(0, size);
}

inline std::string asBzip2(const std::string& content) {
    return packedWith(ARCHIVE_FILTER_BZIP2, content);
}

inline std::string asXz(const std::string& content) {
    return packedWith(ARCHIVE_FILTER_XZ, content);
}

inline std::string asZstd(const std::string& content) {
    return packedWith(ARCHIVE_FILTER_ZSTD, content);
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
