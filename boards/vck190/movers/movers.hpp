#pragma once

// The two data movers in the programmable logic, for any AXI stream. Vitis HLS compiles them as C++14.

#include "drivers/wire/vck190.hpp"

#ifdef __SYNTHESIS__
#define BEAMBENCH_PIPELINED _Pragma("HLS pipeline II=1")
#else
#define BEAMBENCH_PIPELINED
#endif

namespace beambench {
namespace vck190 {

/// Sends the points to the rows in turn. `ids` are the packet ids that the compiler gave the splitter's outputs.
/// An AXI stream cannot take back a word, so this mover cannot give up: a stuck tile leaves it running.
template <class Word, class Stream>
void sendPoints(const std::uint32_t* points, std::uint32_t count, std::uint64_t ids, Stream& out) {
    Word word;
    word.keep = word.strb = 0xF;
    for (std::uint32_t point = 0; point < count; ++point) {
        word.data = headerOf(idOfRow(ids, point % kRows));
        word.last = false;
        out.write(word);
        for (unsigned at = 0; at < kPointWords; ++at) {
            BEAMBENCH_PIPELINED
            word.data = points[(std::uint64_t{point} * kPointWords) + at];
            word.last = at == kPointWords - 1;
            out.write(word);
        }
    }
}

/// Stores a count of the packets, and then each packet whole, in the order of arrival. A packet of the wrong
/// length fails its checksum. The mover ends after `count` packets, or after `patience` cycles without a word.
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

}  // namespace vck190
}  // namespace beambench
