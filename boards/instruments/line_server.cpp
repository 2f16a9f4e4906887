#include "boards/instruments/line_server.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/write.hpp>
#include <fmt/core.h>
#include <pty.h>

#include <array>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::emulator {
namespace {

using asio::ip::tcp;

constexpr std::size_t kMaxLineBytes = 4096;

// NOLINTBEGIN(misc-no-recursion): each call only queues the next
template <class Stream>
class Conversation : public std::enable_shared_from_this<Conversation<Stream>> {
public:
    Conversation(Stream stream, const LineServer::ByteHandler& handler)
        : stream_(std::move(stream)), handler_(handler) {}

    void listen() {
        stream_.async_read_some(asio::buffer(piece_),
                                [self = this->shared_from_this()](std::error_code error, std::size_t size) {
                                    if (!error) {
                                        self->unread_.append(self->piece_.data(), size);
                                        self->answer();
                                    }
                                });
    }

private:
    void answer() {
        LineServer::Answer own = unread_.empty() ? LineServer::Answer() : handler_(unread_);
        if (own.hangsUp) {
            return;
        }
        if (own.used == 0) {
            listen();
            return;
        }
        unread_.erase(0, own.used);
        reply_ = std::move(own.bytes);
        asio::async_write(stream_, asio::buffer(reply_),
                          [self = this->shared_from_this()](std::error_code error, std::size_t /*sent*/) {
                              if (!error) {
                                  self->answer();
                              }
                          });
    }

    Stream stream_;
    const LineServer::ByteHandler& handler_;
    std::array<char, kMaxLineBytes> piece_{};
    std::string unread_;
    std::string reply_;
};

}  // namespace

struct LineServer::State {
    ByteHandler handler;
    asio::io_context io;
    tcp::acceptor acceptor{io};
    /// We keep the clients' end open too, so that the terminal outlasts them.
    asio::posix::stream_descriptor clientEnd{io};
    std::jthread thread;

    void accept() {
        acceptor.async_accept([this](std::error_code error, tcp::socket client) {
            if (!error) {
                client.set_option(tcp::no_delay(true), error);
                std::make_shared<Conversation<tcp::socket>>(std::move(client), handler)->listen();
            }
            accept();
        });
    }
};
// NOLINTEND(misc-no-recursion)

LineServer::ByteHandler LineServer::byLines(Handler handler) {
    return [handler = std::move(handler)](std::string_view unread) -> Answer {
        const std::size_t size = unread.substr(0, kMaxLineBytes).find('\n');
        if (size == std::string_view::npos) {  // The start of a line that is too long is dropped.
            return {unread.size() < kMaxLineBytes ? 0 : kMaxLineBytes};
        }
        try {
            std::optional<std::string> reply = handler(unread.substr(0, size));
            return {size + 1, reply ? std::move(*reply) + '\n' : ""};
        } catch (const std::exception&) {
            return {size + 1};
        }
    };
}

LineServer::LineServer(Handler handler, const std::string& host, std::uint16_t port)
    : LineServer(host, port, byLines(std::move(handler))) {}

LineServer::LineServer(const std::string& host, std::uint16_t port, ByteHandler handler)
    : state_(std::make_unique<State>()) {
    state_->handler = std::move(handler);
    try {
        state_->acceptor = tcp::acceptor(state_->io, {asio::ip::make_address_v4(host), port});
    } catch (const std::system_error& error) {
        throw DeviceError(
            fmt::format("the emulator cannot serve on {}, port {}: {}", host, port, error.code().message()));
    }
    address_ = fmt::format("tcp:{}:{}", host, state_->acceptor.local_endpoint().port());
    state_->accept();
    state_->thread = std::jthread([this] { state_->io.run(); });
}

LineServer::LineServer(Handler handler) : state_(std::make_unique<State>()) {
    state_->handler = byLines(std::move(handler));
    int ours = -1;
    int theirs = -1;
    termios raw{};
    cfmakeraw(&raw);
    raw.c_cflag |= CREAD | CLOCAL;
    std::array<char, 256> name{};
    if (openpty(&ours, &theirs, name.data(), &raw, nullptr) != 0) {
        throw DeviceError("the emulator cannot open a pseudo-terminal: " + std::generic_category().message(errno));
    }
    state_->clientEnd.assign(theirs);
    address_ = fmt::format("serial:{}", name.data());
    using Terminal = asio::posix::stream_descriptor;
    std::make_shared<Conversation<Terminal>>(Terminal(state_->io, ours), state_->handler)->listen();
    state_->thread = std::jthread([this] { state_->io.run(); });
}

LineServer::~LineServer() {
    state_->io.stop();
    state_->thread.join();
}

}  // namespace beambench::emulator
