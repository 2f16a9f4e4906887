#include "db/midas/midas_writer.hpp"

#include <lz4.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <utility>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"
#include "engine/parallel.hpp"

namespace beambench::db::midas {

/// Writes the lz4 frame that MIDAS's logger writes, but with independent blocks, each with its own checksum. This
/// lets several threads compress, which liblz4's own frame writer cannot.
class Writer::Lz4Frame {
public:
    explicit Lz4Frame(WritableFile& file) : file_(file) {
        constexpr std::uint32_t kMagic = 0x184D2204;
        // Version 1, independent blocks, both checksums; blocks of up to 4 MiB.
        constexpr std::array<std::uint8_t, 2> kDescriptor{0x74, 0x70};
        file_.write(bytesOf(kMagic));
        file_.write(bytesOf(kDescriptor));
        file_.write(bytesOf(static_cast<std::uint8_t>(XXH32(kDescriptor.data(), kDescriptor.size(), 0) >> 8)));
        XXH32_reset(&content_, 0);
    }

    void put(std::span<const std::byte> header, std::span<const std::byte> body) {
        const std::span<const std::byte> beginning =
            body.first(std::min(body.size(), kBlockBytes - header.size()));
        first_.assign(header.begin(), header.end());
        first_.insert(first_.end(), beginning.begin(), beginning.end());
        std::vector<std::span<const std::byte>> pieces{first_};
        for (std::size_t at = beginning.size(); at < body.size(); at += kBlockBytes) {
            pieces.push_back(body.subspan(at, std::min(kBlockBytes, body.size() - at)));
        }
        for (std::size_t done = 0; done < pieces.size(); done += blocks_.size()) {
            putBlocks(std::span(pieces).subspan(done, std::min(blocks_.size(), pieces.size() - done)));
        }
    }

    void end() { file_.write(bytesOf(std::array{0U, XXH32_digest(&content_)})); }

private:
    static constexpr std::size_t kBlockBytes = std::size_t{1} << 20;
    static constexpr std::size_t kWord = sizeof(std::uint32_t);

    struct Block {
        std::vector<std::byte> room;
        std::size_t size = 0;

        void pack(std::span<const std::byte> piece) {
            constexpr std::uint32_t kAsItIs = 1U << 31;
            room.resize(kBlockBytes + (2 * kWord));
            const auto whole = static_cast<int>(piece.size());
            const int packed = LZ4_compress_default(reinterpret_cast<const char*>(piece.data()),
                                                    reinterpret_cast<char*>(&room[kWord]), whole, whole - 1);
            const auto bytes = static_cast<std::uint32_t>(packed > 0 ? packed : whole);
            if (packed <= 0) {
                std::ranges::copy(piece, &room[kWord]);
            }
            std::ranges::copy(bytesOf(packed > 0 ? bytes : bytes | kAsItIs), room.data());
            std::ranges::copy(bytesOf(XXH32(&room[kWord], bytes, 0)), &room[kWord + bytes]);
            size = bytes + (2 * kWord);
        }
    };

    void putBlocks(std::span<const std::span<const std::byte>> pieces) {
        // Job 0 adds all pieces to the content's checksum, in order. Each other job compresses one piece.
        inParallel(
            pieces.size() + 1,
            [&](std::size_t job) {
                if (job > 0) {
                    blocks_[job - 1].pack(pieces[job - 1]);
                    return;
                }
                for (const std::span<const std::byte> piece : pieces) {
                    XXH32_update(&content_, piece.data(), piece.size());
                }
            },
            pieces.size() > 2 ? threads_ : 1);
        for (const Block& block : std::span(blocks_).first(pieces.size())) {
            file_.write(std::span(block.room).first(block.size));
        }
    }

    WritableFile& file_;
    unsigned threads_ = std::min(threadCount(), 8U);
    XXH32_state_t content_{};
    std::vector<std::byte> first_;
    std::array<Block, 32> blocks_;
};

Writer::Writer(const std::filesystem::path& path, Compression compression)
    : file_(path), lz4_(compression == Compression::Lz4 ? std::make_unique<Lz4Frame>(file_) : nullptr) {}

Writer::~Writer() = default;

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
            file_.write(bytesOf(header));
            file_.write(body);
        }
    } catch (const DeviceError&) {
        file_.cutTo(before);
        throw;
    }
}

void Writer::close() {
    if (lz4_) {
        lz4_->end();
    }
}

}  // namespace beambench::db::midas
