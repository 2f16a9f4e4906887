#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace beambench::emulator {

/// Serves lines of text to any number of TCP clients, or on a pseudo-terminal, until it is destroyed.
class LineServer {
public:
    /// Answers one line, on the server's only thread. If it throws, the line gets no reply.
    using Handler = std::function<std::optional<std::string>(std::string_view)>;

    /// Port 0 takes any free one. Both constructors throw DeviceError.
    LineServer(Handler handler, const std::string& host, std::uint16_t port);
    explicit LineServer(Handler handler);
    LineServer(const LineServer&) = delete;
    LineServer& operator=(const LineServer&) = delete;
    ~LineServer();

    /// The server's address, in the form that the settings take.
    [[nodiscard]] const std::string& address() const { return address_; }

private:
    struct State;
    std::unique_ptr<State> state_;
    std::string address_;
};

}  // namespace beambench::emulator
