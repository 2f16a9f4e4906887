#pragma once

// A Device on another host: the board's Arm core serves it, and the desktop connects.

#include <memory>
#include <mutex>
#include <thread>

#include "drivers/net/socket.hpp"
#include "drivers/wire/vck190_device.hpp"

namespace beambench::vck190 {

inline constexpr std::uint16_t kLinkPort = 5190;

/// `timeout` is the longest silence: a busy server sends heartbeats. A link that has dropped is opened again.
[[nodiscard]] std::unique_ptr<Device> connectDevice(const std::string& host, std::uint16_t port,
                                                    ip::Timeout timeout);

/// Serves a device until it is destroyed. Clients take turns, one launch at a time.
class LinkServer {
public:
    static constexpr std::size_t kMaxClients = 16;

    /// Throws DeviceError.
    LinkServer(Device& device, const std::string& host, std::uint16_t port);

    /// The server's address, in the form that the setting aie.device takes.
    [[nodiscard]] const std::string& address() const { return address_; }

private:
    void acceptClients(const std::stop_token& stop);
    void converse(const ip::TcpStream& client, const std::stop_token& stop);

    Device& device_;
    std::mutex deviceMutex_;
    ip::TcpListener listener_;
    std::string address_;
    std::jthread acceptor_;
};

}  // namespace beambench::vck190
