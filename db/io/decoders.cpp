#include "db/io/decoders.hpp"

#include <archive.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <new>
#include <vector>

#include "db/io/bytes.hpp"
#include "db/io/lz4_decoder.hpp"

namespace beambench::db {

namespace {

/// libarchive does not check gzip's checksums, so a changed byte would become a wrong sample. `sum` is the CRC of
/// the whole content. A file of several streams has one for each, and zlib reads it again to check them.
bool gzipSumHolds(const InputFile& file, std::uint64_t sum) {
    std::array<std::byte, 8> trailer{};
    if (file.readAt(file.size() - trailer.size(), trailer) == trailer.size() &&
        load<std::uint32_t>(trailer.data()) == sum) {
        return true;
    }
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> whole(gzopen(file.path().c_str(), "rbe"), gzclose);
    std::vector<std::byte> piece(std::size_t{1} << 16);
    int got = whole ? 1 : -1;
    while (got > 0) {
        got = gzread(whole.get(), piece.data(), static_cast<unsigned>(piece.size()));
    }
    return got == 0;
}

class ArchiveDecoder final : public Decoder {
public:
    explicit ArchiveDecoder(const InputFile& file) : file_(file), pieces_(file) {
        if (!archive_) {
            throw std::bad_alloc();
        }
        for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                                   archive_read_support_filter_xz, archive_read_support_filter_zstd,
                                   archive_read_support_format_raw, archive_read_support_format_empty}) {
            support(archive_.get());
        }
        archive_entry* entry = nullptr;
        status_ = archive_read_open(archive_.get(), this, nullptr, feed, nullptr);
        status_ = status_ == ARCHIVE_OK ? archive_read_next_header(archive_.get(), &entry) : status_;
        passOnFailure();
    }

    [[nodiscard]] int filter() const { return archive_filter_code(archive_.get(), 0); }

    std::size_t read(std::span<std::byte> to, std::string& fault) override {
        while (block_.empty() && status_ == ARCHIVE_OK) {
            readBlock();
        }
        if (status_ < ARCHIVE_OK) {
            const char* cause = archive_error_string(archive_.get());
            fault = std::string(kDamagedStream) + (cause != nullptr ? cause : "it cannot be unpacked");
        }
        const std::size_t count = std::min(block_.size(), to.size());
        std::ranges::copy(block_.first(count), to.begin());
        block_ = block_.subspan(count);
        return count;
    }

private:
    void readBlock() {
        const void* bytes = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        status_ = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
        passOnFailure();
        const bool isGzip = filter() == ARCHIVE_FILTER_GZIP;
        if (status_ == ARCHIVE_OK) {
            block_ = {static_cast<const std::byte*>(bytes), size};
            sum_ = isGzip && size > 0 ? crc32_z(sum_, static_cast<const Bytef*>(bytes), size) : sum_;
        } else if (status_ == ARCHIVE_EOF && isGzip && !gzipSumHolds(file_, sum_)) {
            file_.fail("does not match its gzip check sum, so any part of it may be wrong: fetch it again");
        }
    }

    /// libarchive is C, so no exception may pass through it.
    static la_ssize_t feed(archive* /*reader*/, void* decoder, const void** bytes) {
        auto& self = *static_cast<ArchiveDecoder*>(decoder);
        try {
            const std::span<const std::byte> piece = self.pieces_.next();
            *bytes = piece.data();
            return std::ssize(piece);
        } catch (...) {
            self.failure_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }

    void passOnFailure() const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

    const InputFile& file_;
    FilePieces pieces_;
    std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
    int status_ = ARCHIVE_OK;
    std::span<const std::byte> block_;
    uLong sum_ = 0;
    std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Decoder> decoderFor(const InputFile& file) {
    if (isLz4(file)) {
        return makeLz4Decoder(file);
    }
    auto decoder = std::make_unique<ArchiveDecoder>(file);
    return decoder->filter() != ARCHIVE_FILTER_NONE ? std::move(decoder) : nullptr;
}

}  // namespace beambench::db
