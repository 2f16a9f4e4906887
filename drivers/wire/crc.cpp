#include "drivers/wire/crc.hpp"

#include <isa-l/crc.h>
#include <zlib.h>

#include <algorithm>
#include <array>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "drivers/wire/crc.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/cache_control.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace beambench::wire::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// value * x^power, modulo the CRC-16's polynomial.
constexpr std::uint16_t shifted(std::uint32_t value, unsigned power) {
    for (; power > 0; --power) {
        value = (value << 1) ^ ((value & 0x8000U) != 0 ? 0x18005U : 0U);
    }
    return static_cast<std::uint16_t>(value);
}

constexpr auto kByteTable = [] {
    std::array<std::uint16_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        table[byte] = shifted(byte, 16);
    }
    return table;
}();

std::uint16_t crc16Bytewise(std::uint16_t crc, std::span<const std::uint8_t> bytes) {
    for (const std::uint8_t byte : bytes) {
        crc = static_cast<std::uint16_t>((crc << 8) ^ kByteTable[(crc >> 8) ^ byte]);
    }
    return crc;
}

#if HWY_TARGET != HWY_SCALAR

using Bytes = hn::FixedTag<std::uint8_t, 16>;
using Halves = hn::FixedTag<std::uint64_t, 2>;
using Block = hn::Vec<Halves>;

/// Converts between 16 bytes in memory and a polynomial whose highest term comes from the first byte.
HWY_INLINE hn::Vec<Bytes> reversed(hn::Vec<Bytes> bytes) {
    return hn::TableLookupBytes(bytes, hn::Sub(hn::Set(Bytes(), 15), hn::Iota(Bytes(), 0)));
}

HWY_INLINE Block loadBlock(const std::uint8_t* at) {
    return hn::BitCast(Halves(), reversed(hn::LoadU(Bytes(), at)));
}

/// Returns a polynomial that has the same remainder as block * x^Bits + next.
template <unsigned Bits>
HWY_INLINE Block fold(Block block, Block next) {
    constexpr std::array<std::uint64_t, 2> kFactors{shifted(1, Bits), shifted(1, Bits + 64)};
    const Block factors = hn::LoadU(Halves(), kFactors.data());
    return hn::Xor(hn::Xor(hn::CLMulLower(block, factors), hn::CLMulUpper(block, factors)), next);
}

#endif

std::uint16_t crc16(std::uint16_t crc, std::span<const std::uint8_t> bytes) {
#if HWY_TARGET != HWY_SCALAR
    // Four independent folds hide the multiplier's latency.
    constexpr std::size_t kStep = 64;
    if (bytes.size() >= kStep) {
        const std::array<std::uint64_t, 2> start{0, std::uint64_t{crc} << 48};
        Block a = hn::Xor(loadBlock(bytes.data()), hn::LoadU(Halves(), start.data()));
        Block b = loadBlock(&bytes[16]);
        Block c = loadBlock(&bytes[32]);
        Block d = loadBlock(&bytes[48]);
        for (bytes = bytes.subspan(kStep); bytes.size() >= kStep; bytes = bytes.subspan(kStep)) {
            a = fold<512>(a, loadBlock(bytes.data()));
            b = fold<512>(b, loadBlock(&bytes[16]));
            c = fold<512>(c, loadBlock(&bytes[32]));
            d = fold<512>(d, loadBlock(&bytes[48]));
        }
        std::array<std::uint8_t, 16> rest{};
        const Block all = fold<128>(fold<128>(fold<128>(a, b), c), d);
        hn::StoreU(reversed(hn::BitCast(Bytes(), all)), Bytes(), rest.data());
        crc = crc16Bytewise(0, rest);
    }
#endif
    return crc16Bytewise(crc, bytes);
}

/// The compiler vectorises this for each target.
void swapWords(const std::byte* from, std::size_t words, std::byte* to) {
    for (std::size_t i = 0; i < words; ++i) {
        const Word word = loadWord(from + (i * kWordBytes));
        std::memcpy(to + (i * kWordBytes), &word, kWordBytes);
    }
}

