#include "bench/net/socket.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <unistd.h>
#include <zmq.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench::net {
namespace {

constexpr std::uint16_t kUsualPort = 5570;
constexpr int kLingerMs = 200;
/// A key of 32 bytes, as text.
using KeyText = std::array<char, 41>;
constexpr const char* kNoPassword = "none";
/// ZeroMQ promises to ask who may come in only for a socket that has a domain.
constexpr const char* kZapDomain = "beambench";

void check(int result, std::string_view operation) {
    if (result < 0) {
        throw DeviceError(fmt::format("ZeroMQ failed {}: {}", operation, zmq_strerror(zmq_errno())));
    }
}

template <class Number>
void set(const Socket& socket, int option, Number value) {
    check(zmq_setsockopt(socket.get(), option, &value, sizeof value), "setting an option");
}

void set(const Socket& socket, int option, const std::string& value) {
    check(zmq_setsockopt(socket.get(), option, value.data(), value.size()), "setting a key");
}

Socket open(const Context& context, int type) {
    Socket socket(zmq_socket(context.get(), type));
    check(socket ? 0 : -1, "opening a socket");
    set(socket, ZMQ_LINGER, kLingerMs);
    return socket;
}

std::string endpointOf(const Settings::Network& network, Port port) {
    const ip::Endpoint where = resolve("network.address", network.address, kUsualPort);
    if (!where.host.starts_with("127.") && network.keys.empty()) {
        throw InputError(
            fmt::format("network.address: {} is not loopback, and so needs keys: make them with "
                        "`beambench keys --out DIR`, and set network.keys",
                        network.address));
    }
    if (where.port == 0 || where.port == UINT16_MAX) {
        throw InputError("network.address: the port must be from 1 to 65534");
    }
    return fmt::format("tcp://{}:{}", where.host, where.port + static_cast<int>(port));
}

std::string listenerClaim(const std::string& endpoint) {
    return "listener/" + endpoint;
}

/// Every user can list the names of claims, so a name must not give its password away. The password is a secret
/// key, and the name has its public key. Empty for text that is no key.
std::string callerClaim(const std::string& endpoint, const std::string& password) {
    KeyText shown{};
    if (password.size() + 1 != shown.size() || std::strlen(password.c_str()) != password.size() ||
        zmq_curve_public(shown.data(), password.c_str()) != 0) {
        return {};
    }
    return fmt::format("caller/{}/{}", shown.data(), endpoint);
}

bool isOwnUser(const std::optional<Owner>& owner) {
    return owner && owner->user == geteuid();
}

bool put(const Socket& socket, std::string_view bytes, bool more) {
    return zmq_send(socket.get(), bytes.data(), bytes.size(), ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) >= 0;
}

/// ZeroMQ sends the data from where it lies, and keeps it alive until then.
bool put(const Socket& socket, const Packet& packet) {
    if (packet.data.empty()) {
        return put(socket, packet.head, false);
    }
    using SharedData = std::shared_ptr<const void>;
    auto owner = std::make_unique<SharedData>(packet.owner);
    const auto release = [](void* /*data*/, void* kept) { delete static_cast<SharedData*>(kept); };
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): ZeroMQ only reads it
    char* data = const_cast<char*>(packet.data.data());
    zmq_msg_t frame;
    check(zmq_msg_init_data(&frame, data, packet.data.size(), release, owner.get()), "making a frame");
    std::ignore = owner.release();
    const bool isSent = put(socket, packet.head, true) && zmq_msg_send(&frame, socket.get(), ZMQ_DONTWAIT) >= 0;
    zmq_msg_close(&frame);
    return isSent;
}

/// A received frame, in ZeroMQ's own memory.
class Frame {
public:
    Frame() { zmq_msg_init(&frame_); }
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame() { zmq_msg_close(&frame_); }

    bool receiveFrom(const Socket& socket) { return zmq_msg_recv(&frame_, socket.get(), ZMQ_DONTWAIT) >= 0; }
    [[nodiscard]] bool isLast() const { return zmq_msg_more(&frame_) == 0; }
    [[nodiscard]] std::string_view bytes() {
        return {static_cast<const char*>(zmq_msg_data(&frame_)), zmq_msg_size(&frame_)};
    }
    /// The role that Listener::admit gave to the sender.
    [[nodiscard]] std::string role() const {
        const char* user = zmq_msg_gets(&frame_, "User-Id");
        return user != nullptr ? user : "";
    }

private:
    zmq_msg_t frame_{};
};

