#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace beambench::bench::net {

/// The largest frame that a client may send.
inline constexpr std::size_t kMostRequestBytes = std::size_t{1} << 20;
/// The largest first frame of any other message.
inline constexpr std::size_t kMostHeadBytes = std::size_t{64} << 20;
/// The largest second frame. A fragment with all its raw data must fit.
inline constexpr std::size_t kMostDataBytes = std::size_t{1} << 30;

/// One message as it travels, in one or two frames. Copies of a packet share its data.
struct Packet {
    std::string head;                   ///< the greeting, and then a Protocol Buffers message
    std::string_view data;              ///< banks and waveforms as bare bytes; empty if there are none
    std::shared_ptr<const void> owner;  ///< keeps `data` alive

    [[nodiscard]] static Packet of(std::string head, std::string data) {
        const auto kept = std::make_shared<const std::string>(std::move(data));
        return {std::move(head), *kept, kept};
    }
};

}  // namespace beambench::bench::net
