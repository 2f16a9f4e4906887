#pragma once

#include <cstdint>

namespace beambench::db::midas {

struct EventHeader {
    std::uint16_t id = 0;
    std::uint16_t mask = 0;
    std::uint32_t serial = 0;
    std::uint32_t time = 0;
    std::uint32_t size = 0;  ///< of the body that follows, in bytes
};

inline constexpr std::uint16_t kFillEvent = 1;
/// Holds the Q histogram that is unfinished when a run ends.
inline constexpr std::uint16_t kHistogramEvent = 2;
/// Holds a fragment that came after its event had been written without it.
inline constexpr std::uint16_t kLateEvent = 3;
inline constexpr std::uint16_t kFirstEvent = 0x8000;
inline constexpr std::uint16_t kLastEvent = 0x8001;
inline constexpr std::uint16_t kMessageEvent = 0x8002;
inline constexpr std::uint16_t kMagicMask = 0x494D;

inline constexpr std::uint32_t kBanks16 = 0x01;
inline constexpr std::uint32_t kBanks32 = 0x11;
inline constexpr std::uint32_t kBanks32Aligned = 0x31;

enum class Type : std::uint8_t { U8 = 1, U16 = 4, I16 = 5, U32 = 6, F32 = 9, F64 = 10, I64 = 17 };

constexpr std::uint64_t padded(std::uint64_t bytes) {
    return (bytes + 7) / 8 * 8;
}

}  // namespace beambench::db::midas
