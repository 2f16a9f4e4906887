#include "drivers/net/socket.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::ip {
namespace {

using asio::ip::tcp;
using asio::ip::udp;
using Clock = std::chrono::steady_clock;

template <class Protocol>
typename Protocol::endpoint resolve(asio::io_context& io, const Endpoint& peer) {
    std::error_code error;
    const auto found = typename Protocol::resolver(io).resolve(
        Protocol::v4(), peer.host, std::to_string(peer.port), Protocol::resolver::numeric_service, error);
    if (error || found.empty()) {
        throw DeviceError("cannot find the host " + peer.host + ": " + error.message());
    }
    return *found.begin();
}

/// A program that we start must not inherit the socket, or it would keep the port or the connection open.
void prepare(auto& socket) {
    fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
    socket.non_blocking(true);
}

/// Asio's own blocking wait has no timeout.
bool await(auto& socket, short event, Clock::time_point deadline) {
    pollfd request{.fd = socket.native_handle(), .events = event};
    int ready = 0;
    do {
        const auto left =
            std::clamp<Timeout::rep>(std::chrono::ceil<Timeout>(deadline - Clock::now()).count(), 0, INT32_MAX);
        ready = poll(&request, 1, static_cast<int>(left));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

bool mustRetry(std::error_code error) {
    return error == asio::error::would_block || error == asio::error::interrupted;
}

}  // namespace

Endpoint Endpoint::parse(std::string_view text, std::uint16_t defaultPort) {
    const std::size_t colon = text.find(':');
    const std::string_view host = text.substr(0, colon);
    const auto port =
        colon == std::string_view::npos ? defaultPort : wire::parseNumber<std::uint16_t>(text.substr(colon + 1));
    if (host.empty() || !port) {
        throw InputError('\'' + std::string(text) + "' is not an address: write HOST or HOST:PORT");
    }
    return {std::string(host), *port};
}

std::string Endpoint::text() const {
    return host + ':' + std::to_string(port);
}

Endpoint Endpoint::resolved() const {
    try {
        asio::io_context io;
        const asio::ip::address found = resolve<udp>(io, *this).address();
        return {found.is_unspecified() ? "127.0.0.1" : found.to_string(), port};
    } catch (const DeviceError&) {
        return *this;
    }
}

struct UdpSocket::State {
    asio::io_context io;
    udp::socket socket{io};
};

UdpSocket::UdpSocket(const Endpoint& peer) : state_(std::make_unique<State>()) {
    try {
        state_->socket.connect(resolve<udp>(state_->io, peer));
        prepare(state_->socket);
    } catch (const std::system_error& error) {
        throw DeviceError("cannot reach " + peer.text() + ": " + error.code().message());
    }
}

UdpSocket::UdpSocket(UdpSocket&&) noexcept = default;
UdpSocket& UdpSocket::operator=(UdpSocket&&) noexcept = default;
UdpSocket::~UdpSocket() = default;

void UdpSocket::send(std::span<const std::byte> datagram) {
    std::error_code lost;
    state_->socket.send(asio::buffer(datagram.data(), datagram.size()), 0, lost);
}

std::optional<std::size_t> UdpSocket::receive(std::span<std::byte> to, Clock::time_point deadline) {
    while (Clock::now() < deadline && await(state_->socket, POLLIN, deadline)) {
        std::error_code error;  // An error, such as a refusal by the peer's host, is treated as no reply.
        const std::size_t size = state_->socket.receive(asio::buffer(to.data(), to.size()), 0, error);
        if (!error) {
            return size;
        }
    }
    return std::nullopt;
}

int UdpSocket::pathMtu() const {
    int mtu = 0;
    socklen_t size = sizeof mtu;
    if (getsockopt(state_->socket.native_handle(), IPPROTO_IP, IP_MTU, &mtu, &size) != 0) {
        throw DeviceError("cannot ask for the route's MTU: " + std::generic_category().message(errno));
    }
    return mtu;
}

struct TcpStream::State {
    asio::io_context io;
    tcp::socket socket{io};
};

TcpStream::TcpStream(std::unique_ptr<State> connected) : state_(std::move(connected)) {
    prepare(state_->socket);
    std::error_code harmless;  // Without this option, short messages are only slower.
    state_->socket.set_option(tcp::no_delay(true), harmless);
}

TcpStream::TcpStream(const Endpoint& peer, Timeout timeout)
    : TcpStream([&] {
          auto state = std::make_unique<State>();
          std::error_code outcome = asio::error::timed_out;
          state->socket.async_connect(resolve<tcp>(state->io, peer),
                                      [&](std::error_code error) { outcome = error; });
          state->io.run_for(timeout);
          if (outcome) {
              throw DeviceError("cannot connect to " + peer.text() + ": " + outcome.message());
          }
          return state;
      }()) {}

TcpStream::TcpStream(TcpStream&&) noexcept = default;
TcpStream& TcpStream::operator=(TcpStream&&) noexcept = default;
TcpStream::~TcpStream() = default;

bool TcpStream::awaitInput(Timeout timeout) const {
    return await(state_->socket, POLLIN, Clock::now() + timeout);
}

std::optional<std::size_t> TcpStream::read(std::span<std::byte> to, Timeout timeout) {
    do {
        std::error_code error;
        const std::size_t size = state_->socket.read_some(asio::buffer(to.data(), to.size()), error);
        if (!mustRetry(error)) {
            return size;
        }
    } while (awaitInput(timeout));
    return std::nullopt;
}

void TcpStream::receive(std::span<std::byte> to, Timeout timeout) const {
    while (!to.empty()) {
        std::error_code error = asio::error::timed_out;
        if (awaitInput(timeout)) {
            to = to.subspan(state_->socket.read_some(asio::buffer(to.data(), to.size()), error));
        }
        if (error && !mustRetry(error)) {
            throw DeviceError(error == asio::error::eof ? "the other end closed the link" : error.message());
        }
    }
}

void TcpStream::write(std::span<const std::byte> bytes, Timeout timeout) const {
    while (!bytes.empty()) {
        std::error_code error;
        bytes = bytes.subspan(state_->socket.write_some(asio::buffer(bytes.data(), bytes.size()), error));
        if (error && !mustRetry(error)) {
            throw DeviceError(error.message());
        }
        if (error && !await(state_->socket, POLLOUT, Clock::now() + timeout)) {
            throw DeviceError("the other end takes no more data");
        }
    }
}

struct TcpListener::State {
    asio::io_context io;
    tcp::acceptor acceptor{io};
};

TcpListener::TcpListener(const Endpoint& own) : state_(std::make_unique<State>()) {
    try {
        state_->acceptor = tcp::acceptor(state_->io, resolve<tcp>(state_->io, own));
        prepare(state_->acceptor);
    } catch (const std::system_error& error) {
        throw DeviceError("cannot serve on " + own.host + ", port " + std::to_string(own.port) + ": " +
                          error.code().message());
    }
}

TcpListener::~TcpListener() = default;

std::uint16_t TcpListener::port() const {
    return state_->acceptor.local_endpoint().port();
}

std::optional<TcpStream> TcpListener::accept(Timeout timeout) {
    if (!await(state_->acceptor, POLLIN, Clock::now() + timeout)) {
        return std::nullopt;
    }
    try {
        auto client = std::make_unique<TcpStream::State>();
        state_->acceptor.accept(client->socket);
        // This notices a client whose host has been switched off.
        client->socket.set_option(asio::socket_base::keep_alive(true));
        return TcpStream(std::move(client));
    } catch (const std::system_error&) {
        return std::nullopt;  // The client has gone already, or no file can be opened for now.
    }
}

}  // namespace beambench::ip
