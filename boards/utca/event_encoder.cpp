#include "boards/utca/event_encoder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "boards/detector/random.hpp"
#include "boards/utca/fc7_model.hpp"
#include "drivers/wire/crc.hpp"

namespace beambench::emulator {
namespace {

using namespace wire;
using wfd5::Acquisition;
using wfd5::TriggerType;

constexpr Word kFirmwareVersion = 0x030101;
using wire::amc13::kCrossingsPerOrbit;
constexpr std::size_t kBlockWords = (amc13::kSlots * (amc13::kLongestPiece + 1)) + 4;

std::span<std::byte> bytesOf(std::span<Word> words) {
    return std::as_writable_bytes(words);
}

void put(Word& place, Word value) {
    place = __builtin_bswap64(value);
}

}  // namespace

/// One board's payload, handed out in pieces.
class EventEncoder::BoardStream {
public:
    BoardStream(const CrateDetector* detector, unsigned slot) : detector_(detector), slot_(slot) {
        for (unsigned c = 0; detector != nullptr && c < wfd5::kChannels; ++c) {
            inputs_.at(c) = detector->channelAt(slot, c);
        }
    }

    void start(const Trigger& trigger) {
        const BoardRecord& record = trigger.boards.at(slot_ - 1);
        parts_.clear();
        next_ = 0;
        doneOfPart_ = 0;
        crc_ = {};
        littleEndian_ = record.littleEndian;
        const bool sends = record.present && !hasFault(trigger.faults, Fault::Kind::MissingBoard, slot_);
        hitWords_.clear();
        if (sends && trigger.tracker && !record.empty) {
            trigger.tracker->record(slot_ - 1, trigger.firstShot, trigger.conditions.beam, hits_);
            encodeHits(hits_, hitWords_);
        }
        total_ = left_ = sends ? static_cast<std::uint32_t>(record.words() + hitWords_.size()) : 0;
        if (!sends) {
            return;
        }
        const Word number = trigger.number + record.numberShift +
                            (hasFault(trigger.faults, Fault::Kind::WrongTrigger, slot_) ? 1 : 0);
        const Word clock = trigger.clock + record.clockShift;
        const bool async = trigger.type == TriggerType::Readout;
        using namespace wfd5;
        add(board1::kSlot(slot_) | board1::kTrigger(number) | board1::kClockHigh(clock >> 32) |
            board1::kLength(total_));
        const Word common = board2::kEmpty(record.empty ? 1 : 0) | board2::kType(static_cast<Word>(trigger.type)) |
                            board2::kClockLow(clock) | board2::kSerial(record.serial);
        if (trigger.tracker) {
            add(common | board2::kBoardType(board2::kFc7));
            add(fc7Identity(*trigger.tracker));
            std::ranges::for_each(hitWords_, [&](Word word) { add(word); });
        } else {
            add(common | board2::kEnabled(record.enabled) | board2::kLittleEndian(record.littleEndian ? 1 : 0) |
                board2::kBoardType(board2::kWfd5) | board2::kAsync(async ? 1 : 0));
            add(kFirmwareVersion);
        }
        bool badChecksum = hasFault(trigger.faults, Fault::Kind::BadChecksum, slot_);
        for (unsigned c = 0; c < kChannels; ++c) {
            if (record.records(c)) {
                addChannel(trigger, record, c, number);
                add(channel_trailer::kVerdict(std::exchange(badChecksum, false) ? channel_trailer::kBadChecksum
                                                                                : 0) |
                    channel_trailer::kTicks(record.channels.at(c).words()));
            }
        }
        trailer_ = board_trailer::kTrigger(number) | board_trailer::kLength(total_);
    }

    [[nodiscard]] unsigned slot() const { return slot_; }
    [[nodiscard]] std::uint32_t left() const { return left_; }

