#pragma once

// The two ends of a ZeroMQ link, each for one thread. Off loopback both refuse to work without keys. Neither ever
// waits to send.

#include <chrono>
#include <memory>
#include <optional>

#include "bench/net/keys.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench::net {

/// Its place after network.address.
enum class Port : std::uint8_t { FrontEnds, Windows };

struct Closer {
    void operator()(void* socket) const;
};
struct Ender {
    void operator()(void* context) const;
};
using Socket = std::unique_ptr<void, Closer>;
using Context = std::unique_ptr<void, Ender>;

class Listener {
public:
    struct Message {
        std::string peer;
        std::string role;  ///< of its key; without keys, the highest of those allowed
        std::string bytes;
    };

    /// Only callers with one of these roles get through. Throws InputError and DeviceError.
    Listener(const Settings::Network& network, Port port, std::vector<std::string_view> roles);

    [[nodiscard]] std::optional<Message> receive(std::chrono::milliseconds timeout);
    /// It is dropped if the peer has gone, or does not read.
    void send(const std::string& peer, std::string_view bytes);

private:
    void admit();

    std::vector<std::string_view> roles_;
    std::optional<Key> key_;
    Context context_;
    Socket gate_;
    Socket socket_;
};

/// It connects, and connects again, by itself.
class Caller {
public:
    /// Throws InputError.
    Caller(const Settings::Network& network, Port port, std::string_view role);

    /// Returns false while there is no connection.
    bool send(std::string_view bytes);
    [[nodiscard]] std::optional<std::string> receive(std::chrono::milliseconds timeout);

private:
    Context context_;
    Socket socket_;
};

/// With its host as an IPv4 number. Throws InputError, which names the setting.
[[nodiscard]] utca::Endpoint resolve(std::string_view setting, const std::string& address,
                                     std::uint16_t usualPort);

}  // namespace beambench::bench::net
