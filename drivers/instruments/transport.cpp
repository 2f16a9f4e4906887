// Addresses, and the two transports that are streams of lines.

#include "drivers/instruments/transport.hpp"

#include <asio/io_context.hpp>
#include <asio/serial_port.hpp>
#include <asio/write.hpp>
#include <fmt/core.h>
#include <sys/file.h>
#include <termios.h>

#include <array>
#include <filesystem>
#include <thread>

#include "beambench/errors.hpp"
#include "drivers/wire/data_block.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

class LineTransport : public Transport {
public:
    explicit LineTransport(milliseconds timeout) : timeout_(timeout) {}

    std::string read() final {
        const auto deadline = Clock::now() + timeout_;
        while (unread_.find('\n') == std::string::npos) {
            std::array<char, 4096> piece{};
            const auto left = std::chrono::ceil<milliseconds>(deadline - Clock::now());
            const auto size = left.count() > 0 ? readSome(piece, left) : std::nullopt;
            if (!size) {
                throw DeviceError(fmt::format("no reply within {} ms", timeout_.count()));
            }
            if (*size == 0 || unread_.size() > kMaxReplyBytes) {
                throw DeviceError(*size == 0 ? "the connection closed" : "the reply is longer than 1 MiB");
            }
            unread_.append(piece.data(), *size);
        }
        std::string line = unread_.substr(0, unread_.find('\n') + 1);
        unread_.erase(0, line.size());
        return line;
    }

    std::string readBlock() final {
        constexpr std::size_t kPieceBytes = 1 << 18;
        std::optional<wire::DataBlock> block;
        while (!(block = wire::DataBlock::findIn(unread_)) || unread_.size() < block->end()) {
            const std::size_t had = unread_.size();
            unread_.resize(had + (block ? std::min(block->end() + 1 - had, kPieceBytes) : 4096));
            const std::optional<std::size_t> size = readSome(std::span(unread_).subspan(had), timeout_);
            if (size.value_or(0) == 0) {
                throw DeviceError(fmt::format("{} after {} bytes of the data",
                                              size ? "the connection closed" : "the reply stopped", had));
            }
            unread_.resize(had + size.value_or(0));
        }
        std::string content = unread_.substr(block->start, block->size);
        unread_.erase(0, block->end());
        if (read().size() > 2) {
            throw DeviceError("the reply has more data than it states");
        }
        return content;
    }

protected:
    /// Returns the number of bytes read: nothing if none came in time, and 0 if the other end has gone.
    virtual std::optional<std::size_t> readSome(std::span<char> to, milliseconds timeout) = 0;
    [[nodiscard]] milliseconds timeout() const { return timeout_; }

private:
    milliseconds timeout_;
    std::string unread_;
};

class TcpTransport final : public LineTransport {
public:
    TcpTransport(const ip::Endpoint& address, milliseconds timeout)
        : LineTransport(timeout), stream_(address, timeout) {}

    void write(std::string_view message) override { stream_.write(std::as_bytes(std::span(message))); }

private:
    std::optional<std::size_t> readSome(std::span<char> to, milliseconds timeout) override {
        return stream_.read(std::as_writable_bytes(to), timeout);
    }

    ip::TcpStream stream_;
};

class SerialTransport final : public LineTransport {
public:
    SerialTransport(const SerialAddress& address, milliseconds timeout) : LineTransport(timeout) {
        try {
            port_.open(address.device);
            // Two programs on one line would take each other's replies.
            const auto deadline = Clock::now() + timeout;
            while (flock(port_.native_handle(), LOCK_EX | LOCK_NB) != 0 &&
                   !(address.ignoresLock && Clock::now() >= deadline)) {
                if (Clock::now() >= deadline && !address.ignoresLock) {
                    throw DeviceError("another program has the port open");
                }
                std::this_thread::sleep_for(milliseconds(10));
            }
            port_.set_option(asio::serial_port::baud_rate(address.baud));
            port_.set_option(asio::serial_port::flow_control());
            port_.set_option(asio::serial_port::stop_bits());
            tcflush(port_.native_handle(), TCIOFLUSH);
        } catch (const std::system_error& error) {
            throw DeviceError(
                fmt::format("{}{}", error.code().message(),
                            error.code().value() == EACCES ? ": add your user to the group dialout" : ""));
        }
    }

