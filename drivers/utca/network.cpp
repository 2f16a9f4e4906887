#include "drivers/utca/network.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <fmt/core.h>
#include <netinet/in.h>
#include <poll.h>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::utca {
namespace {

using asio::ip::tcp;
using asio::ip::udp;

template <class Protocol>
typename Protocol::endpoint resolve(asio::io_context& io, const Endpoint& peer) {
    std::error_code error;
    const auto found = typename Protocol::resolver(io).resolve(
        Protocol::v4(), peer.host, std::to_string(peer.port), Protocol::resolver::numeric_service, error);
    if (error || found.empty()) {
        throw DeviceError(fmt::format("cannot find the host {}: {}", peer.host, error.message()));
    }
    return *found.begin();
}

bool awaitBytes(int socket, std::chrono::milliseconds timeout) {
    pollfd request{.fd = socket, .events = POLLIN};
    return poll(&request, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace

Endpoint Endpoint::parse(std::string_view text, std::uint16_t defaultPort) {
    const std::size_t colon = text.find(':');
    const std::string_view host = text.substr(0, colon);
    const auto port =
        colon == std::string_view::npos ? defaultPort : wire::parseNumber<std::uint16_t>(text.substr(colon + 1));
    if (host.empty() || !port) {
        throw InputError(fmt::format("'{}' is not an address: write HOST or HOST:PORT", text));
    }
    return {std::string(host), *port};
}

std::string Endpoint::text() const {
    return fmt::format("{}:{}", host, port);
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
        state_->socket.non_blocking(true);
    } catch (const std::system_error& error) {
        throw DeviceError(fmt::format("cannot reach {}: {}", peer.text(), error.code().message()));
    }
}

UdpSocket::UdpSocket(UdpSocket&&) noexcept = default;
UdpSocket& UdpSocket::operator=(UdpSocket&&) noexcept = default;
UdpSocket::~UdpSocket() = default;

void UdpSocket::send(std::span<const std::byte> datagram) {
    std::error_code lost;
    state_->socket.send(asio::buffer(datagram.data(), datagram.size()), 0, lost);
}

std::optional<std::size_t> UdpSocket::receive(std::span<std::byte> to,
                                              std::chrono::steady_clock::time_point deadline) {
    for (auto now = std::chrono::steady_clock::now(); now < deadline; now = std::chrono::steady_clock::now()) {
        if (awaitBytes(state_->socket.native_handle(),
                       std::chrono::ceil<std::chrono::milliseconds>(deadline - now))) {
            std::error_code error;  // such as a refusal, which says as little as silence does
            const std::size_t size = state_->socket.receive(asio::buffer(to.data(), to.size()), 0, error);
            if (!error) {
                return size;
            }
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

TcpStream::TcpStream(const Endpoint& peer, std::chrono::milliseconds timeout) : state_(std::make_unique<State>()) {
    std::error_code outcome = asio::error::timed_out;
    state_->socket.async_connect(resolve<tcp>(state_->io, peer), [&](std::error_code error) { outcome = error; });
    state_->io.run_for(timeout);
    if (outcome) {
        throw DeviceError(fmt::format("cannot connect to {}: {}", peer.text(), outcome.message()));
    }
    state_->socket.non_blocking(true);
    state_->socket.set_option(tcp::no_delay(true));
}

TcpStream::TcpStream(TcpStream&&) noexcept = default;
TcpStream& TcpStream::operator=(TcpStream&&) noexcept = default;
TcpStream::~TcpStream() = default;

std::optional<std::size_t> TcpStream::read(std::span<std::byte> to, std::chrono::milliseconds timeout) {
    do {
        std::error_code error;
        const std::size_t size = state_->socket.read_some(asio::buffer(to.data(), to.size()), error);
        if (error != asio::error::would_block && error != asio::error::interrupted) {
            return size;
        }
    } while (awaitBytes(state_->socket.native_handle(), timeout));
    return std::nullopt;
}

void TcpStream::write(std::span<const std::byte> bytes) {
    std::error_code error;
    if (state_->socket.write_some(asio::buffer(bytes.data(), bytes.size()), error) != bytes.size()) {
        throw DeviceError(error ? error.message() : "the other end takes no more data");
    }
}

}  // namespace beambench::utca
