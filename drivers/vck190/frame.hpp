#pragma once

// The messages of the TCP link. docs/vck190.md has their layout.

#include <bit>

#include "beambench/errors.hpp"
#include "drivers/net/socket.hpp"
#include "drivers/wire/vck190_device.hpp"

namespace beambench::vck190 {

static_assert(std::endian::native == std::endian::little);

enum class Message : std::uint8_t { Identify = 1, Launch, Reset, Busy, Done, Failed };

struct FrameHead {
    static constexpr std::uint32_t kMagic = 0x314B4256;  ///< "VBK1", where the digit is the version
    static constexpr std::uint32_t kMaxTextBytes = 1U << 16;

    std::uint32_t magic = kMagic;
    std::uint32_t message = 0;
    std::uint32_t items = 0;
    std::uint32_t textBytes = 0;
};

/// The items of a request are Records, and those of an answer are Replies.
template <class Item>
struct Frame {
    Message message = Message::Failed;
    std::vector<Item> items;
    std::string text;
};

template <class Item>
void sendFrame(const ip::TcpStream& socket, Message message, std::span<const Item> items, std::string_view text,
               ip::Timeout timeout) {
    text = text.substr(0, FrameHead::kMaxTextBytes);
    const FrameHead head{.message = static_cast<std::uint32_t>(message),
                         .items = static_cast<std::uint32_t>(items.size()),
                         .textBytes = static_cast<std::uint32_t>(text.size())};
    socket.write(std::as_bytes(std::span(&head, 1)), timeout);
    socket.write(std::as_bytes(items), timeout);
    socket.write(std::as_bytes(std::span(text)), timeout);
}

/// Allocates memory only as the bytes arrive, whatever size the header claims. Throws DeviceError.
template <class Item>
Frame<Item> receiveFrame(const auto& socket, ip::Timeout timeout) {
    constexpr std::size_t kPiece = 1U << 14;
    FrameHead head;
    socket.receive(std::as_writable_bytes(std::span(&head, 1)), timeout);
    if (head.magic != FrameHead::kMagic || head.message == 0 ||
        head.message > static_cast<unsigned>(Message::Failed)) {
        throw DeviceError("the other end does not speak version 1 of beambench's VCK190 link");
    }
    if (head.items > kMaxLaunchPoints || head.textBytes > FrameHead::kMaxTextBytes) {
        throw DeviceError("a message may have up to " + std::to_string(kMaxLaunchPoints) +
                          " points and 64 kB of text");
    }
    Frame<Item> frame{static_cast<Message>(head.message), {}, std::string(head.textBytes, '\0')};
    for (std::size_t done = 0; done < head.items; done = frame.items.size()) {
        frame.items.resize(std::min<std::size_t>(head.items, done + kPiece));
        socket.receive(std::as_writable_bytes(std::span(frame.items).subspan(done)), timeout);
    }
    socket.receive(std::as_writable_bytes(std::span(frame.text)), timeout);
    return frame;
}

/// The first word of the answer to Identify.
inline constexpr std::string_view kEmulatedMark = "emulated:";
inline constexpr std::string_view kRealMark = "real:";

}  // namespace beambench::vck190
