#include "drivers/wire/crate_event.hpp"

#include <algorithm>
#include <string_view>

#include "drivers/wire/fc7.hpp"

namespace beambench::wire {
namespace {

using namespace wfd5;

/// Walks the channels, and returns whether they fill the board exactly.
bool indexChannels(const std::byte* payload, BoardIndex& board, Word flags) {
    const std::size_t end = std::size_t{board.offset} + board.bytes - kWordBytes;
    const bool async = board2::kAsync.isSet(flags);
    std::size_t at = board.offset + (3 * kWordBytes);
    for (unsigned c = 0; c < kChannels && !board2::kEmpty.isSet(flags); ++c) {
        if ((board2::kEnabled.of(flags) >> c & 1U) == 0) {
            continue;
        }
        if (end - at < kChannelWords * kWordBytes) {
            return false;
        }
        const Word first = loadWord(payload + at);
        const Word second = loadWord(payload + at + kWordBytes);
        const Acquisition shape{.bursts = (async ? channel2::kAsyncBursts : channel2::kBursts).of(second),
                                .waveforms = (async ? channel1::kAsyncWaveforms : channel1::kWaveforms).of(first)};
        if (kHeaderMarker.of(first) != 1 || shape.words() * kWordBytes > end - at) {
            return false;
        }
        ChannelIndex& channel = board.channels.at(c);
        channel = {.offset = static_cast<std::uint32_t>(at),
                   .waveforms = shape.waveforms,
                   .samples = shape.bursts * kBurstSamples,
                   .enabled = true};
        at += shape.words() * kWordBytes;
        channel.badChecksum =
            channel_trailer::kVerdict.of(loadWord(payload + at - kWordBytes)) == channel_trailer::kBadChecksum;
    }
    return at == end;
}

/// Returns whether every word of a tracker's board is a hit of its straws or of its start counter.
bool indexHits(const CrateEvent& event, BoardIndex& board, Word third) {
    board.logicBoards = fc7::board3::kLogicBoards.of(third);
    const std::span<const std::byte> words = event.hitWords(board);
    bool areHits = board.logicBoards >= 1 && board.logicBoards <= fc7::kLogicBoards &&
                   words.size() / kWordBytes <= std::size_t{board.logicBoards} * fc7::kMostHitsOnLogicBoard;
    for (std::size_t at = 0; areHits && at < words.size(); at += kWordBytes) {
        const Word word = loadWord(&words[at]);
        areHits = fc7::hit::kKind.of(word) == fc7::hit::kOfStartCounter ||
                  (fc7::hit::kKind.of(word) == fc7::hit::kOfStraw &&
                   fc7::hit::kStraw.of(word) < board.logicBoards * fc7::kStrawsOnLogicBoard);
    }
    return areHits;
}

void reject(CrateEvent& event, BoardIndex& board, std::uint32_t reason) {
    board = {.offset = board.offset, .bytes = board.bytes};
    event.damage |= reason;
}

BoardIndex* firstSound(CrateEvent& event) {
    auto* const found = std::ranges::find_if(event.boards, &BoardIndex::sound);
    return found == event.boards.end() ? nullptr : &*found;
}

}  // namespace

std::string damage::describe(std::uint32_t flags) {
    constexpr std::array<std::string_view, 12> kNames{
        "board_crc", "missing_channels", "board_layout", "trigger_mismatch", "channel_checksum", "cut_short",
        "block_crc", "event_trailer",    "out_of_order", "incomplete",       "clock_mismatch",   "late"};
    std::string text;
    for (std::size_t bit = 0; bit < kNames.size(); ++bit) {
        if ((flags >> bit & 1U) != 0) {
            text.append(text.empty() ? "" : "+").append(kNames.at(bit));
        }
    }
    return text;
}

const ChannelIndex* CrateEvent::channel(unsigned slot, unsigned channel) const {
    const ChannelIndex* index = channel < kChannels ? &board(slot).channels.at(channel) : nullptr;
    return index != nullptr && index->enabled && !index->badChecksum ? index : nullptr;
}

std::span<const std::byte> CrateEvent::hitWords(const BoardIndex& index) const {
    return index.logicBoards == 0
               ? std::span<const std::byte>()
               : payload.subspan(index.offset + (3 * kWordBytes), index.bytes - (kBoardWords * kWordBytes));
}

std::span<const std::int16_t> CrateEvent::samples(const ChannelIndex& channel, std::size_t waveform) const {
    const std::byte* first = payload.data() + channel.waveformOffset(waveform) + (kWaveformWords * kWordBytes);
    return {reinterpret_cast<const std::int16_t*>(first), channel.samples};
}

std::uint64_t CrateEvent::asyncClock(const ChannelIndex& channel, std::size_t waveform) const {
    return waveform2::kAsyncClock.of<Word>(loadWord(&payload[channel.waveformOffset(waveform) + kWordBytes]));
}

void CrateEvent::swapBigEndianSamples() const {
    for (const BoardIndex& index : boards) {
        for (const ChannelIndex& channel : index.channels) {
            for (std::size_t w = 0; w < channel.waveforms && !index.littleEndian; ++w) {
                const auto bytes = payload.subspan(channel.waveformOffset(w) + (kWaveformWords * kWordBytes),
                                                   channel.samples * sizeof(std::int16_t));
                swapWords(bytes, bytes.data());
            }
        }
    }
}

void indexBoard(CrateEvent& event, BoardIndex& board, const Crc32& crc) {
    const std::byte* begin = &event.payload[board.offset];
    const Word first = loadWord(begin);
    const Word flags = loadWord(begin + kWordBytes);
    const Word last = loadWord(begin + board.bytes - kWordBytes);
    if (crc.closedBy(last) != board_trailer::kCrc.of(last)) {
        reject(event, board, damage::kBoardCrc);
        return;
    }
    const Word third = loadWord(begin + (2 * kWordBytes));
    const bool isFc7 = board2::kBoardType.of(flags) == board2::kFc7;
    if (isFc7 && fc7::board3::kMark.of(third) != fc7::board3::kOurMark) {
        return;  // its layout is not known, so its payload only stays in the raw data
    }
    const std::size_t words = board.bytes / kWordBytes;
    const auto slot = static_cast<std::size_t>(&board - event.boards.data()) + 1;
    const std::uint32_t type = board2::kType.of(flags);
    if (board1::kLength.of(first) != words || board_trailer::kLength.of(last) != words ||
        board1::kSlot.of(first) != slot ||
        !(isFc7 ? indexHits(event, board, third) : indexChannels(event.payload.data(), board, flags))) {
        reject(event, board, damage::kBoardLayout);
        return;
    }
    board.sound = true;
    board.littleEndian = board2::kLittleEndian.isSet(flags);
    board.type = type <= static_cast<unsigned>(TriggerType::Readout) ? static_cast<TriggerType>(type)
                                                                     : TriggerType::Unknown;
    board.serial = board2::kSerial.of(flags);
    board.trigger = board1::kTrigger.of(first);
    board.clock = (board1::kClockHigh.of<Word>(first) << 32) | board2::kClockLow.of(flags);
    if (board_trailer::kTrigger(board.trigger) != board_trailer::kTrigger(board_trailer::kTrigger.of(last))) {
        reject(event, board, damage::kTriggerMismatch);
    } else if (std::ranges::any_of(board.channels, &ChannelIndex::badChecksum)) {
        event.damage |= damage::kChannelChecksum;
    }
}

void reconcileBoards(CrateEvent& event) {
    const BoardIndex* witness = firstSound(event);
    // A bad block CRC puts the event header in doubt, but the trigger number of a sound board has a CRC of its
    // own.
    if (witness != nullptr && (event.damage & (damage::kBlockCrc | damage::kCutShort)) != 0 &&
        std::ranges::none_of(event.boards,
                             [&](const BoardIndex& b) { return b.sound && b.trigger == event.trigger; })) {
        event.trigger = witness->trigger;
    }
    for (BoardIndex& board : event.boards) {
        if (board.sound && board.trigger != event.trigger) {
            reject(event, board, damage::kTriggerMismatch);
        }
    }
    witness = firstSound(event);
    if (witness == nullptr) {
        return;
    }
    event.type = witness->type;
    event.clock = witness->clock;
    for (BoardIndex& board : event.boards) {
        if (board.sound && board.type != event.type) {
            reject(event, board, damage::kTriggerMismatch);
        }
    }
}

CrateEvent indexPayloads(std::span<std::byte> payload) {
    CrateEvent event{.wireBytes = payload.size(), .payload = payload};
    for (std::size_t at = 0; at < payload.size();) {
        const Word first = payload.size() - at >= kWordBytes ? loadWord(&payload[at]) : 0;
        const std::uint32_t slot = board1::kSlot.of(first);
        const std::size_t bytes = board1::kLength.of(first) * kWordBytes;
        if (slot < 1 || slot > amc13::kSlots || event.board(slot).bytes != 0 || bytes < kBoardWords * kWordBytes ||
            bytes > payload.size() - at) {
            event.damage |= damage::kBoardLayout;
            break;
        }
        BoardIndex& board = event.boards.at(slot - 1);
        board = {.offset = static_cast<std::uint32_t>(at), .bytes = static_cast<std::uint32_t>(bytes)};
        indexBoard(event, board, Crc32(payload.subspan(at, bytes - kWordBytes)));
        at += bytes;
    }
    // Without an event header, the trigger number is the one that most boards have.
    std::ptrdiff_t most = 0;
    for (const BoardIndex& board : event.boards) {
        const auto agreeing = std::ranges::count_if(event.boards, [&](const BoardIndex& b) {
            return board.sound && b.sound && b.trigger == board.trigger;
        });
        if (agreeing > most) {
            most = agreeing;
            event.trigger = board.trigger;
        }
    }
    reconcileBoards(event);
    return event;
}

}  // namespace beambench::wire
