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

    /// For a protocol whose messages are no lines.
    struct Answer {
        std::size_t used = 0;  ///< how many of the bytes were a message; 0 if more must come
        std::string bytes;
        bool hangsUp = false;
    };
    /// Gets the bytes that a client has sent and that were not used yet.
    using ByteHandler = std::function<Answer(std::string_view)>;
    [[nodiscard]] static ByteHandler byLines(Handler handler);

    /// Port 0 takes any free one. All constructors throw DeviceError.
    LineServer(const std::string& host, std::uint16_t port, ByteHandler handler);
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
