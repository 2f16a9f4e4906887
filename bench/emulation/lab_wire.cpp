#include "bench/emulation/lab_wire.hpp"

#include <array>

#include "bench/settings/settings.hpp"

namespace beambench::bench {
namespace {

bool isEchoed(utca::UdpSocket& socket, const std::string& line) {
    constexpr int kAttempts = 4;
    std::array<char, 256> echo{};
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
        socket.send(std::as_bytes(std::span(line)));
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
        while (const auto size = socket.receive(std::as_writable_bytes(std::span(echo)), deadline)) {
            if (std::string_view(echo.data(), *size) == line) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

LabWire::LabWire(const std::vector<utca::Endpoint>& amc13s) {
    for (const utca::Endpoint& amc13 : amc13s) {
        sockets_.emplace_back(
            utca::Endpoint{amc13.host, static_cast<std::uint16_t>(amc13.port + emulator::kLabPortOffset)});
    }
}

bool LabWire::send(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    bool taken = true;
    for (utca::UdpSocket& socket : sockets_) {
        taken = isEchoed(socket, line) && taken;
    }
    return taken;
}

}  // namespace beambench::bench
