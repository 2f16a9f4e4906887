#include "drivers/wire/unpacker.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

namespace beambench::wire {
namespace {

using namespace amc13;

constexpr std::size_t kMaxBlockBytes = (kSlots * (kLongestPiece + 1) + 2) * kWordBytes;
/// Reading this far ahead saves system calls on headers, and costs only a small copy.
constexpr std::size_t kReadAhead = 512;

Word wordAt(const std::byte* words, std::size_t index) {
    return loadWord(words + (index * kWordBytes));
}

bool isBlockHeader(Word word) {
    return block::kMarker.of(word) == block::kMark && block::kBoards.of(word) <= kSlots &&
           !block::kZero.isSet(word);
}

bool areFirstPieces(const std::byte* headers, std::size_t count) {
    std::uint32_t seen = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const Word word = wordAt(headers, i);
        const std::uint32_t slot = piece::kSlot.of(word);
        const std::uint32_t size = piece::kSize.of(word);
        if (slot < 1 || slot > kSlots || (seen >> slot & 1U) != 0 || piece::kLater.isSet(word) ||
            piece::kBlock.isSet(word) || size < wfd5::kBoardWords || size > wfd5::kMaxWords ||
            piece::kMore.isSet(word) != (size > kLongestPiece)) {
            return false;
        }
        seen |= 1U << slot;
    }
    return true;
}

}  // namespace

Lookahead::Lookahead(ReadBytes read, LendBytes lend)
    : read_(std::move(read)), lend_(std::move(lend)), buffer_(2 * kMaxBlockBytes) {}

const std::byte* Lookahead::peek(std::size_t bytes) {
    if (end_ - begin_ < bytes) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
        end_ -= std::exchange(begin_, 0);
    }
    while (end_ - begin_ < bytes) {
        const std::size_t got = read_(std::span(buffer_).subspan(end_, std::max(bytes - end_, kReadAhead)));
        if (got == 0) {
            return nullptr;
        }
        end_ += got;
    }
    return buffer_.data() + begin_;
}

std::size_t Lookahead::discard() {
    return end_ - std::exchange(begin_, end_);
}

std::size_t Lookahead::read(std::span<std::byte> to) {
    std::size_t done = std::min(to.size(), end_ - begin_);
    std::memcpy(to.data(), buffer_.data() + begin_, done);
    begin_ += done;
    while (done < to.size()) {
        const std::size_t got = read_(to.subspan(done));
        if (got == 0) {
            break;
        }
        done += got;
    }
    return done;
}

std::size_t Lookahead::readChecked(std::span<std::byte> to, Crc32& crc) {
    const auto wholeWords = [](std::span<const std::byte> bytes) {
        return bytes.first(bytes.size() / kWordBytes * kWordBytes);
    };
    const std::size_t held = (end_ - begin_ + kWordBytes - 1) / kWordBytes * kWordBytes;
    const std::span first = lend_ ? to.first(std::min(held, to.size())) : to;
    const std::size_t done = read(first);
    crc = Crc32(wholeWords(first.first(done)));
    if (done < first.size() || done == to.size()) {
        return done;
    }
    const std::span<const std::byte> lent = lend_(to.size() - done);
    const std::span<const std::byte> words = wholeWords(lent);
    crc.add(Crc32(words, &to[done]));
    std::ranges::copy(lent.subspan(words.size()), to.subspan(done + words.size()).begin());
    return done + lent.size();
}

void Lookahead::unread(std::span<const std::byte> bytes) {
    if (bytes.size() > begin_) {
        const std::size_t held = end_ - begin_;
        std::memmove(buffer_.data() + buffer_.size() - held, buffer_.data() + begin_, held);
        end_ = buffer_.size();
        begin_ = end_ - held;
    }
    begin_ -= bytes.size();
    std::memcpy(buffer_.data() + begin_, bytes.data(), bytes.size());
}

