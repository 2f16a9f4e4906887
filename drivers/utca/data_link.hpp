#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

#include "drivers/net/socket.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::utca {

/// Reads an AMC13's events over TCP, and connects again if the link drops. One thread reads; any thread may watch
/// it or close it.
class DataLink {
public:
    /// Throws DeviceError if the link does not open.
    explicit DataLink(ip::Endpoint peer, std::size_t largestEvent = wire::kMaxEventBytes);

    /// Waits for the next event. Returns nothing once the link was closed, or if `reserve` gave no room.
    std::optional<wire::CrateEvent> next(const wire::Reserve& reserve);
    void close() { closed_ = true; }

    /// How long the reader has now waited for a byte. Time spent waiting for room does not count.
    [[nodiscard]] std::chrono::duration<double> silence() const;
    [[nodiscard]] std::uint64_t drops() const { return drops_; }
    [[nodiscard]] std::uint64_t skippedBytes() const { return skippedBytes_; }

private:
    std::size_t read(std::span<std::byte> to);
    void reconnect();

    ip::Endpoint peer_;
    std::optional<ip::TcpStream> stream_;
    wire::Unpacker unpacker_;
    std::atomic<bool> closed_ = false;
    std::atomic<std::uint64_t> drops_ = 0;
    std::atomic<std::uint64_t> skippedBytes_ = 0;
    std::atomic<std::int64_t> silentTicks_ = 0;
};

}  // namespace beambench::utca