    [[nodiscard]] Word pieceHeader(std::uint32_t block) const {
        using namespace amc13;
        return piece::kMore(pieceWords(left_) < left_ ? 1 : 0) | piece::kLater(block > 0 ? 1 : 0) |
               piece::kStatus(0xF) | piece::kSize(block == 0 ? total_ : pieceWords(left_)) | piece::kBlock(block) |
               piece::kSlot(slot_) | piece::kBoardId(1);
    }

    /// Writes the next piece and adds it to the block's CRC.
    void produce(std::span<const Shot> shots, std::span<Word> piece, Crc32& blockCrc) {
        left_ -= static_cast<std::uint32_t>(piece.size());
        const auto body = piece.first(piece.size() - (left_ == 0 ? 1 : 0));
        for (auto room = body; !room.empty();) {
            room = room.subspan(producePart(shots, room));
        }
        const Crc32 crc(bytesOf(body));
        crc_.add(crc);
        blockCrc.add(crc);
        if (left_ == 0) {
            const Word trailer = trailer_ | wfd5::board_trailer::kCrc(crc_.closedBy(trailer_));
            put(piece.back(), trailer);
            blockCrc.add(trailer);
        }
    }

private:
    struct Part {
        enum class Kind : std::uint8_t { Plain, SumLow, SumHigh, Samples, ChecksumLow, ChecksumHigh };
        Kind kind;
        Word value = 0;  ///< the word itself; for samples, their length in words
        std::size_t input = 0;
        std::uint32_t waveform = 0;
        std::uint32_t divider = BoardRecord::kFullRate;
    };
    using Kind = Part::Kind;

    void add(Word word, Kind kind = Kind::Plain) { parts_.push_back({kind, word}); }

    void addChannel(const Trigger& trigger, const BoardRecord& record, unsigned c, Word number) {
        using namespace wfd5;
        const Acquisition& shape = record.channels.at(c);
        const bool async = trigger.type == TriggerType::Readout;
        const auto type = static_cast<Word>(trigger.type);
        add(kHeaderMarker(1) | channel1::kTag(c) |
                (async ? channel1::kAsyncWaveforms(shape.waveforms) | channel1::kAsyncPretrigger(shape.gap)
                       : channel1::kGap(shape.gap) | channel1::kWaveforms(shape.waveforms)),
            Kind::SumHigh);
        add(channel2::kType(type) | channel2::kTrigger(number) |
                (async ? channel2::kAsyncBursts(shape.bursts) | channel2::kBursts(shape.storedBursts())
                       : channel2::kBursts(shape.bursts)),
            Kind::SumLow);
        for (std::uint32_t w = 0; w < shape.waveforms; ++w) {
            if (async) {
                add(waveform1::kCount(w) | waveform1::kAsyncType(type) | waveform1::kAsyncPretrigger(shape.gap) |
                        waveform1::kAsyncBursts(shape.bursts),
                    Kind::SumLow);
                add(kHeaderMarker(1) | waveform2::kAsyncWidth(1) |
                        waveform2::kAsyncClock(trigger.pulseClocks.at(w) + record.clockShift) |
                        waveform2::kAsyncIndexHigh(w >> 12),
                    Kind::SumHigh);
            } else {
                add(waveform1::kCount(shape.waveforms) | waveform1::kType(type) | waveform1::kBursts(shape.bursts),
                    Kind::SumLow);
                add(kHeaderMarker(1) | waveform2::kTag(c) | waveform2::kGap(shape.gap) | waveform2::kIndex(w),
                    Kind::SumHigh);
            }
            parts_.push_back({Kind::Samples, Word{2} * shape.bursts, inputs_.at(c), w, record.dividers.at(c)});
        }
        add(0, Kind::ChecksumLow);
        add(0, Kind::ChecksumHigh);
    }