/// Assembles one event as its bytes arrive.
class Unpacker::Assembly {
public:
    /// The stream must be at an event's start, and the first block's headers must have been peeked at.
    Assembly(Lookahead& stream, bool checkCrc16) : stream_(stream), checkCrc16_(checkCrc16) {
        const std::size_t count = block::kBoards.of(wordAt(stream_.peek(2 * kWordBytes), 1));
        const std::byte* words = stream_.peek((2 + count) * kWordBytes);
        header_ = wordAt(words, 0);
        event_.trigger = header::kTrigger.of(header_);
        std::size_t blocks = 1;
        for (std::size_t i = 0; i < count; ++i) {
            const Word word = wordAt(words, 2 + i);
            event_.boards.at(piece::kSlot.of(word) - 1).bytes = piece::kSize.of(word) * std::uint32_t{kWordBytes};
            blocks = std::max<std::size_t>(blocks, (piece::kSize.of(word) / kPieceWords) + 1);
        }
        for (BoardIndex& board : event_.boards) {
            board.offset = payloadBytes_;
            payloadBytes_ += board.bytes;
        }
        framingRoom_ = (1 + blocks * (count + 2)) * kWordBytes;
    }

    [[nodiscard]] std::size_t roomNeeded() const { return payloadBytes_ + framingRoom_; }

    CrateEvent receive(std::span<std::byte> room) {
        event_.payload = room.first(payloadBytes_);
        framing_ = room.subspan(payloadBytes_);
        Crc32 first;
        takeFraming(1, first);
        wholeCrc_ = first;

        bool intact = receiveBlock(0);
        for (std::uint32_t number = 1; intact && boardsLeft() != 0; ++number) {
            intact = receiveBlock(number);
        }
        if (intact) {
            receiveTrailer();
        } else {
            event_.damage |= damage::kCutShort;
        }
        event_.framing = framing_.first(framingBytes_);
        for (std::size_t i = 0; i < kSlots; ++i) {
            BoardIndex& board = event_.boards.at(i);
            if (received_.at(i) < board.bytes) {
                // Bytes that an earlier event left in this memory must not be mistaken for data.
                std::ranges::fill(event_.payload.subspan(board.offset, board.bytes).subspan(received_.at(i)),
                                  std::byte{0});
            } else if (board.bytes != 0) {
                indexBoard(event_, board, boardCrcs_.at(i));
            }
        }
        reconcileBoards(event_);
        return event_;
    }

private:
    const std::byte* peekWords(std::size_t count) {
        const std::byte* words = stream_.peek(count * kWordBytes);
        ended_ = words == nullptr;
        return words;
    }

    [[nodiscard]] std::uint32_t wordsLeft(std::size_t index) const {
        return (event_.boards.at(index).bytes - received_.at(index)) / std::uint32_t{kWordBytes};
    }

    [[nodiscard]] std::uint32_t boardsLeft() const {
        std::uint32_t bits = 0;
        for (std::size_t i = 0; i < kSlots; ++i) {
            bits |= wordsLeft(i) != 0 ? 1U << i : 0;
        }
        return bits;
    }

    void account(std::span<const std::byte> bytes) {
        event_.wireBytes += bytes.size();
        crc16_ = checkCrc16_ ? crc16(crc16_, bytes) : crc16_;
    }

    /// Moves words that were peeked at to the event's framing.
    const std::byte* takeFraming(std::size_t count, Crc32& crc) {
        const auto words = framing_.subspan(framingBytes_, count * kWordBytes);
        framingBytes_ += stream_.read(words);
        account(words);
        crc = Crc32(words);
        return words.data();
    }

    /// Whether the headers name exactly the boards that have words left, with the right sizes.
    [[nodiscard]] bool continues(const std::byte* headers, std::size_t count, std::uint32_t number) const {
        std::uint32_t expected = boardsLeft();
        for (std::size_t i = 0; i < count; ++i) {
            const Word word = wordAt(headers, i);
            const std::uint32_t index = piece::kSlot.of(word) - 1;
            if (index >= kSlots || (expected >> index & 1U) == 0 || !piece::kLater.isSet(word) ||
                piece::kBlock.of(word) != number || piece::kSize.of(word) != pieceWords(wordsLeft(index))) {
                return false;
            }
            expected &= ~(1U << index);
        }
        return expected == 0;
    }

