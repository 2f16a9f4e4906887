#include "db/midas/midas_writer.hpp"

#include <fmt/core.h>
#include <lz4frame.h>

#include <utility>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"

namespace beambench::db::midas {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{4} << 20;

}  // namespace

Writer::Writer(std::filesystem::path path, Compression compression)
    : file_(std::move(path), Existing::Keep), lz4_(nullptr, LZ4F_freeCompressionContext) {
    if (compression == Compression::Lz4) {
        // As MIDAS's logger writes it, but with independent blocks, each of which has a checksum of its own.
        LZ4F_preferences_t preferences{};
        preferences.frameInfo.blockSizeID = LZ4F_max4MB;
        preferences.frameInfo.blockMode = LZ4F_blockIndependent;
        preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
        preferences.frameInfo.blockChecksumFlag = LZ4F_blockChecksumEnabled;
        packed_.resize(LZ4F_compressBound(kBlockBytes, &preferences));
        LZ4F_cctx* context = nullptr;
        emit(LZ4F_createCompressionContext(&context, LZ4F_VERSION));
        lz4_.reset(context);
        emit(LZ4F_compressBegin(context, packed_.data(), packed_.size(), &preferences));
    }
}

void Writer::write(EventHeader header, std::span<const std::byte> body) {
    const std::uint64_t before = file_.size();
    header.size = static_cast<std::uint32_t>(body.size());
    try {
        put(bytesOf(header));
        put(body);
        if (lz4_) {
            emit(LZ4F_flush(lz4_.get(), packed_.data(), packed_.size(), nullptr));
        }
    } catch (const DeviceError&) {
        file_.cutTo(before);
        throw;
    }
}

void Writer::close() {
    if (lz4_) {
        emit(LZ4F_compressEnd(lz4_.get(), packed_.data(), packed_.size(), nullptr));
    }
}

void Writer::put(std::span<const std::byte> bytes) {
    if (!lz4_) {
        file_.write(bytes);
        return;
    }
    while (!bytes.empty()) {
        const std::size_t size = std::min(bytes.size(), kBlockBytes);
        emit(LZ4F_compressUpdate(lz4_.get(), packed_.data(), packed_.size(), bytes.data(), size, nullptr));
        bytes = bytes.subspan(size);
    }
}

void Writer::emit(std::size_t lz4Result) {
    if (LZ4F_isError(lz4Result) != 0) {
        throw DeviceError(fmt::format("{}: lz4 failed: {}", path().string(), LZ4F_getErrorName(lz4Result)));
    }
    file_.write(std::span(packed_).first(lz4Result));
}

}  // namespace beambench::db::midas