using Frames = std::vector<std::shared_ptr<Frame>>;

/// The frames of the next message, or none if no message is waiting.
Frames take(const Socket& socket) {
    constexpr std::size_t kMostFrames = 8;
    Frames frames;
    for (bool more = true; more;) {
        const auto frame = std::make_shared<Frame>();
        if (!frame->receiveFrom(socket)) {
            break;
        }
        more = !frame->isLast();
        if (frames.size() < kMostFrames) {
            frames.push_back(frame);
        }
    }
    return frames;
}

/// Nothing unless there are one or two frames.
std::optional<Packet> packetOf(std::span<const std::shared_ptr<Frame>> frames) {
    if (frames.empty() || frames.size() > 2) {
        return std::nullopt;
    }
    Packet packet{std::string(frames[0]->bytes())};
    if (frames.size() == 2) {
        packet.data = frames[1]->bytes();
        packet.owner = frames[1];
    }
    return packet;
}

}  // namespace

void SocketCloser::operator()(void* socket) const {
    zmq_close(socket);
}

void ContextCloser::operator()(void* context) const {
    while (zmq_ctx_term(context) != 0 && zmq_errno() == EINTR) {
    }
}

ip::Endpoint resolve(std::string_view setting, const std::string& address, std::uint16_t usualPort) {
    ip::Endpoint where = ip::Endpoint::parse(address, usualPort);
    const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(where.host.c_str(), nullptr, &wanted, &found); error != 0) {
        throw InputError(
            fmt::format("{}: '{}' has no IPv4 address: {}", setting, where.host, gai_strerror(error)));
    }
    std::array<char, INET_ADDRSTRLEN> number{};
    inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_addr, number.data(),
              number.size());
    freeaddrinfo(found);
    where.host = number.data();
    return where;
}

Listener::Listener(const Settings::Network& network, Port port, std::vector<std::string_view> roles)
    : roles_(std::move(roles)),
      endpoint_(endpointOf(network, port)),
      context_(zmq_ctx_new()),
      gate_(open(context_, ZMQ_REP)),
      socket_(open(context_, ZMQ_ROUTER)) {
    check(zmq_bind(gate_.get(), "inproc://zeromq.zap.01"), "to check callers");
    set(socket_, ZMQ_ZAP_DOMAIN, std::string(kZapDomain));
    if (network.keys.empty()) {
        claim_.emplace(listenerClaim(endpoint_), "the address " + endpoint_);
        set(socket_, ZMQ_PLAIN_SERVER, 1);
    } else {
        key_ = readKey(network.keys, kServer);
        set(socket_, ZMQ_CURVE_SERVER, 1);
        set(socket_, ZMQ_CURVE_SECRETKEY, key_->secret);
    }
    set(socket_, ZMQ_MAXMSGSIZE,
        static_cast<std::int64_t>(port == Port::FrontEnds ? kMostDataBytes : kMostRequestBytes));
    set(socket_, ZMQ_SNDHWM, 8);
    check(zmq_bind(socket_.get(), endpoint_.c_str()), "to listen at " + endpoint_);
}

/// The credentials are ZeroMQ's: CURVE and a public key, or PLAIN, a name and a password.
std::string Listener::roleOf(std::span<const std::string> credentials) const {
    std::string role;
    if (key_ && credentials.size() == 2 && credentials[0] == "CURVE" && credentials[1].size() == 32) {
        KeyText text{};
        zmq_z85_encode(text.data(), reinterpret_cast<const std::uint8_t*>(credentials[1].data()),
                       credentials[1].size());
        for (const auto& [name, trusted] : key_->others) {
            role = trusted == text.data() ? name : role;
        }
    } else if (!key_ && credentials.size() == 3 && credentials[0] == "PLAIN") {
        const std::string claim = callerClaim(endpoint_, credentials[2]);
        role = !claim.empty() && isOwnUser(Claim::ownerOf(claim)) ? roles_.front() : kWatch;
    }
    return std::ranges::count(roles_, role) > 0 ? role : "";
}

