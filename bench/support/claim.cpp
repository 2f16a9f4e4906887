#include "bench/support/claim.hpp"

#include <asio.hpp>
#include <fmt/format.h>
#include <poll.h>
#include <pwd.h>
#include <sys/socket.h>
#include <xxhash.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

using LocalStream = asio::local::stream_protocol;
using LocalDatagram = asio::local::datagram_protocol;

/// A socket's name has room for about 100 bytes, and a device's may be longer.
std::string socketName(const std::string& name) {
    return '\0' + fmt::format("beambench/{:.60}/{:016x}", name, XXH3_64bits(name.data(), name.size()));
}

/// A program that we start must not inherit the claim.
template <class Socket, class Protocol>
void openLocal(Socket& socket, const Protocol& protocol) {
    const int handle = ::socket(AF_UNIX, protocol.type() | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (handle < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot open a socket");
    }
    socket.assign(protocol, handle);
}

/// The program and its command, without the options, which may hold a secret.
std::string commandOf(pid_t process) {
    std::ifstream words(fmt::format("/proc/{}/cmdline", process));
    std::string word;
    std::getline(words, word, '\0');
    std::string command = std::filesystem::path(word).filename();
    for (int n = 0; n < 2 && std::getline(words, word, '\0') && !word.starts_with('-'); ++n) {
        command += ' ' + word;
    }
    return printable(command);
}

}  // namespace

std::string userName(uid_t user) {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> room{};
    getpwuid_r(user, &entry, room.data(), room.size(), &found);
    return found != nullptr ? found->pw_name : fmt::format("user {}", user);
}

std::string Owner::text() const {
    if (process == 0) {
        return "a process that cannot be seen from here";
    }
    return fmt::format("{}'s `{}`, process {}", userName(user), commandOf(process), process);
}

struct Claim::Held {
    Held() = default;
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { io.stop(); }

    bool take(const std::string& name) {
        std::error_code error;
        openLocal(listener, LocalStream());
        openLocal(yield, LocalDatagram());
        listener.bind(socketName(name), error);
        if (!error) {
            yield.bind(socketName(name), error);
        }
        if (!error) {
            listener.listen();
            dropCallers();
            thread = std::jthread([this] { io.run(); });
            return true;
        }
        if (error != asio::error::address_in_use) {
            throw std::system_error(error, "cannot claim " + name);
        }
        yield.close();
        listener.close();
        return false;
    }

    /// A caller learns who we are from the kernel, by connecting. We only keep the queue empty.
    void dropCallers() {
        listener.async_accept(
            [this](std::error_code /*error*/, LocalStream::socket /*caller*/) { dropCallers(); });
    }

    asio::io_context io;
    LocalStream::acceptor listener{io};
    LocalDatagram::socket yield{io};  ///< a request to yield is never read, so that it stays in force
    std::jthread thread;
};

Claim::Claim(const std::string& name, const std::string& what, std::chrono::milliseconds patience)
    : held_(std::make_unique<Held>()) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!held_->take(name)) {
        if (std::chrono::steady_clock::now() >= deadline) {
            throw DeviceBusy(fmt::format("{} is in use by {}", what, ownerOf(name).value_or(Owner{}).text()));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
}

Claim::Claim(Claim&& other) noexcept = default;
Claim& Claim::operator=(Claim&& other) noexcept = default;
Claim::~Claim() = default;

std::optional<Owner> Claim::ownerOf(const std::string& name) {
    asio::io_context io;
    LocalStream::socket socket(io);
    openLocal(socket, LocalStream());
    // Asio's connect() would wait for a suspended owner whose queue is full.
    const LocalStream::endpoint address(socketName(name));
    if (connect(socket.native_handle(), address.data(), static_cast<socklen_t>(address.size())) != 0) {
        return errno == EAGAIN ? std::optional(Owner{.user = static_cast<uid_t>(-1)}) : std::nullopt;
    }
    ucred peer{.uid = static_cast<uid_t>(-1)};
    socklen_t size = sizeof peer;
    getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return Owner{peer.uid, peer.pid};
}

void Claim::askToYield(const std::string& name) {
    asio::io_context io;
    LocalDatagram::socket socket(io);
    openLocal(socket, LocalDatagram());
    socket.non_blocking(true);
    std::error_code noOwner;
    socket.send_to(asio::buffer("y", 1), socketName(name), 0, noOwner);
}

bool Claim::mustYield() const {
    pollfd request{.fd = held_->yield.native_handle(), .events = POLLIN};
    return poll(&request, 1, 0) > 0;
}

void Claim::onYield(std::function<void()> action) {
    held_->yield.async_wait(LocalDatagram::socket::wait_read,
                            [action = std::move(action)](std::error_code /*error*/) { action(); });
}

}  // namespace beambench::bench
