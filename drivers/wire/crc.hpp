#pragma once

#include <cstdint>
#include <span>

#include "drivers/wire/words.hpp"

namespace beambench::wire {

/// zlib's CRC-32 as the AMC13 and the WFD5 use it: over each word's bytes from the lowest up, which is the reverse
/// of their order on the wire.
class Crc32 {
public:
    Crc32() = default;
    /// The CRC of whole words, in the byte order of the wire.
    explicit Crc32(std::span<const std::byte> words);

    /// The same, and copies the words to `to`, which must be 8-byte aligned, in the same pass. The copy bypasses
    /// the cache.
    Crc32(std::span<const std::byte> words, std::byte* to);

    void add(Word word);
    /// Appends the words that `later` covers, without reading them again.
    void add(const Crc32& later);
    /// The CRC that belongs in the high half of `trailer`. It also covers the trailer's low half.
    [[nodiscard]] std::uint32_t closedBy(Word trailer) const;

private:
    std::uint32_t value_ = 0;
    std::size_t bytes_ = 0;
};

inline constexpr std::uint16_t kCrc16Start = 0xFFFF;

/// The event trailer's CRC: polynomial 0x8005, not reflected, no final XOR, over the bytes in wire order.
[[nodiscard]] std::uint16_t crc16(std::uint16_t crc, std::span<const std::byte> bytes);

/// Reverses the bytes of each word. `to` may be `from.data()`.
void swapWords(std::span<const std::byte> from, std::byte* to);

}  // namespace beambench::wire