    void write(std::string_view message) override {
        const auto sent =
            await(timeout(), [&](auto done) { asio::async_write(port_, asio::buffer(message), done); });
        if (sent != message.size()) {
            throw DeviceError("the serial port does not accept data");
        }
    }

private:
    std::optional<std::size_t> readSome(std::span<char> to, milliseconds timeout) override {
        return await(timeout, [&](auto done) { port_.async_read_some(asio::buffer(to.data(), to.size()), done); });
    }

    template <class Start>
    std::optional<std::size_t> await(milliseconds timeout, Start start) {
        std::optional<std::size_t> moved;
        start([&](std::error_code error, std::size_t size) {
            moved = error == asio::error::operation_aborted ? std::nullopt : std::optional(size);
        });
        io_.restart();
        io_.run_for(timeout);
        if (!io_.stopped()) {
            port_.cancel();
            io_.run();
        }
        return moved;
    }

    asio::io_context io_;
    asio::serial_port port_{io_};
};

}  // namespace

Address parseAddress(std::string_view text, UsualPort usual) {
    const auto refuse = [&] {
        return InputError(
            fmt::format("'{}' is not an instrument's address: write usb:VENDOR:PRODUCT[:SERIAL] in "
                        "hexadecimal, serial:DEVICE[@BAUD] or tcp:HOST[:PORT]",
                        text));
    };
    std::string_view rest = text;
    const auto takeUpTo = [&](char separator) {
        const std::string_view part = rest.substr(0, rest.find(separator));
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
        return part;
    };
    const std::string_view scheme = takeUpTo(':');
    if (scheme == "usb") {
        const auto vendor = wire::parseNumber<std::uint16_t>(takeUpTo(':'), 16);
        const auto product = wire::parseNumber<std::uint16_t>(takeUpTo(':'), 16);
        if (!vendor || !product) {
            throw refuse();
        }
        return UsbAddress{*vendor, *product, std::string(rest)};
    }
    if (scheme == "serial") {
        const std::string device(takeUpTo('@'));
        const unsigned baud = rest.empty() ? usual.baud : wire::parseNumber<unsigned>(rest).value_or(0);
        if (device.empty() || baud == 0) {
            throw refuse();
        }
        return SerialAddress{device, baud};
    }
    if (text.starts_with('/')) {
        throw refuse();
    }
    try {
        return ip::Endpoint::parse(scheme == "tcp" ? rest : text, usual.tcp);
    } catch (const InputError&) {
        throw refuse();
    }
}

std::string canonicalName(const Address& address) {
    if (const auto* serial = std::get_if<SerialAddress>(&address)) {
        std::error_code absent;
        const std::filesystem::path device = std::filesystem::canonical(serial->device, absent);
        return "serial:" + (absent ? serial->device : device.string());
    }
    const auto* usb = std::get_if<UsbAddress>(&address);
    if (usb == nullptr) {
        return "tcp:" + std::get<ip::Endpoint>(address).resolved().text();
    }
    std::string model = fmt::format("usb:{:04x}:{:04x}", usb->vendor, usb->product);
    try {
        for (const UsbInstrument& found :
             usb->serial.empty() ? findUsbInstruments() : std::vector<UsbInstrument>()) {
            if (found.address.starts_with(model)) {
                return found.address;
            }
        }
    } catch (const DeviceError&) {
        return model;
    }
    return usb->serial.empty() ? model : model + ':' + usb->serial;
}

std::unique_ptr<Transport> openTransport(const ip::Endpoint& address, milliseconds timeout) {
    return std::make_unique<TcpTransport>(address, timeout);
}

std::unique_ptr<Transport> openTransport(const SerialAddress& address, milliseconds timeout) {
    return std::make_unique<SerialTransport>(address, timeout);
}

}  // namespace beambench::instruments
