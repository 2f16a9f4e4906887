#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "drivers/wire/crate_event.hpp"
#include "drivers/wire/crc.hpp"

namespace beambench::wire {

/// Waits for bytes and puts as many as it has into the span. 0 means that the stream has ended.
using ReadBytes = std::function<std::size_t(std::span<std::byte>)>;
/// Takes that many bytes from a stream that is in memory already, and shows them where they are. It gives fewer
/// only at the end of the stream.
using LendBytes = std::function<std::span<const std::byte>(std::size_t)>;
/// Gives 8-byte-aligned room of the size asked for, or an empty span to give up.
using Reserve = std::function<std::span<std::byte>(std::size_t)>;

inline constexpr std::size_t kMaxFramingBytes = (1 + amc13::kMaxBlocks * (amc13::kSlots + 2)) * kWordBytes;
/// The most room that the unpacker ever asks for, in bytes.
inline constexpr std::size_t kMaxEventBytes = (amc13::kSlots * kWordBytes * wfd5::kMaxWords) + kMaxFramingBytes;

/// A byte stream that can look ahead and take bytes back.
class Lookahead {
public:
    /// `lend` may be empty.
    Lookahead(ReadBytes read, LendBytes lend);

    /// Returns the next bytes without consuming them, or null if the stream ends first. They are valid until the
    /// next call.
    const std::byte* peek(std::size_t bytes);
    void skip(std::size_t bytes) { begin_ += bytes; }
    /// Drops what was peeked at, and returns how much that was.
    std::size_t discard();
    /// Returns less than the span's size only at the end of the stream.
    std::size_t read(std::span<std::byte> to);
    /// As read(), for whole words. It sets `crc` to the CRC of those that it could read.
    std::size_t readChecked(std::span<std::byte> to, Crc32& crc);
    /// Puts bytes back to be read again. At most one block may be put back at a time.
    void unread(std::span<const std::byte> bytes);

private:
    ReadBytes read_;
    LendBytes lend_;
    std::vector<std::byte> buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
};

/// Cuts the bytes of an AMC13's link into events. Pieces are read straight to their place in the board's payload.
class Unpacker {
public:
    /// The CRC-32s cover all but the event's last word, so a live reader can save time by not checking the CRC-16.
    /// A header that asks for more room than `mostBytes` is treated as garbage.
    Unpacker(ReadBytes read, bool checkCrc16, std::size_t mostBytes = kMaxEventBytes);
    /// For a stream in memory, whose bytes are then copied and checked in one pass.
    Unpacker(const LendBytes& lend, bool checkCrc16);
    Unpacker(const Unpacker&) = delete;
    Unpacker& operator=(const Unpacker&) = delete;

    /// Returns the next event, damaged or not, or nothing once the stream has ended. It may be called again after
    /// the stream has been reopened.
    std::optional<CrateEvent> next(const Reserve& reserve);

    /// The number of bytes that belonged to no event.
    [[nodiscard]] std::uint64_t skippedBytes() const { return skipped_; }

private:
    class Assembly;

    Unpacker(ReadBytes read, LendBytes lend, bool checkCrc16, std::size_t mostBytes);

    bool findEventStart();
    void passOver(std::size_t bytes);
    void retryFraming(const CrateEvent& event);

    Lookahead stream_;
    bool checkCrc16_;
    std::size_t mostBytes_;
    bool ended_ = false;
    std::uint64_t skipped_ = 0;
    std::size_t retried_ = 0;  ///< bytes that were put back, and that the previous event has already counted
};

}  // namespace beambench::wire
