#pragma once

// VICP, LeCroy's protocol over TCP. A message is one or more blocks, each with this header in front.

#include <cstdint>
#include <string>

#include "drivers/wire/bytes.hpp"

namespace beambench::wire::vicp {

inline constexpr std::uint16_t kPort = 1861;
inline constexpr std::uint8_t kVersion = 1;

// The flags.
inline constexpr std::uint8_t kData = 0x80;
inline constexpr std::uint8_t kClear = 0x10;
inline constexpr std::uint8_t kEnd = 0x01;

struct Header {
    static constexpr std::size_t kBytes = 8;

    std::uint8_t flags = 0;
    std::uint8_t sequence = 0;  ///< from 1 to 255; a reply has that of its query, or 0 from an old oscilloscope
    std::uint32_t size = 0;
    std::uint8_t version = kVersion;

    [[nodiscard]] static Header parse(std::span<const std::byte> bytes) {
        const HeaderFields fields{bytes, true};
        return {fields.at<std::uint8_t>(0), fields.at<std::uint8_t>(2), fields.at<std::uint32_t>(4),
                fields.at<std::uint8_t>(1)};
    }

    [[nodiscard]] std::string bytes() const {
        std::string all{static_cast<char>(flags), static_cast<char>(version), static_cast<char>(sequence)};
        all.resize(kBytes);
        store(size, &all[4], true);
        return all;
    }
};

}  // namespace beambench::wire::vicp