    /// Either the trigger number or the bunch crossing identifies a trailer, in case the other is damaged.
    [[nodiscard]] bool isTrailerOf(std::uint32_t number, Word word) const {
        return block_trailer::kBlock.of(word) == number &&
               (block_trailer::kTrigger.of(word) == (event_.trigger & 0xFFU) ||
                block_trailer::kCrossing.of(word) == header::kCrossing.of(header_));
    }

    /// Whether valid framing follows the block trailer at which the stream stands.
    bool framingGoesOn() {
        const std::byte* words = peekWords(2);
        return words != nullptr && (boardsLeft() != 0 ? isBlockHeader(wordAt(words, 1))
                                                      : kMarker.of(wordAt(words, 1)) == trailer::kMark);
    }

    bool receiveBlock(std::uint32_t number) {
        const std::byte* words = peekWords(1);
        if (words == nullptr || !isBlockHeader(wordAt(words, 0))) {
            return false;
        }
        const std::size_t count = block::kBoards.of(wordAt(words, 0));
        words = peekWords(1 + count);
        if (words == nullptr || (number > 0 && !continues(words + kWordBytes, count, number))) {
            return false;
        }
        Crc32 blockCrc;
        const std::byte* headers = takeFraming(1 + count, blockCrc) + kWordBytes;

        std::array<std::span<const std::byte>, kSlots> pieces{};
        for (std::size_t i = 0; i < count && !ended_; ++i) {
            pieces.at(i) = receivePiece(piece::kSlot.of(wordAt(headers, i)) - 1, blockCrc);
        }
        words = ended_ ? nullptr : peekWords(1);
        const Word last = words == nullptr ? 0 : wordAt(words, 0);
        // Whether hardware restarts this CRC at each block is not known, so both readings pass.
        wholeCrc_.add(blockCrc);
        const std::uint32_t sent = block_trailer::kCrc.of(last);
        const bool crcIsRight = sent == wholeCrc_.closedBy(last) || sent == blockCrc.closedBy(last);
        // Zeros in the data may look like a trailer, so a trailer with a wrong CRC counts only if the right word
        // follows it.
        if (words == nullptr || !isTrailerOf(number, last) || !(crcIsRight || framingGoesOn())) {
            // If bytes went missing, the next event starts inside these pieces.
            for (const auto bytes : pieces | std::views::take(count) | std::views::reverse) {
                if (!bytes.empty()) {
                    stream_.unread(bytes);
                    event_.wireBytes -= bytes.size();
                }
            }
            return false;
        }
        event_.damage |= crcIsRight ? 0 : damage::kBlockCrc;
        takeFraming(1, blockCrc);
        wholeCrc_.add(last);
        return true;
    }

    std::span<const std::byte> receivePiece(std::size_t index, Crc32& blockCrc) {
        const std::uint32_t left = wordsLeft(index);
        const auto room = event_.payload.subspan(std::size_t{event_.boards.at(index).offset} + received_.at(index),
                                                 pieceWords(left) * kWordBytes);
        const bool hasTrailer = pieceWords(left) == left;
        const auto covered = room.first(room.size() - (hasTrailer ? kWordBytes : 0));
        Crc32 crc;
        const std::size_t got = stream_.readChecked(covered, crc);
        const auto bytes = room.first(got < covered.size() ? got : got + stream_.read(room.subspan(got)));
        account(bytes);
        if (bytes.size() < room.size()) {
            ended_ = true;
            return bytes;
        }
        received_.at(index) += static_cast<std::uint32_t>(bytes.size());
        boardCrcs_.at(index).add(crc);
        blockCrc.add(crc);
        if (hasTrailer) {
            blockCrc.add(loadWord(bytes.last(kWordBytes).data()));
        }
        return bytes;
    }

    void receiveTrailer() {
        const std::byte* words = peekWords(1);
        if (words == nullptr || kMarker.of(wordAt(words, 0)) != trailer::kMark) {
            event_.damage |= ended_ ? damage::kCutShort : damage::kEventTrailer;
            return;
        }
        event_.trailer = wordAt(words, 0);
        stream_.skip(kWordBytes);
        std::array<std::byte, kWordBytes> blanked{};
        storeWord(blanked.data(), event_.trailer & ~trailer::kCrc(0xFFFF));
        account(blanked);
        if (trailer::kWords.of(event_.trailer) != event_.wireBytes / kWordBytes ||
            (checkCrc16_ && trailer::kCrc.of(event_.trailer) != crc16_)) {
            event_.damage |= damage::kEventTrailer;
        }
    }