    /// Returns the words written, which may be none.
    std::size_t producePart(std::span<const Shot> shots, std::span<Word> room) {
        const Part& part = parts_[next_];
        if (part.kind == Kind::Samples) {
            room = room.first(std::min<std::size_t>(room.size(), part.value - doneOfPart_));
            produceSamples(shots[part.waveform], part, room);
            doneOfPart_ += room.size();
            if (doneOfPart_ == part.value) {
                doneOfPart_ = 0;
                ++next_;
            }
            return room.size();
        }
        Word& half = checksum_.at(part.kind == Kind::SumHigh || part.kind == Kind::ChecksumHigh ? 1 : 0);
        if (part.kind == Kind::SumLow || part.kind == Kind::SumHigh) {
            half ^= part.value;
        }
        const bool isChecksum = part.kind == Kind::ChecksumLow || part.kind == Kind::ChecksumHigh;
        put(room.front(), isChecksum ? std::exchange(half, 0) : part.value);
        ++next_;
        return 1;
    }

    /// A slower clock picks some of the samples that the full rate would give.
    void digitize(const Shot& shot, const Part& part, std::span<std::int16_t> samples) {
        const std::size_t first = doneOfPart_ * wfd5::kSamplesPerWord;
        if (part.divider == BoardRecord::kFullRate) {
            detector_->digitize(shot, part.input, first, samples);
            return;
        }
        const auto atFullRate = [&](std::size_t i) { return (first + i) * part.divider / BoardRecord::kFullRate; };
        fullRate_.resize(atFullRate(samples.size()) - atFullRate(0));
        detector_->digitize(shot, part.input, atFullRate(0), fullRate_);
        for (std::size_t i = 0; i < samples.size(); ++i) {
            samples[i] = fullRate_[atFullRate(i) - atFullRate(0)];
        }
    }

    void produceSamples(const Shot& shot, const Part& part, std::span<Word> words) {
        const auto bytes = bytesOf(words);
        digitize(shot, part,
                 {reinterpret_cast<std::int16_t*>(bytes.data()), words.size() * wfd5::kSamplesPerWord});
        std::array<Word, 2> sums{};
        std::array<Word, 2> pair{};
        std::size_t at = 0;
        for (; at + sizeof pair <= bytes.size(); at += sizeof pair) {
            std::memcpy(pair.data(), &bytes[at], sizeof pair);
            sums = {sums[0] ^ pair[0], sums[1] ^ pair[1]};
        }
        if (at < bytes.size()) {
            std::memcpy(pair.data(), &bytes[at], kWordBytes);
            sums[0] ^= pair[0];
        }
        checksum_.at(doneOfPart_ % 2) ^= sums[0];
        checksum_.at(1 - (doneOfPart_ % 2)) ^= sums[1];
        if (!littleEndian_) {
            swapWords(bytes, bytes.data());
        }
    }