/// Answers a question of ZeroMQ's authentication protocol (RFC 27), which ends with the caller's credentials.
void Listener::admit() {
    constexpr std::size_t kAddressPart = 3;
    constexpr std::size_t kPartsBefore = 5;
    std::vector<std::string> asked;
    for (const std::shared_ptr<Frame>& frame : take(gate_)) {
        asked.emplace_back(frame->bytes());
    }
    if (asked.size() < kPartsBefore) {
        return;
    }
    const std::string role = roleOf(std::span(asked).subspan(kPartsBefore));
    if (role.empty()) {
        warning_(
            fmt::format("a caller from {} is refused at {}: {}", asked[kAddressPart], endpoint_,
                        key_ ? "server.key does not list its key for this port" : "it belongs to another user"));
    }
    for (const std::string& part :
         {asked[0], asked[1], std::string(role.empty() ? "400" : "200"), std::string(), role}) {
        put(gate_, part, true);
    }
    put(gate_, "", false);
}

std::optional<Listener::Message> Listener::receive(std::chrono::milliseconds timeout) {
    std::array<zmq_pollitem_t, 2> items{{{socket_.get(), 0, ZMQ_POLLIN, 0}, {gate_.get(), 0, ZMQ_POLLIN, 0}}};
    zmq_poll(items.data(), items.size(), timeout.count());
    if (items[1].revents != 0) {
        admit();
    }
    // A ROUTER socket puts a frame with the sender's identity in front.
    const Frames frames = take(socket_);
    std::optional<Packet> packet = frames.empty() ? std::nullopt : packetOf(std::span(frames).subspan(1));
    // A sender without a role has not come through admit().
    if (!packet || frames.back()->role().empty()) {
        return std::nullopt;
    }
    return Message{std::string(frames.front()->bytes()), frames.back()->role(), std::move(*packet)};
}

void Listener::send(const std::string& peer, const Packet& packet) {
    if (put(socket_, peer, true)) {
        put(socket_, packet);
    }
}

ConnectionMonitor::ConnectionMonitor(const Context& context, const Socket& watched)
    : watched_(watched.get()), events_(open(context, ZMQ_PAIR)) {
    constexpr int kEvents = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_CLOSED | ZMQ_EVENT_DISCONNECTED |
                            ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                            ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    // ZeroMQ frees a name only some time after its socket is closed, so each monitor takes a new one.
    static std::atomic<std::uint64_t> monitors = 0;
    const std::string name = fmt::format("inproc://monitor.{}", ++monitors);
    // ZeroMQ's thread blocks on a report that it cannot deliver. So the queue has no limit, and the destructor
    // stops the reports before their receiver is closed.
    set(events_, ZMQ_RCVHWM, 0);
    check(zmq_socket_monitor(watched_, name.c_str(), kEvents), "to monitor a socket");
    check(zmq_connect(events_.get(), name.c_str()), "to monitor a socket");
}

ConnectionMonitor::~ConnectionMonitor() {
    zmq_socket_monitor(watched_, nullptr, 0);
}

std::optional<ConnectionMonitor::Event> ConnectionMonitor::next() const {
    std::uint16_t kind = 0;
    std::int32_t value = 0;
    const Frames frames = take(events_);
    if (frames.empty() || frames.front()->bytes().size() != sizeof kind + sizeof value) {
        return std::nullopt;
    }
    const char* bytes = frames.front()->bytes().data();
    std::memcpy(&kind, bytes, sizeof kind);
    std::memcpy(&value, bytes + sizeof kind, sizeof value);
    return Event{kind, value};
}

Caller::Caller(const Settings::Network& network, Port port, std::string_view role)
    : port_(port),
      endpoint_(endpointOf(network, port)),
      silenceSeconds_(network.silenceSeconds),
      key_(network.keys.empty() ? std::nullopt : std::optional(readKey(network.keys, role))),
      context_(zmq_ctx_new()) {
    if (key_ || port == Port::Clients) {
        connect(kNoPassword);
    }
    followListener();
}

void Caller::disconnect() {
    nextCall_.reset();
    monitor_.reset();
    socket_.reset();
}