    Lookahead& stream_;
    bool checkCrc16_;
    bool ended_ = false;
    CrateEvent event_;
    Word header_ = 0;
    std::uint32_t payloadBytes_ = 0;
    std::size_t framingRoom_ = 0;
    std::span<std::byte> framing_;
    std::size_t framingBytes_ = 0;
    std::array<std::uint32_t, kSlots> received_{};
    std::array<Crc32, kSlots> boardCrcs_{};
    Crc32 wholeCrc_;
    std::uint16_t crc16_ = kCrc16Start;
};

Unpacker::Unpacker(ReadBytes read, bool checkCrc16, std::size_t mostBytes)
    : Unpacker(std::move(read), {}, checkCrc16, mostBytes) {}

Unpacker::Unpacker(const LendBytes& lend, bool checkCrc16)
    : Unpacker(
          [lend](std::span<std::byte> to) {
              const std::span<const std::byte> lent = lend(to.size());
              std::ranges::copy(lent, to.begin());
              return lent.size();
          },
          lend, checkCrc16, kMaxEventBytes) {}

Unpacker::Unpacker(ReadBytes read, LendBytes lend, bool checkCrc16, std::size_t mostBytes)
    : stream_(
          [this, read = std::move(read)](std::span<std::byte> to) {
              // Bytes from before and after a break must never be joined.
              const std::size_t got = ended_ ? 0 : read(to);
              ended_ = got == 0;
              return got;
          },
          std::move(lend)),
      checkCrc16_(checkCrc16),
      mostBytes_(mostBytes) {}

bool Unpacker::findEventStart() {
    // The shortest event has four words.
    for (const std::byte* words = nullptr; (words = stream_.peek(4 * kWordBytes)) != nullptr; passOver(1)) {
        if (kMarker.of(wordAt(words, 0)) == header::kMark && isBlockHeader(wordAt(words, 1))) {
            const std::size_t count = block::kBoards.of(wordAt(words, 1));
            if (count == 0 && kMarker.of(wordAt(words, 3)) == trailer::kMark &&
                trailer::kWords.of(wordAt(words, 3)) == 4) {
                return true;
            }
            words = stream_.peek((2 + count) * kWordBytes);
            if (count != 0 && words != nullptr && areFirstPieces(words + (2 * kWordBytes), count) &&
                (mostBytes_ >= kMaxEventBytes || Assembly(stream_, checkCrc16_).roomNeeded() <= mostBytes_)) {
                return true;
            }
        }
        stream_.skip(1);
    }
    passOver(stream_.discard());
    return false;
}

void Unpacker::passOver(std::size_t bytes) {
    const std::size_t counted = std::min(bytes, retried_);
    retried_ -= counted;
    skipped_ += bytes - counted;
}

/// If a word of framing was cut short, the next event's first bytes may have been mistaken for the rest of it, and
/// for a trailer. This puts them back to be read again.
void Unpacker::retryFraming(const CrateEvent& event) {
    std::array<std::byte, 2 * kWordBytes> words{};
    std::ranges::copy(event.framing.last(kWordBytes), words.begin());
    storeWord(&words[kWordBytes], event.trailer);
    retried_ = (event.trailer != 0 ? words.size() : kWordBytes) - 1;
    stream_.unread(std::span(words).subspan(1, retried_));
}

std::optional<CrateEvent> Unpacker::next(const Reserve& reserve) {
    if (!findEventStart()) {
        ended_ = false;
        return std::nullopt;
    }
    Assembly assembly(stream_, checkCrc16_);
    const std::span<std::byte> room = reserve(assembly.roomNeeded());
    if (room.empty()) {
        return std::nullopt;
    }
    CrateEvent event = assembly.receive(room);
    event.wireBytes -= std::exchange(retried_, 0);
    if ((event.damage & (damage::kCutShort | damage::kEventTrailer)) != 0) {
        retryFraming(event);
    }
    return event;
}

}  // namespace beambench::wire
