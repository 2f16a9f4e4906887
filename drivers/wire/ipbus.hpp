#pragma once

// IPbus 2.0: a packet is one header word and then transactions.

#include <cstddef>
#include <cstdint>

#include "drivers/wire/words.hpp"

namespace beambench::wire::ipbus {

inline constexpr std::uint16_t kPort = 50001;
/// The largest packet, in words: the UDP payload of a 1500-byte Ethernet frame.
inline constexpr std::size_t kMaxPacketWords = 1472 / 4;
inline constexpr std::size_t kStatusWords = 16;
inline constexpr std::size_t kStatusNextHeader = 3;
inline constexpr std::uint32_t kMaxTransactionWords = 255;

/// The first word of an emulated board's configuration space: "EMUL". It lets the bench mark what it stores.
inline constexpr std::uint32_t kEmulatorSignature = 0x454D554C;

inline constexpr Field kVersion{31, 28};
inline constexpr Field kPacketId{23, 8};
inline constexpr Field kPacketType{3, 0};
inline constexpr Field kTransactionId{27, 16};
inline constexpr Field kWords{15, 8};
inline constexpr Field kType{7, 4};
inline constexpr Field kInfo{3, 0};

enum class PacketType : std::uint8_t { Control, Status, Resend };
enum class Type : std::uint8_t { Read, Write, ReadPort, WritePort, ModifyBits, Add, ReadConfiguration };
enum class Info : std::uint8_t {
    Success = 0,
    BadHeader = 1,
    ReadError = 4,
    WriteError = 5,
    ReadTimeout = 6,
    WriteTimeout = 7,
    Request = 15,
};

constexpr std::uint32_t packetHeader(std::uint32_t id, PacketType type) {
    return static_cast<std::uint32_t>(kVersion(2) | kPacketId(id) | 0xF0U | kPacketType(static_cast<Word>(type)));
}

constexpr bool isPacketHeader(std::uint32_t word) {
    return (word & 0xFF0000F0U) == 0x200000F0U;
}

constexpr std::uint32_t transactionHeader(std::uint32_t id, std::size_t words, Type type, Info info) {
    return static_cast<std::uint32_t>(kVersion(2) | kTransactionId(id) | kWords(words) |
                                      kType(static_cast<Word>(type)) | kInfo(static_cast<Word>(info)));
}

/// Id 0 is outside the sequence: such a packet is always taken, and cannot be asked for again.
constexpr std::uint32_t nextPacketId(std::uint32_t id) {
    return id == 0xFFFF ? 1 : id + 1;
}

}  // namespace beambench::wire::ipbus
