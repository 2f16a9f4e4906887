#pragma once

// Any bytes, given to the drivers as a device's replies. Each may throw DeviceError.

#include <arpa/inet.h>

#include <thread>

#include "db/io/file.hpp"
#include "drivers/instruments/usbtmc_reply.hpp"
#include "drivers/utca/ipbus_client.hpp"
#include "drivers/vck190/frame.hpp"

namespace beambench::test {

/// Packets, each after a byte with its length.
inline std::string_view nextPacket(std::string_view& packets) {
    const std::size_t size = packets.empty() ? 0 : static_cast<unsigned char>(packets.front());
    const std::string_view packet = packets.substr(packets.empty() ? 0 : 1, size);
    packets.remove_prefix(std::min(1 + size, packets.size()));
    return packet;
}

inline std::string asPacket(const std::string& bytes) {
    return static_cast<char>(bytes.size()) + bytes;
}

/// The tags of the requests count from 1.
inline std::string readAsUsbtmc(std::string_view packets, bool newlineEnds = false) {
    const auto receive = [&](std::vector<std::uint8_t>& bytes) {
        if (packets.empty()) {
            throw DeviceError("USB: timed out");
        }
        std::ranges::copy(nextPacket(packets), std::back_inserter(bytes));
    };
    return instruments::assembleReply([tag = std::uint8_t{0}]() mutable { return ++tag; }, receive, newlineEnds);
}

template <class Item>
vck190::Frame<Item> readAsFrame(std::string_view bytes) {
    struct Stream {
        std::string_view& rest;

        void receive(std::span<std::byte> to, ip::Timeout /*timeout*/) const {
            if (to.size() > rest.size()) {
                throw DeviceError("the other end closed the link");
            }
            std::ranges::copy(std::as_bytes(std::span(rest).first(to.size())), to.begin());
            rest.remove_prefix(to.size());
        }
    };
    return vck190::receiveFrame<Item>(Stream{bytes}, {});
}

/// Reads `count` words from a board on loopback that answers each request with its first word and the next packet.
inline std::vector<std::uint32_t> readAsIpbus(std::string_view packets, std::size_t count,
                                              std::chrono::milliseconds timeout) {
    const db::Descriptor board(socket(AF_INET, SOCK_DGRAM, 0));
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    auto* const name = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(board.get(), name, size) != 0 || getsockname(board.get(), name, &size) != 0) {
        throw std::runtime_error("there is no port on loopback");
    }
    utca::IpbusClient client({"127.0.0.1", ntohs(address.sin_port)}, {timeout, 4});
    const std::jthread answering([&](const std::stop_token& stop) {
        const std::stop_callback wake(stop, [&] { shutdown(board.get(), SHUT_RD); });
        for (std::string reply(4, '\0'); recvfrom(board.get(), reply.data(), 4, 0, name, &size) > 0;
             reply.resize(4)) {
            reply += nextPacket(packets);
            sendto(board.get(), reply.data(), reply.size(), 0, name, size);
        }
    });
    return client.read(0, count);
}

}  // namespace beambench::test
