#include "drivers/vck190/socket.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <memory>
#include <system_error>

#include "beambench/errors.hpp"

namespace beambench::vck190 {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

[[noreturn]] void fail(int error) {
    throw DeviceError(std::generic_category().message(error));
}

auto resolve(const std::string& host, std::uint16_t port) {
    const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found); error != 0) {
        throw DeviceError(gai_strerror(error));
    }
    return std::unique_ptr<addrinfo, void (*)(addrinfo*)>(found, freeaddrinfo);
}

void switchOn(int descriptor, int level, int option) {
    const int on = 1;
    setsockopt(descriptor, level, option, &on, sizeof on);  // each is only an improvement
}

/// Of a call that moved nothing.
void requireRetry(ssize_t result) {
    if (result == 0) {
        throw DeviceError("the other end closed the link");
    }
    if (errno != EAGAIN && errno != EINTR) {
        fail(errno);
    }
}

}  // namespace

Socket Socket::connectTo(const std::string& host, std::uint16_t port, Timeout timeout) {
    const auto address = resolve(host, port);
    Socket own(socket(AF_INET, SOCK_STREAM | kFlags, 0));
    if (connect(own.descriptor_, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS) {
        fail(errno);
    }
    int error = ETIMEDOUT;
    socklen_t size = sizeof error;
    if (!own.await(POLLOUT, timeout) || getsockopt(own.descriptor_, SOL_SOCKET, SO_ERROR, &error, &size) != 0 ||
        error != 0) {
        fail(error);
    }
    switchOn(own.descriptor_, IPPROTO_TCP, TCP_NODELAY);
    return own;
}

Socket Socket::listenOn(const std::string& host, std::uint16_t port) {
    const auto address = resolve(host, port);
    Socket own(socket(AF_INET, SOCK_STREAM | kFlags, 0));
    switchOn(own.descriptor_, SOL_SOCKET, SO_REUSEADDR);
    if (bind(own.descriptor_, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(own.descriptor_, SOMAXCONN) != 0) {
        fail(errno);
    }
    return own;
}

Socket::~Socket() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

std::optional<Socket> Socket::accept(Timeout timeout) const {
    const int client = awaitInput(timeout) ? accept4(descriptor_, nullptr, nullptr, kFlags) : -1;
    if (client < 0) {
        return std::nullopt;
    }
    switchOn(client, IPPROTO_TCP, TCP_NODELAY);
    switchOn(client, SOL_SOCKET, SO_KEEPALIVE);
    return Socket(client);
}

std::uint16_t Socket::port() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    if (getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
        fail(errno);
    }
    return ntohs(address.sin_port);
}

bool Socket::await(short events, Timeout timeout) const {
    pollfd request{.fd = descriptor_, .events = events};
    int ready = 0;
    do {
        ready = poll(&request, 1, static_cast<int>(timeout.count()));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

bool Socket::awaitInput(Timeout timeout) const {
    return await(POLLIN, timeout);
}

void Socket::receive(std::span<std::byte> to, Timeout timeout) const {
    while (!to.empty()) {
        if (!awaitInput(timeout)) {
            fail(ETIMEDOUT);
        }
        const ssize_t moved = recv(descriptor_, to.data(), to.size(), 0);
        if (moved > 0) {
            to = to.subspan(static_cast<std::size_t>(moved));
        } else {
            requireRetry(moved);
        }
    }
}

void Socket::send(std::span<const std::byte> from, Timeout timeout) const {
    while (!from.empty()) {
        if (!await(POLLOUT, timeout)) {
            fail(ETIMEDOUT);
        }
        const ssize_t moved = ::send(descriptor_, from.data(), from.size(), MSG_NOSIGNAL);
        if (moved > 0) {
            from = from.subspan(static_cast<std::size_t>(moved));
        } else {
            requireRetry(moved);
        }
    }
}

}  // namespace beambench::vck190
