#include "db/midas/midas_writer.hpp"

#include <fmt/core.h>
#include <lz4frame.h>

#include <algorithm>
#include <array>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"
#include "engine/parallel.hpp"

namespace beambench::db::midas {

/// Writes each MiB of an event as an lz4 frame with a checksum of its content. So several threads can compress,
/// and damage to the file costs only one event. A single frame with a checksum for each block would do the same,
/// but the lz4 library inside MIDAS refuses block checksums.
class Writer::Lz4Frames {
public:
    explicit Lz4Frames(Writer& writer) : writer_(writer) {}

    void put(std::span<const std::byte> header, std::span<const std::byte> body) {
        const std::span<const std::byte> beginning =
            body.first(std::min(body.size(), kPieceBytes - header.size()));
        first_.assign(header.begin(), header.end());
        first_.insert(first_.end(), beginning.begin(), beginning.end());
        std::vector<std::span<const std::byte>> pieces{first_};
        for (std::size_t at = beginning.size(); at < body.size(); at += kPieceBytes) {
            pieces.push_back(body.subspan(at, std::min(kPieceBytes, body.size() - at)));
        }
        for (std::size_t done = 0; done < pieces.size(); done += frames_.size()) {
            putFrames(std::span(pieces).subspan(done, std::min(frames_.size(), pieces.size() - done)));
        }
    }

private:
    static constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

    struct Frame {
        std::vector<std::byte> room;
        std::size_t size = 0;

        void pack(std::span<const std::byte> piece) {
            LZ4F_preferences_t form{};
            form.frameInfo.blockSizeID = LZ4F_max1MB;
            form.frameInfo.blockMode = LZ4F_blockIndependent;
            form.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
            room.resize(LZ4F_compressFrameBound(kPieceBytes, &form));
            size = LZ4F_compressFrame(room.data(), room.size(), piece.data(), piece.size(), &form);
            if (LZ4F_isError(size) != 0) {
                throw DeviceError(fmt::format("lz4 cannot compress an event: {}", LZ4F_getErrorName(size)));
            }
        }
    };

    void putFrames(std::span<const std::span<const std::byte>> pieces) {
        inParallel(
            pieces.size(), [&](std::size_t i) { frames_[i].pack(pieces[i]); }, pieces.size() > 2 ? threads_ : 1);
        for (const Frame& frame : std::span(frames_).first(pieces.size())) {
            writer_.put(std::span(frame.room).first(frame.size));
        }
    }

    Writer& writer_;
    unsigned threads_ = std::min(threadCount(), 8U);
    std::vector<std::byte> first_;
    std::array<Frame, 32> frames_;
};

Writer::Writer(const std::filesystem::path& path, Compression compression)
    : file_(path), lz4_(compression == Compression::Lz4 ? std::make_unique<Lz4Frames>(*this) : nullptr) {}

Writer::~Writer() = default;

void Writer::put(std::span<const std::byte> bytes) {
    file_.write(bytes);
    sum_.add(bytes);
}

void Writer::write(EventHeader header, std::span<const std::byte> body) {
    if (body.size() > UINT32_MAX) {
        throw DeviceError(file_.path().string() + ": an event is larger than the 4 GiB that MIDAS allows");
    }
    const std::uint64_t before = file_.size();
    header.size = static_cast<std::uint32_t>(body.size());
    try {
        if (lz4_) {
            lz4_->put(bytesOf(header), body);
        } else {
            put(bytesOf(header));
            put(body);
        }
    } catch (const DeviceError&) {
        hasFailed_ = true;
        file_.cutTo(before);
        throw;
    }
}

}  // namespace beambench::db::midas
