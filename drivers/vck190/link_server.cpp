#include <future>

#include "drivers/vck190/frame.hpp"
#include "drivers/vck190/link.hpp"

namespace beambench::vck190 {
namespace {

constexpr ip::Timeout kHeartbeat{100};
constexpr ip::Timeout kPatience{10000};

Frame<Reply> answer(Device& device, const Frame<Record>& request) {
    switch (request.message) {
        case Message::Identify: {
            const Identity identity = device.identity();
            return {Message::Done, {}, std::string(identity.emulated ? kEmulatedMark : kRealMark) + identity.text};
        }
        case Message::Launch: {
            Harvest harvest = device.launch(request.items);
            return {Message::Done, std::move(harvest.replies), std::move(harvest.diagnosis)};
        }
        case Message::Reset:
            device.reset();
            return {Message::Done};
        default:
            throw DeviceError("the client sent a message that is not a request");
    }
}

/// Tells a client why it is refused. Returns false if the client has gone already.
bool refuse(const ip::TcpStream& client, std::string_view cause) {
    try {
        sendFrame<Reply>(client, Message::Failed, {}, cause, kHeartbeat);
        return true;
    } catch (const DeviceError&) {
        return false;
    }
}

}  // namespace

LinkServer::LinkServer(Device& device, const std::string& host, std::uint16_t port)
    : device_(device),
      listener_({host, port}),
      address_("tcp:" + host + ':' + std::to_string(listener_.port())),
      acceptor_([this](const std::stop_token& stop) { acceptClients(stop); }) {}

void LinkServer::acceptClients(const std::stop_token& stop) {
    std::vector<std::future<void>> conversations;
    while (!stop.stop_requested()) {
        std::optional<ip::TcpStream> client = listener_.accept(kHeartbeat);
        std::erase_if(conversations, [](const std::future<void>& c) {
            return c.wait_for(ip::Timeout(0)) == std::future_status::ready;
        });
        if (client && conversations.size() == kMaxClients) {
            refuse(*client, "the server has too many clients");
        } else if (client) {
            conversations.push_back(
                std::async(std::launch::async, [this, stop, own = std::move(*client)]() mutable {
                    const ip::TcpStream closing = std::move(own);
                    converse(closing, stop);
                }));
        }
    }
}

void LinkServer::converse(const ip::TcpStream& client, const std::stop_token& stop) {
    try {
        while (!stop.stop_requested()) {
            if (!client.awaitInput(kHeartbeat)) {
                continue;
            }
            const Frame<Record> request = receiveFrame<Record>(client, kPatience);
            std::future<Frame<Reply>> work = std::async(std::launch::async, [&] {
                const std::scoped_lock lock(deviceMutex_);
                return answer(device_, request);
            });
            while (work.wait_for(kHeartbeat) != std::future_status::ready) {
                sendFrame<Reply>(client, Message::Busy, {}, "", kPatience);
            }
            const Frame<Reply> done = work.get();
            sendFrame<Reply>(client, done.message, done.items, done.text, kPatience);
        }
    } catch (const std::exception& error) {
        refuse(client, error.what());
    }
}

}  // namespace beambench::vck190
