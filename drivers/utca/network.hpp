#pragma once

// The two kinds of socket that a crate and its instruments need. Failures to open one throw DeviceError.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace beambench::utca {

struct Endpoint {
    std::string host;
    std::uint16_t port = 0;

    /// "host" or "host:port". Throws InputError.
    static Endpoint parse(std::string_view text, std::uint16_t defaultPort);
    [[nodiscard]] std::string text() const;
    /// With the host as its number, so that all names of one host are the same. A name that is not found stays.
    [[nodiscard]] Endpoint resolved() const;
};

class UdpSocket {
public:
    explicit UdpSocket(const Endpoint& peer);
    UdpSocket(UdpSocket&& other) noexcept;
    UdpSocket& operator=(UdpSocket&& other) noexcept;
    ~UdpSocket();

    /// A datagram that cannot be sent counts as lost.
    void send(std::span<const std::byte> datagram);
    std::optional<std::size_t> receive(std::span<std::byte> to, std::chrono::steady_clock::time_point deadline);

    /// The MTU of the route to the peer.
    [[nodiscard]] int pathMtu() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

class TcpStream {
public:
    TcpStream(const Endpoint& peer, std::chrono::milliseconds timeout);
    TcpStream(TcpStream&& other) noexcept;
    TcpStream& operator=(TcpStream&& other) noexcept;
    ~TcpStream();

    /// Nothing if no byte came in time; 0 if the link has closed.
    std::optional<std::size_t> read(std::span<std::byte> to, std::chrono::milliseconds timeout);
    /// For short messages: it throws DeviceError rather than wait for room.
    void write(std::span<const std::byte> bytes);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace beambench::utca
