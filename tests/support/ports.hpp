#pragma once

#include <arpa/inet.h>
#include <unistd.h>

#include <random>
#include <string>

#include "db/io/file.hpp"

namespace beambench::test {

/// On loopback, with the next port free too. They lie below those that the kernel hands out by itself.
inline std::string freeAddress() {
    const auto isFree = [](unsigned port) {
        const db::Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
        const sockaddr_in where{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
        return bind(probe.get(), reinterpret_cast<const sockaddr*>(&where), sizeof where) == 0;
    };
    for (std::random_device random;;) {
        if (const unsigned port = 20000 + (random() % 10000); isFree(port) && isFree(port + 1)) {
            return "127.0.0.1:" + std::to_string(port);
        }
    }
}

}  // namespace beambench::test
