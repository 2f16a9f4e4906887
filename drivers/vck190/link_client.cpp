#include "drivers/vck190/frame.hpp"
#include "drivers/vck190/link.hpp"

namespace beambench::vck190 {
namespace {

class RemoteDevice final : public Device {
public:
    RemoteDevice(std::string host, std::uint16_t port, ip::Timeout timeout)
        : host_(std::move(host)), port_(port), timeout_(timeout) {
        const std::string text = call(Message::Identify, {}).text;
        identity_ = {!text.starts_with(kRealMark), text.substr(text.find(':') + 1) + " at " + address()};
    }

    Identity identity() override { return identity_; }

    Harvest launch(std::span<const Record> points) override {
        Frame<Reply> answer = call(Message::Launch, points);
        return {std::move(answer.items), std::move(answer.text)};
    }

    void reset() override { call(Message::Reset, {}); }

private:
    [[nodiscard]] std::string address() const { return host_ + ':' + std::to_string(port_); }

    Frame<Reply> exchange(Message message, std::span<const Record> points) {
        // A server sends nothing between requests, so any input means that it has closed the link.
        if (!socket_ || socket_->awaitInput({})) {
            socket_.emplace(ip::Endpoint{host_, port_}, timeout_);
        }
        const ip::TcpStream& socket = *socket_;
        sendFrame(socket, message, points, "", timeout_);
        Frame<Reply> answer{Message::Busy};
        while (answer.message == Message::Busy) {
            answer = receiveFrame<Reply>(socket, timeout_);
        }
        return answer;
    }

    Frame<Reply> call(Message message, std::span<const Record> points) {
        Frame<Reply> answer;
        try {
            answer = exchange(message, points);
        } catch (const DeviceError& error) {
            socket_.reset();
            throw DeviceError("no answer from a VCK190 at " + address() + ": " + error.what() +
                              ". Is beambench-vck190-server running there, with a --host that can be reached?");
        }
        if (answer.message != Message::Done) {
            throw DeviceError("the VCK190 at " + address() + " says: " + answer.text);
        }
        return answer;
    }

    std::string host_;
    std::uint16_t port_;
    ip::Timeout timeout_;
    std::optional<ip::TcpStream> socket_;
    Identity identity_;
};

}  // namespace

std::unique_ptr<Device> connectDevice(const std::string& host, std::uint16_t port, ip::Timeout timeout) {
    return std::make_unique<RemoteDevice>(host, port, timeout);
}

}  // namespace beambench::vck190