    const CrateDetector* detector_;
    unsigned slot_;
    std::array<std::size_t, wfd5::kChannels> inputs_{};  ///< the detector's channel behind each input
    std::vector<Part> parts_;
    std::vector<std::int16_t> fullRate_;
    StationHits hits_;
    std::vector<Word> hitWords_;
    std::size_t next_ = 0;
    std::size_t doneOfPart_ = 0;
    std::uint32_t total_ = 0;
    std::uint32_t left_ = 0;
    bool littleEndian_ = true;
    std::array<Word, 2> checksum_{};
    Word trailer_ = 0;
    Crc32 crc_;
};

EventEncoder::EventEncoder(const CrateDetector* detector) : detector_(detector), block_(kBlockWords) {
    for (unsigned slot = 1; slot <= amc13::kSlots; ++slot) {
        boards_.emplace_back(detector, slot);
    }
}

EventEncoder::~EventEncoder() = default;

std::size_t EventEncoder::eventBytes(const Trigger& trigger) {
    std::size_t words = 2;
    std::size_t blocks = 1;
    for (const BoardRecord& board : trigger.boards) {
        std::size_t pieces = 0;
        for (auto left = static_cast<std::uint32_t>(board.present ? board.words() : 0); left > 0; ++pieces) {
            words += 1 + amc13::pieceWords(left);
            left -= amc13::pieceWords(left);
        }
        blocks = std::max(blocks, pieces);
    }
    return (words + 2 * blocks) * kWordBytes;
}

void EventEncoder::shoot(const Trigger& trigger) {
    const Acquisition longest = trigger.longest();
    shots_.resize(std::max<std::size_t>(shots_.size(), longest.waveforms));
    for (std::uint32_t w = 0; w < longest.waveforms; ++w) {
        detector_->shootFor(trigger, w, shots_[w]);
    }
}

bool EventEncoder::sendGarbage(const Trigger& trigger, const Sink& sink) {
    Random random(detector_ != nullptr ? detector_->seed() : 0, Purpose::Faults, {trigger.number});
    for (auto left = static_cast<std::size_t>(findFault(trigger.faults, Fault::Kind::Garbage).value_or(0));
         left > 0;) {
        std::ranges::generate(block_, [&] { return random.bits(); });
        const auto bytes = bytesOf(block_).first(std::min(left, block_.size() * kWordBytes));
        if (!sink(bytes)) {
            return false;
        }
        left -= bytes.size();
    }
    return true;
}

void EventEncoder::encode(const Trigger& trigger, const Sink& sink) {
    using namespace amc13;
    if (findFault(trigger.faults, Fault::Kind::SkipTrigger) || !sendGarbage(trigger, sink)) {
        return;
    }
    shoot(trigger);
    for (BoardStream& board : boards_) {
        board.start(trigger);
    }
    const auto unfinished = [&] {
        return static_cast<Word>(
            std::ranges::count_if(boards_, [](const BoardStream& b) { return b.left() > 0; }));
    };
    const Word crossing = trigger.clock % kCrossingsPerOrbit;
    Crc32 crc;
    std::uint16_t eventCrc = kCrc16Start;
    std::size_t eventWords = 0;

    for (std::uint32_t number = 0; number == 0 || unfinished() > 0; ++number) {
        std::size_t size = 0;
        if (number == 0) {
            put(block_[size++], kMarker(header::kMark) | header::kEventType(1) | header::kTrigger(trigger.number) |
                                    header::kCrossing(crossing) | header::kSource(trigger.sourceId) |
                                    header::kLowByte);
        }
        put(block_[size++], block::kMarker(block::kMark) | block::kBoards(unfinished()) |
                                block::kOrbit(trigger.clock / kCrossingsPerOrbit));
        for (const BoardStream& board : boards_ | std::views::filter(&BoardStream::left)) {
            put(block_[size++], board.pieceHeader(number));
        }
        crc.add(Crc32(bytesOf(std::span(block_).first(size))));

        std::array<std::size_t, kSlots> flips{};  // the word to damage in each board's piece; 0 for none
        for (BoardStream& board : boards_) {
            if (const std::size_t words = pieceWords(board.left()); words > 0) {
                board.produce(shots_, std::span(block_).subspan(size, words), crc);
                if (number == 0 && hasFault(trigger.faults, Fault::Kind::BadCrc, board.slot())) {
                    flips.at(board.slot() - 1) = size + (words / 2);
                }
                size += words;
            }
        }
        Word last = block_trailer::kBlock(number) | block_trailer::kTrigger(trigger.number) |
                    block_trailer::kCrossing(crossing);
        last |= block_trailer::kCrc(crc.closedBy(last));
        crc.add(last);
        put(block_[size++], last);

        eventWords += size;
        eventCrc = crc16(eventCrc, bytesOf(std::span(block_).first(size)));
        if (unfinished() == 0) {
            const Word closing = kMarker(trailer::kMark) | trailer::kWords(eventWords + 1);
            put(block_[size], closing);
            eventCrc = crc16(eventCrc, bytesOf(std::span(block_).subspan(size, 1)));
            put(block_[size++], closing | trailer::kCrc(eventCrc));
        }
        for (const std::size_t flip : flips) {
            block_[flip] ^= flip != 0 ? 1 : 0;
        }
        if (!sink(bytesOf(std::span(block_).first(size)))) {
            return;
        }
    }
}

}  // namespace beambench::emulator
