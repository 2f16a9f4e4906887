#pragma once

// The IPv4 sockets of all drivers. Asio stays behind this header, since it is slow to compile. Failures throw
// DeviceError.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace beambench::ip {

using Timeout = std::chrono::milliseconds;

struct Endpoint {
    std::string host;
    std::uint16_t port = 0;

    /// Reads "host" or "host:port". Throws InputError.
    static Endpoint parse(std::string_view text, std::uint16_t defaultPort);
    [[nodiscard]] std::string text() const;
    /// The same endpoint with a numeric host, so that all names of one host compare equal. A name that cannot be
    /// found is kept.
    [[nodiscard]] Endpoint resolved() const;
};

/// Exchanges datagrams with one peer.
class UdpSocket {
public:
    explicit UdpSocket(const Endpoint& peer);
    UdpSocket(UdpSocket&& other) noexcept;
    UdpSocket& operator=(UdpSocket&& other) noexcept;
    ~UdpSocket();

    /// A datagram that cannot be sent is dropped without an error, as the network might drop it.
    void send(std::span<const std::byte> datagram);
    /// Returns the datagram's size, or nothing if none came before the deadline.
    std::optional<std::size_t> receive(std::span<std::byte> to, std::chrono::steady_clock::time_point deadline);

    /// The largest packet that the route to the peer carries, in bytes.
    [[nodiscard]] int pathMtu() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// A TCP connection. Every timeout is for one silence, not for the whole transfer.
class TcpStream {
public:
    TcpStream(const Endpoint& peer, Timeout timeout);
    TcpStream(TcpStream&& other) noexcept;
    TcpStream& operator=(TcpStream&& other) noexcept;
    ~TcpStream();

    /// Whether there is something to read, or the other end has closed the connection.
    [[nodiscard]] bool awaitInput(Timeout timeout) const;
    /// Reads what has arrived, and returns its size: nothing if no byte came in time, and 0 if the connection has
    /// closed.
    std::optional<std::size_t> read(std::span<std::byte> to, Timeout timeout);
    /// Fills all of `to`, or throws.
    void receive(std::span<std::byte> to, Timeout timeout) const;
    /// Sends all of `bytes`, or throws. By default it does not wait for room, which suits short messages.
    void write(std::span<const std::byte> bytes, Timeout timeout = {}) const;

private:
    friend class TcpListener;
    struct State;
    explicit TcpStream(std::unique_ptr<State> connected);

    std::unique_ptr<State> state_;
};

class TcpListener {
public:
    /// Port 0 takes any free one.
    explicit TcpListener(const Endpoint& own);
    ~TcpListener();

    [[nodiscard]] std::uint16_t port() const;
    /// Returns nothing if no client came in time.
    [[nodiscard]] std::optional<TcpStream> accept(Timeout timeout);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace beambench::ip