/// Does what swapWords() does, and also copies the words as they are to `copy`.
void swapAndCopy(const std::byte* from, std::size_t words, std::byte* swapped, std::byte* copy) {
    constexpr std::size_t kLine = 64;
    const std::size_t bytes = words * kWordBytes;
    const auto plainly = [&](std::size_t begin, std::size_t end) HWY_ATTR {
        std::memcpy(copy + begin, from + begin, end - begin);
        swapWords(from + begin, (end - begin) / kWordBytes, swapped + begin);
    };
    // Only whole lines of the cache can be written without reading them first.
    std::size_t at = std::min(bytes, (0 - reinterpret_cast<std::uintptr_t>(copy)) % kLine);
    plainly(0, at);
#if HWY_TARGET != HWY_SCALAR
    constexpr std::size_t kPrefetchBytes = 4096;
    const hn::CappedTag<std::uint8_t, kLine> d;
    const auto order = hn::Xor(hn::And(hn::Iota(d, 0), hn::Set(d, 15)), hn::Set(d, 7));
    for (; at + kLine <= bytes; at += kLine) {
        // A prefetch past the end is harmless, but C++ allows no pointer to there.
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        hwy::Prefetch(reinterpret_cast<const char*>(reinterpret_cast<std::uintptr_t>(from) + at + kPrefetchBytes));
        for (std::size_t i = at; i < at + kLine; i += hn::Lanes(d)) {
            const auto own = hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from + i));
            hn::Stream(own, d, reinterpret_cast<std::uint8_t*>(copy + i));
            hn::StoreU(hn::TableLookupBytes(own, order), d, reinterpret_cast<std::uint8_t*>(swapped + i));
        }
    }
#endif
    plainly(at, bytes);
}

}  // namespace
}  // namespace beambench::wire::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beambench::wire {

HWY_EXPORT(crc16);
HWY_EXPORT(swapWords);
HWY_EXPORT(swapAndCopy);

namespace {

std::uint32_t crc32Of(std::uint32_t crc, const void* bytes, std::size_t size) {
    return crc32_gzip_refl(crc, static_cast<const unsigned char*>(bytes), size);
}

/// Multiplies a CRC by x^(8 x bytes), modulo its polynomial. zlib takes long to find that power, and a stream has
/// only a few different lengths, so the powers are kept.
std::uint32_t followedByZeros(std::uint32_t crc, std::size_t bytes) {
    constexpr std::uint32_t kOne = 0x80000000;  // the highest bit stands for the lowest power
    constexpr std::uint32_t kPolynomial = 0xEDB88320;
    struct Power {
        std::size_t bytes = 0;
        std::uint32_t value = kOne;
    };
    thread_local std::array<Power, 61> powers;
    Power& power = powers[bytes % powers.size()];
    if (power.bytes != bytes) {
        power = {bytes, static_cast<std::uint32_t>(crc32_combine(kOne, 0, static_cast<z_off_t>(bytes)))};
    }
    std::uint32_t product = 0;
    for (std::uint32_t factor = power.value; crc != 0; crc <<= 1) {
        product ^= (crc >> 31) * factor;
        factor = (factor >> 1) ^ ((factor & 1U) * kPolynomial);
    }
    return product;
}

}  // namespace

std::uint16_t crc16(std::uint16_t crc, std::span<const std::byte> bytes) {
    return HWY_DYNAMIC_DISPATCH(crc16)(crc, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

void swapWords(std::span<const std::byte> from, std::byte* to) {
    HWY_DYNAMIC_DISPATCH(swapWords)(from.data(), from.size() / kWordBytes, to);
}

Crc32::Crc32(std::span<const std::byte> words) : bytes_(words.size()) {
    alignas(64) std::array<std::byte, 8192> swapped;  // It is small enough to stay in the first-level cache.
    while (!words.empty()) {
        const auto part = words.first(std::min(words.size(), swapped.size()));
        swapWords(part, swapped.data());
        value_ = crc32Of(value_, swapped.data(), part.size());
        words = words.subspan(part.size());
    }
}

Crc32::Crc32(std::span<const std::byte> words, std::byte* to) : bytes_(words.size()) {
    alignas(64) std::array<std::byte, 4096> swapped;
    while (!words.empty()) {
        // Every part but the first starts on a line of the cache.
        const auto part =
            words.first(std::min(words.size(), swapped.size() - (reinterpret_cast<std::uintptr_t>(to) % 64)));
        HWY_DYNAMIC_DISPATCH(swapAndCopy)(part.data(), part.size() / kWordBytes, swapped.data(), to);
        value_ = crc32Of(value_, swapped.data(), part.size());
        words = words.subspan(part.size());
        to += part.size();
    }
    hwy::FlushStream();
}

void Crc32::add(Word word) {
    value_ = crc32Of(value_, &word, kWordBytes);
    bytes_ += kWordBytes;
}

void Crc32::add(const Crc32& later) {
    value_ = followedByZeros(value_, later.bytes_) ^ later.value_;
    bytes_ += later.bytes_;
}

std::uint32_t Crc32::closedBy(Word trailer) const {
    return crc32Of(value_, &trailer, kWordBytes / 2);
}

}  // namespace beambench::wire
#endif
