#pragma once

// The bulk messages and class requests of USBTMC.

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace beambench::wire::usbtmc {

inline constexpr std::uint8_t kClass = 0xFE;
inline constexpr std::uint8_t kSubclass = 3;

inline constexpr std::uint8_t kCommand = 1;
inline constexpr std::uint8_t kRead = 2;  ///< the request, and its reply

inline constexpr std::uint8_t kAbortOut = 1;  ///< each of these requests is polled with the next number
inline constexpr std::uint8_t kAbortIn = 3;
inline constexpr std::uint8_t kClear = 5;
inline constexpr std::uint8_t kSuccess = 1;
inline constexpr std::uint8_t kPending = 2;

struct Header {
    static constexpr std::size_t kBytes = 12;

    std::uint8_t message = 0;
    std::uint8_t tag = 0;    ///< never 0
    std::uint32_t size = 0;  ///< the payload's bytes; in a read request, the most that the host takes
    bool endsMessage = false;

    [[nodiscard]] std::array<std::uint8_t, kBytes> bytes() const {
        std::array<std::uint8_t, kBytes> all{message, tag, static_cast<std::uint8_t>(~tag)};
        for (std::size_t i = 0; i < 4; ++i) {
            all.at(4 + i) = static_cast<std::uint8_t>(size >> (8 * i));
        }
        all[8] = endsMessage ? 1 : 0;
        return all;
    }

    [[nodiscard]] static std::optional<Header> parse(std::span<const std::uint8_t> bytes) {
        if (bytes.size() < kBytes || (bytes[1] ^ bytes[2]) != 0xFF) {
            return std::nullopt;
        }
        Header header{bytes[0], bytes[1], 0, (bytes[8] & 1U) != 0};
        for (std::size_t i = 0; i < 4; ++i) {
            header.size |= std::uint32_t{bytes[4 + i]} << (8 * i);
        }
        return header;
    }
};

}  // namespace beambench::wire::usbtmc
