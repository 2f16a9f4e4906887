#pragma once

#include "drivers/instruments/transport.hpp"

namespace beambench::benchtop {

class VicpTransport final : public instruments::Transport {
public:
    VicpTransport(const ip::Endpoint& address, std::chrono::milliseconds timeout)
        : stream_(address, timeout), timeout_(timeout) {}

    void write(std::string_view message) override;
    std::string read() override;
    std::string readBlock() override;

private:
    [[nodiscard]] std::string readMessage(std::size_t mostBytes);

    ip::TcpStream stream_;
    std::chrono::milliseconds timeout_;
    std::uint8_t sequence_ = 0;
};

}  // namespace beambench::benchtop
