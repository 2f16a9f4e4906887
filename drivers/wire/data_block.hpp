#pragma once

// How instruments send binary data (IEEE 488.2): '#', a digit n, the length in n digits, the bytes and a newline.

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::wire {

struct DataBlock {
    /// What may stand in front of the '#', such as the command's name.
    static constexpr std::size_t kMostLeadingBytes = 64;

    std::size_t start = 0;  ///< where its bytes start in the reply
    std::size_t size = 0;

    [[nodiscard]] std::size_t end() const { return start + size; }

    /// Returns nothing if more of the reply must come to tell. Throws DeviceError if the reply holds no block.
    [[nodiscard]] static std::optional<DataBlock> findIn(std::string_view reply) {
        const std::size_t mark = reply.substr(0, kMostLeadingBytes).find_first_of("#\n");
        if (mark == std::string_view::npos ? reply.size() >= kMostLeadingBytes : reply[mark] != '#') {
            throw DeviceError("the reply is no block of data");
        }
        if (mark == std::string_view::npos || mark + 2 > reply.size()) {
            return std::nullopt;
        }
        const std::size_t digits = parseNumber<std::size_t>(reply.substr(mark + 1, 1)).value_or(0);
        if (mark + 2 + digits > reply.size()) {
            return std::nullopt;
        }
        const std::optional<std::size_t> size = parseNumber<std::size_t>(reply.substr(mark + 2, digits));
        if (!size) {
            throw DeviceError("the reply's block of data does not state its length");
        }
        return DataBlock{mark + 2 + digits, *size};
    }

    /// The bytes of the block in a reply that has ended. Throws DeviceError if some are missing.
    [[nodiscard]] static std::string contentOf(std::string reply) {
        const std::optional<DataBlock> block = findIn(reply);
        if (!block || block->end() > reply.size()) {
            throw DeviceError(fmt::format("the reply ends within its data, after {} bytes", reply.size()));
        }
        reply.resize(block->end());
        reply.erase(0, block->start);
        return reply;
    }

    [[nodiscard]] static std::string headFor(std::size_t size) { return fmt::format("#9{:09}", size); }
};

}  // namespace beambench::wire
