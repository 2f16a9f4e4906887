#pragma once

// The two ends of a ZeroMQ link. Each is for one thread, and neither ever waits to send.
//
// An address that is not loopback needs keys. On loopback without keys, each end holds a Claim, so that the other
// end can ask the kernel which user it belongs to.

#include <chrono>
#include <memory>
#include <optional>
#include <span>

#include "bench/net/keys.hpp"
#include "bench/net/packet.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/claim.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench::net {

/// Front ends use the port of network.address, and clients the next one.
enum class Port : std::uint8_t { FrontEnds, Clients };

struct SocketCloser {
    void operator()(void* socket) const;
};
struct ContextCloser {
    void operator()(void* context) const;
};
using Socket = std::unique_ptr<void, SocketCloser>;
using Context = std::unique_ptr<void, ContextCloser>;

/// The server's end, which many callers share.
class Listener {
public:
    struct Message {
        std::string peer;  ///< ZeroMQ's name for the caller, to send the answer to
        std::string role;  ///< that the caller's key gives it, or without keys its user
        Packet packet;
    };

    /// Only callers with one of these roles get through. Without keys, our own user has the first of them, and
    /// every other user has the role kWatch. Throws InputError and DeviceError.
    Listener(const Settings::Network& network, Port port, std::vector<std::string_view> roles);

    [[nodiscard]] std::optional<Message> receive(std::chrono::milliseconds timeout);
    /// The packet is dropped if the peer has gone, or does not read.
    void send(const std::string& peer, const Packet& packet);

private:
    void admit();
    /// Empty if the caller has none of our roles.
    [[nodiscard]] std::string roleOf(std::span<const std::string> credentials) const;

    std::vector<std::string_view> roles_;
    std::string endpoint_;
    std::optional<Key> key_;
    std::optional<Claim> claim_;
    Context context_;
    Socket gate_;  ///< on which ZeroMQ asks whether to let a new caller in
    Socket socket_;
    RepeatedWarning warning_;
};

/// Receives ZeroMQ's reports on the connections of one socket. Destroy it before that socket.
class ConnectionMonitor {
public:
    struct Event {
        int kind = 0;   ///< one of ZMQ_EVENT_*
        int value = 0;  ///< a detail, whose meaning depends on the kind
    };

    ConnectionMonitor(const Context& context, const Socket& watched);
    ConnectionMonitor(const ConnectionMonitor&) = delete;
    ConnectionMonitor& operator=(const ConnectionMonitor&) = delete;
    ~ConnectionMonitor();

    [[nodiscard]] std::optional<Event> next() const;

private:
    void* watched_;
    Socket events_;
};

/// The end of a front end or a client. It connects, and reconnects, by itself, even after it was refused. Without
/// keys, a front end connects only to a run of its own user.
class Caller {
public:
    /// Throws InputError.
    Caller(const Settings::Network& network, Port port, std::string_view role);

    /// Returns false, and sends nothing, while there is no connection.
    bool send(const Packet& packet);
    [[nodiscard]] std::optional<Packet> receive(std::chrono::milliseconds timeout);

    /// Why the server does not let this caller in, and what to do. It is empty if the caller is connected, or if
    /// no server is there. send() brings it up to date.
    [[nodiscard]] const std::string& refusal() const { return refusal_; }

private:
    void connect(std::string password);
    void disconnect();
    /// After a refusal, or any other breach of its protocol, ZeroMQ never calls again. This opens a new socket
    /// then.
    void followConnection();
    void noteFailedHandshake(const ConnectionMonitor::Event& event);
    /// Without keys: starts a new connection, with a new password, when another process begins to listen.
    void followListener();

    Port port_;
    std::string endpoint_;
    double silenceSeconds_;
    std::optional<Key> key_;
    std::optional<Owner> listener_;
    std::chrono::steady_clock::time_point nextLook_;
    std::optional<Claim> proof_;  ///< shows the listener who we are; held only while it is our own user's
    Context context_;
    Socket socket_;  ///< null while there is nobody to call
    std::unique_ptr<ConnectionMonitor> monitor_;
    std::string password_;
    /// When to open a new socket, unless ZeroMQ has reconnected by then.
    std::optional<std::chrono::steady_clock::time_point> nextCall_;
    bool hasFailed_ = false;  ///< the last handshake failed
    std::string refusal_;
};

/// The address with its host as an IPv4 number. Throws InputError, which names the setting.
[[nodiscard]] ip::Endpoint resolve(std::string_view setting, const std::string& address, std::uint16_t usualPort);

}  // namespace beambench::bench::net
