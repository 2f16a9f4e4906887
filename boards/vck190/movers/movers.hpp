#pragma once

// The two data movers in the programmable logic, for any AXI stream. Each gives up after `patience` cycles without
// a word, so that a lost packet or a stuck tile never leaves one running.

#include "drivers/wire/vck190.hpp"

#ifdef __SYNTHESIS__
#define BEAMBENCH_PIPELINED _Pragma("HLS pipeline II=1")
#else
#define BEAMBENCH_PIPELINED
#endif

namespace beambench::vck190 {

/// Sends the points to the rows in turn. `ids` are the packet ids that the compiler gave the splitter's outputs.
template <class Word, class Stream>
void sendPoints(const std::uint32_t* points, std::uint32_t count, std::uint64_t ids, std::uint32_t patience,
                Stream& out) {
    std::uint32_t idle = 0;
    for (std::uint32_t point = 0; point < count && idle < patience; ++point) {
        std::uint32_t packet[1 + kPointWords];  // NOLINT(modernize-avoid-c-arrays): synthesis needs a plain one
        packet[0] = headerOf(idOfRow(ids, point % kRows));
        for (unsigned at = 0; at < kPointWords; ++at) {
            BEAMBENCH_PIPELINED
            packet[1 + at] = points[(std::uint64_t{point} * kPointWords) + at];
        }
        for (unsigned at = 0; at <= kPointWords && idle < patience;) {
            BEAMBENCH_PIPELINED
            Word word;
            word.data = packet[at];
            word.last = at == kPointWords;
            word.keep = word.strb = 0xF;
            const bool sent = out.write_nb(word);
            at += sent ? 1 : 0;
            idle = sent ? 0 : idle + 1;
        }
    }
}

/// Stores a count of the packets, and then each packet whole, in the order of arrival. A packet of the wrong
/// length fails its checksum.
template <class Word, class Stream>
void receiveResults(Stream& in, std::uint32_t* replies, std::uint32_t count, std::uint32_t patience) {
    std::uint32_t received = 0;
    std::uint32_t idle = 0;
    for (unsigned at = 0; received < count && idle < patience;) {
        BEAMBENCH_PIPELINED
        Word word;
        if (!in.read_nb(word)) {
            ++idle;
            continue;
        }
        idle = 0;
        if (at < kReplyWords) {
            replies[1 + (std::uint64_t{received} * kReplyWords) + at++] = word.data;
        }
        if (word.last) {
            at = 0;
            ++received;
        }
    }
    replies[0] = received;
}

}  // namespace beambench::vck190
