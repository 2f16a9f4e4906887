#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace beambench::wire {

static_assert(std::endian::native == std::endian::little, "samples are used where they were received");

using Word = std::uint64_t;
inline constexpr std::size_t kWordBytes = sizeof(Word);

/// Bits high:low of a word.
struct Field {
    unsigned high;
    unsigned low;

    [[nodiscard]] constexpr Word mask() const { return ~Word{0} >> (63 - high + low); }
    template <class T = std::uint32_t>
    [[nodiscard]] constexpr T of(Word word) const {
        return static_cast<T>((word >> low) & mask());
    }
    [[nodiscard]] constexpr bool isSet(Word word) const { return of<Word>(word) != 0; }
    /// The value's low bits, shifted to the field's place in a word.
    [[nodiscard]] constexpr Word operator()(Word value) const { return (value & mask()) << low; }
};

/// Words travel big-endian.
inline Word loadWord(const std::byte* at) {
    Word word = 0;
    std::memcpy(&word, at, sizeof word);
    return __builtin_bswap64(word);
}

inline void storeWord(std::byte* at, Word word) {
    word = __builtin_bswap64(word);
    std::memcpy(at, &word, sizeof word);
}

/// Undoes the wrap-around of a counter of `bits` bits: returns the value nearest to `near` that has the counter's
/// low bits.
constexpr std::int64_t unwrap(std::uint64_t counter, unsigned bits, std::int64_t near) {
    const unsigned spare = 64 - bits;
    return near + (static_cast<std::int64_t>((counter - static_cast<std::uint64_t>(near)) << spare) >> spare);
}

}  // namespace beambench::wire
