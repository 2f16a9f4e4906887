#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "beambench/errors.hpp"
#include "drivers/net/socket.hpp"
#include "drivers/wire/ipbus.hpp"

namespace beambench::utca {

struct RetryPolicy {
    std::chrono::milliseconds timeout{100};
    unsigned attempts = 20;
    /// If set, reads are sent with the packet id 0, which a board answers without counting it. They then never
    /// disturb the numbered packets of the board's owner.
    bool onlyLooks = false;
};

/// The board answered, but refused or failed an access to one of its addresses.
class BusError : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// An IPbus 2.0 client over UDP. It numbers its packets, so after a time-out it can ask the target whether the
/// request or the reply was lost: no transaction is ever executed twice. Failures throw DeviceError.
class IpbusClient {
public:
    IpbusClient(const ip::Endpoint& target, RetryPolicy policy);

    std::vector<std::uint32_t> read(std::uint32_t address, std::size_t count);
    void write(std::uint32_t address, std::span<const std::uint32_t> values);
    /// A port is one address with a queue behind it.
    std::vector<std::uint32_t> readPort(std::uint32_t address, std::size_t count);
    void writePort(std::uint32_t address, std::span<const std::uint32_t> values);
    /// Writes (old value & keep) | set to a register.
    void modifyBits(std::uint32_t address, std::uint32_t keep, std::uint32_t set);
    /// Returns nothing if the target has no configuration space.
    std::optional<std::uint32_t> readConfiguration(std::uint32_t address);

    /// Sets bits that restart the target's IPbus core, and waits for no reply. The client must have written
    /// something before, since a restart shows only in the packet ids.
    void requestRestart(std::uint32_t address, std::uint32_t bits);
    /// Waits until the target is back. It asks again if the request was lost, and returns false after `patience`.
    bool awaitRestart(std::chrono::milliseconds patience);

    /// For when another client is going to use the target: the next request first asks for its packet id.
    void forgetPacketId() { packetId_.reset(); }

    [[nodiscard]] const ip::Endpoint& target() const { return target_; }
    /// The number of time-outs so far. The client recovered from all of them, unless a call threw.
    [[nodiscard]] std::uint64_t retries() const { return retries_; }

private:
    using Words = std::vector<std::uint32_t>;

    Words readBlocks(wire::ipbus::Type type, std::uint32_t address, std::size_t count);
    void writeBlocks(wire::ipbus::Type type, std::uint32_t address, std::span<const std::uint32_t> values);
    /// The reply's data; throws unless the transaction succeeded and gave `expected` words.
    Words require(const Words& reply, std::uint32_t address, std::size_t expected) const;
    /// Returns the reply from its transaction header on.
    Words transact(wire::ipbus::Type type, std::size_t count, std::uint32_t address,
                   std::span<const std::uint32_t> data);
    /// Sends a request with the packet id 0. It must be safe to execute twice.
    std::optional<Words> askUnnumbered(Words request);
    std::optional<Words> askNumbered(Words request, bool mayRepeat);
    std::optional<std::uint32_t> askNextId(std::chrono::milliseconds timeout);
    void send(Words request);
    std::optional<Words> exchange(Words request, std::uint32_t replyHeader, std::chrono::milliseconds timeout,
                                  std::optional<std::uint32_t> transaction = std::nullopt);

    ip::Endpoint target_;
    RetryPolicy policy_;
    ip::UdpSocket socket_;
    std::optional<std::uint32_t> packetId_;
    std::uint32_t transactionId_;
    Words restartRequest_;
    std::uint64_t retries_ = 0;
};

}  // namespace beambench::utca
