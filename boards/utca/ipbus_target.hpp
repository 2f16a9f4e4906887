#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace beambench::emulator {

/// A board's registers. For an address that the board lacks, `read` gives no value and `write` gives false: a bus
/// error.
struct Bus {
    std::function<std::optional<std::uint32_t>(std::uint32_t address)> read;
    std::function<bool(std::uint32_t address, std::uint32_t value)> write;
    /// Asked before each access, if it is set.
    std::function<bool(std::uint32_t address)> timesOut;
};

/// The board's end of IPbus 2.0, without the socket.
class IpbusTarget {
public:
    explicit IpbusTarget(Bus bus) : bus_(std::move(bus)) {}

    /// Returns the reply to a datagram, in the byte order of the wire. It is empty if the datagram is dropped.
    std::vector<std::uint32_t> answer(std::span<const std::byte> datagram);

    /// As after power-up: it expects the packet id 1, and has no stored replies.
    void restart() { *this = IpbusTarget(bus_); }

private:
    using Words = std::vector<std::uint32_t>;

    Words control(const Words& request, bool swapped);
    [[nodiscard]] Words status() const;
    /// Consumes one transaction. Returns false when the packet must end.
    bool execute(std::span<const std::uint32_t>& request, Words& reply) const;

    Bus bus_;
    std::uint32_t nextId_ = 1;
    struct Stored {
        std::uint32_t id;
        Words reply;
    };
    std::deque<Stored> stored_;
    std::array<std::uint32_t, 4> lastHeaders_{};
};

}  // namespace beambench::emulator
