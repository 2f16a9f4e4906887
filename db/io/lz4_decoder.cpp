#include "db/io/lz4_decoder.hpp"

#include <lz4frame.h>

#include <array>
#include <bit>
#include <new>
#include <optional>

#include "db/io/bytes.hpp"

namespace beambench::db {
namespace {

constexpr std::uint32_t kFrameMagic = 0x184D2204;
constexpr std::size_t kMostHeldBytes = std::size_t{4} << 20;
constexpr std::size_t kLeastRoomBytes = std::size_t{64} << 10;

/// Run files use liblz4 because, unlike libarchive, it gives every block that comes before a damaged one.
class Lz4Decoder final : public Decoder {
public:
    explicit Lz4Decoder(const InputFile& file) : file_(file), pieces_(file) {
        if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) {
            throw std::bad_alloc();
        }
    }
    ~Lz4Decoder() override { LZ4F_freeDecompressionContext(context_); }

    std::size_t read(std::span<std::byte> to, std::string& fault) override {
        while (ready_.empty() && fault_.empty() && !(atFrameEnd_ && position() >= file_.size())) {
            ready_ = decodeMore();
        }
        if (ready_.empty()) {
            fault = fault_;
        }
        const std::size_t count = std::min(ready_.size(), to.size());
        std::copy_n(ready_.data(), count, to.data());
        ready_ = ready_.subspan(count);
        return count;
    }

    bool resume() override {
        const std::optional<std::uint64_t> next = resumes_ < kMaxDamagedPlaces ? findNextFrame() : std::nullopt;
        if (!next) {
            return false;
        }
        ++resumes_;
        LZ4F_resetDecompressionContext(context_);
        pieces_.seek(*next);
        waiting_ = {};
        wanted_ = 1;
        atFrameEnd_ = true;
        fault_.clear();
        return true;
    }

private:
    [[nodiscard]] std::uint64_t position() const { return pieces_.offset() - waiting_.size(); }

    /// Whether the frame that starts here has nothing but the checksum at its end to show damage.
    [[nodiscard]] bool isCheckedOnlyAtItsEnd() const {
        constexpr std::byte kBlockChecksums{0x10};
        constexpr std::byte kContentChecksum{0x04};
        std::array<std::byte, 1> flags{};
        const bool isAtHand = waiting_.size() > sizeof kFrameMagic;
        flags[0] = isAtHand ? waiting_[sizeof kFrameMagic] : std::byte{};
        return (isAtHand || file_.readAt(position() + sizeof kFrameMagic, flags) == 1) &&
               (flags[0] & (kBlockChecksums | kContentChecksum)) == kContentChecksum;
    }

    /// Returns content that may be handed out. It is empty if a fault has made what was decoded doubtful.
    std::span<const std::byte> decodeMore() {
        if (atFrameEnd_) {
            holdsBack_ = isCheckedOnlyAtItsEnd();
        }
        // A damaged block size may reach past the frame's end, so a search for the next frame starts early.
        searchFrom_ = position() + (atFrameEnd_ ? 1 : 0);
        std::size_t size = 0;
        do {
            content_.resize(std::max({content_.size(), kLeastRoomBytes, 2 * size}));
            size += decodeSome(std::span(content_).subspan(size));
            holdsBack_ = holdsBack_ && size <= kMostHeldBytes;
        } while (fault_.empty() && !atFrameEnd_ && (holdsBack_ || size == 0));
        const bool isDoubtful = holdsBack_ && !fault_.empty() && !isOnlyFrameCutShort();
        return std::span(content_).first(isDoubtful ? 0 : size);
    }

    /// Other programs write one frame for the whole file. If that is merely unfinished, its blocks are good.
    [[nodiscard]] bool isOnlyFrameCutShort() const {
        return searchFrom_ == 1 && !fault_.starts_with(kDamagedStream) && !findNextFrame();
    }

    // A liblz4 call that fails reports no output, not even what it decoded first. So output that is ready is
    // fetched without giving input, and a call with input gets no more than the one block that the library asked
    // for.
    std::size_t decodeSome(std::span<std::byte> to) {
        if (const std::size_t produced = decode(0, to); produced > 0 || !fault_.empty()) {
            return produced;
        }
        waiting_ = waiting_.empty() ? pieces_.next() : waiting_;
        if (waiting_.empty()) {
            fault_ = "the compressed stream has no end";
            return 0;
        }
        return decode(std::min(waiting_.size(), wanted_), to);
    }

    std::size_t decode(std::size_t input, std::span<std::byte> to) {
        std::size_t produced = to.size();
        const std::size_t result =
            LZ4F_decompress(context_, to.data(), &produced, waiting_.data(), &input, nullptr);
        if (LZ4F_isError(result) != 0) {
            fault_ = std::string(kDamagedStream) + LZ4F_getErrorName(result);
            return 0;
        }
        waiting_ = waiting_.subspan(input);
        atFrameEnd_ = input + produced > 0 ? result == 0 : atFrameEnd_;
        wanted_ = std::max<std::size_t>(result, 1);
        return produced;
    }

    [[nodiscard]] std::optional<std::uint64_t> findNextFrame() const {
        std::vector<std::byte> piece(kLeastRoomBytes);
        for (std::uint64_t at = searchFrom_;; at += piece.size() - sizeof kFrameMagic) {
            const std::string_view text = textOf(piece).substr(0, file_.readAt(at, piece));
            if (const std::size_t found = text.find(textOf(bytesOf(kFrameMagic)));
                found != std::string_view::npos) {
                return at + found;
            }
            if (text.size() < piece.size()) {
                return std::nullopt;
            }
        }
    }

    const InputFile& file_;
    FilePieces pieces_;
    std::span<const std::byte> waiting_;
    LZ4F_dctx* context_ = nullptr;
    std::size_t wanted_ = 1;
    bool atFrameEnd_ = true;
    bool holdsBack_ = false;  ///< the present frame's content waits for its checksum
    std::vector<std::byte> content_;
    std::span<const std::byte> ready_;
    std::string fault_;
    std::uint64_t searchFrom_ = 0;
    int resumes_ = 0;
};

}  // namespace

// A run file is recognized even with a flipped bit in its magic number, so that its later frames can be read.
bool isLz4(const InputFile& file) {
    constexpr std::byte kRunFileFlags{0x64};
    std::array<std::byte, sizeof kFrameMagic + 1> start{};
    const std::size_t got = file.readAt(0, start);
    const int flipped = std::popcount(load<std::uint32_t>(start.data()) ^ kFrameMagic);
    return got >= sizeof kFrameMagic && (flipped == 0 || (flipped == 1 && start.back() == kRunFileFlags));
}

std::unique_ptr<Decoder> makeLz4Decoder(const InputFile& file) {
    return std::make_unique<Lz4Decoder>(file);
}

}  // namespace beambench::db
