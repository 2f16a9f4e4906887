#pragma once

// The two ends of a ZeroMQ link, each for one thread. Neither ever waits to send.
//
// Off loopback both refuse to work without keys. On loopback without keys, each end holds a claim, so that the
// other can ask the kernel which user it is.

#include <chrono>
#include <memory>
#include <optional>
#include <span>

#include "bench/net/keys.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/claim.hpp"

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
        std::string role;  ///< of its key, or of its user
        std::string bytes;
    };

    /// Only callers with one of these roles get through. Without keys, our own user has the first of them, and
    /// every other user has the role kWatch. Throws InputError and DeviceError.
    Listener(const Settings::Network& network, Port port, std::vector<std::string_view> roles);

    [[nodiscard]] std::optional<Message> receive(std::chrono::milliseconds timeout);
    /// It is dropped if the peer has gone, or does not read.
    void send(const std::string& peer, std::string_view bytes);

private:
    void admit();
    /// Empty if the caller has none of our roles.
    [[nodiscard]] std::string roleOf(std::span<const std::string> credentials) const;

    std::vector<std::string_view> roles_;
    std::string endpoint_;
    std::optional<Key> key_;
    std::optional<Claim> claim_;
    Context context_;
    Socket gate_;
    Socket socket_;
};

/// It connects, and connects again, by itself. Without keys, a front end connects only to its own user's run.
class Caller {
public:
    /// Throws InputError.
    Caller(const Settings::Network& network, Port port, std::string_view role);

    /// Returns false while there is no connection.
    bool send(std::string_view bytes);
    [[nodiscard]] std::optional<std::string> receive(std::chrono::milliseconds timeout);

private:
    void connect(const std::string& password);
    /// Without keys: starts a new connection, with a new password, when another process begins to listen.
    void followListener();

    Port port_;
    std::string endpoint_;
    double silenceSeconds_;
    std::optional<Key> key_;
    std::optional<Owner> listener_;
    std::chrono::steady_clock::time_point nextLook_;
    std::optional<Claim> proof_;  ///< held only while the listener is our own user's
    Context context_;
    Socket socket_;  ///< null while there is nobody to call
};

/// With its host as an IPv4 number. Throws InputError, which names the setting.
[[nodiscard]] utca::Endpoint resolve(std::string_view setting, const std::string& address,
                                     std::uint16_t usualPort);

}  // namespace beambench::bench::net