void Caller::connect(std::string password) {
    disconnect();
    password_ = std::move(password);
    socket_ = open(context_, ZMQ_DEALER);
    monitor_ = std::make_unique<ConnectionMonitor>(context_, socket_);
    if (key_) {
        set(socket_, ZMQ_CURVE_SERVERKEY, key_->others.at(std::string(kServer)));
        set(socket_, ZMQ_CURVE_PUBLICKEY, key_->own);
        set(socket_, ZMQ_CURVE_SECRETKEY, key_->secret);
    } else {
        set(socket_, ZMQ_PLAIN_USERNAME, std::string("beambench"));
        set(socket_, ZMQ_PLAIN_PASSWORD, password_);
    }
    set(socket_, ZMQ_IMMEDIATE, 1);
    set(socket_, ZMQ_MAXMSGSIZE, static_cast<std::int64_t>(kMostDataBytes));
    // A host that loses power does not close its connections, so TCP must give up by itself.
    set(socket_, ZMQ_TCP_MAXRT, static_cast<int>(2000 * silenceSeconds_));
    check(zmq_connect(socket_.get(), endpoint_.c_str()), "to call " + endpoint_);
}

void Caller::followListener() {
    constexpr std::chrono::milliseconds kPeriod{50};
    const auto now = std::chrono::steady_clock::now();
    if (key_ || (proof_ && now < nextLook_)) {
        return;
    }
    nextLook_ = now + kPeriod;
    const std::optional<Owner> owner = Claim::ownerOf(listenerClaim(endpoint_));
    if (owner.has_value() == listener_.has_value() &&
        (!owner || (owner->user == listener_->user && owner->process == listener_->process))) {
        return;
    }
    listener_ = owner;
    proof_.reset();
    disconnect();
    hasFailed_ = false;
    refusal_.clear();
    if (isOwnUser(owner)) {
        KeyText shown{};
        KeyText password{};
        check(zmq_curve_keypair(shown.data(), password.data()), "drawing a password");
        proof_.emplace(callerClaim(endpoint_, password.data()), "the password");
        connect(password.data());
    } else if (port_ == Port::Clients) {
        connect(kNoPassword);
    } else if (owner) {
        logWarning(
            fmt::format("the run at {} is {}. Without keys, a front end joins only the runs of its own user: make "
                        "keys with `beambench keys`, and set network.keys",
                        endpoint_, owner->text()));
    }
}

void Caller::noteFailedHandshake(const ConnectionMonitor::Event& event) {
    const bool failedBefore = std::exchange(hasFailed_, true);
    if (event.kind == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
        refusal_ =
            key_
                ? "its server.key does not list this key. Give both ends keys from the same `beambench keys`"
                : "it belongs to another user. Make keys with `beambench keys`, and set network.keys at both ends";
    } else if (event.kind == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL &&
               event.value == ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH) {
        refusal_ = key_ ? "it runs without keys. Set network.keys at both ends, or at neither"
                        : "it needs keys. Set network.keys to the folder that has them";
    } else if (failedBefore && refusal_.empty()) {
        // A server that is just ending breaks off one handshake. A server with other keys breaks off every one.
        refusal_ =
            "it breaks off the handshake. Check that both ends have keys from the same `beambench keys`, or "
            "that neither has any";
    }
}

void Caller::followConnection() {
    constexpr std::chrono::seconds kPause{1};
    const auto now = std::chrono::steady_clock::now();
    while (const std::optional<ConnectionMonitor::Event> event = monitor_ ? monitor_->next() : std::nullopt) {
        switch (event->kind) {
            case ZMQ_EVENT_CONNECTED:
                nextCall_.reset();
                break;
            case ZMQ_EVENT_DISCONNECTED:
                nextCall_ = now + kPause;
                break;
            case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
            case ZMQ_EVENT_CLOSED:  // nobody listens at the address
                hasFailed_ = false;
                refusal_.clear();
                break;
            default:
                noteFailedHandshake(*event);
        }
    }
    if (nextCall_ && now >= *nextCall_) {
        connect(password_);
    }
}

bool Caller::send(const Packet& packet) {
    followListener();
    followConnection();
    return socket_ && put(socket_, packet);
}

std::optional<Packet> Caller::receive(std::chrono::milliseconds timeout) {
    if (!socket_) {
        std::this_thread::sleep_for(timeout);
        return std::nullopt;
    }
    zmq_pollitem_t item{socket_.get(), 0, ZMQ_POLLIN, 0};
    zmq_poll(&item, 1, timeout.count());
    return packetOf(take(socket_));
}

}  // namespace beambench::bench::net
