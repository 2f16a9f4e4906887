#pragma once

// TCP with the C library alone, as the server must build for a board that has nothing else. Failures throw
// DeviceError.

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace beambench::vck190 {

class Socket {
public:
    using Timeout = std::chrono::milliseconds;

    [[nodiscard]] static Socket connectTo(const std::string& host, std::uint16_t port, Timeout timeout);
    /// Port 0 is any.
    [[nodiscard]] static Socket listenOn(const std::string& host, std::uint16_t port);

    Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    ~Socket();

    [[nodiscard]] std::optional<Socket> accept(Timeout timeout) const;
    [[nodiscard]] std::uint16_t port() const;
    /// Whether there is something to read, or the other end has closed.
    [[nodiscard]] bool awaitInput(Timeout timeout) const;

    /// The timeout is for each silence, not for the whole.
    void receive(std::span<std::byte> to, Timeout timeout) const;
    void send(std::span<const std::byte> from, Timeout timeout) const;

private:
    explicit Socket(int descriptor) : descriptor_(descriptor) {}
    [[nodiscard]] bool await(short events, Timeout timeout) const;

    int descriptor_;
};

}  // namespace beambench::vck190
