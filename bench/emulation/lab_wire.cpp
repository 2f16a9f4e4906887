#include "bench/emulation/lab_wire.hpp"

#include <array>

#include "bench/settings/settings.hpp"

namespace beambench::bench {
namespace {

bool isEchoed(ip::UdpSocket& socket, const std::string& line) {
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

LabPlug plugInto(const ip::Endpoint& amc13) {
    const ip::Endpoint port{amc13.host, static_cast<std::uint16_t>(amc13.port + emulator::kLabPortOffset)};
    return [socket = std::make_shared<ip::UdpSocket>(port)](const std::string& line) {
        return isEchoed(*socket, line);
    };
}

bool LabWire::send(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    bool taken = true;
    for (const LabPlug& plug : plugs_) {
        taken = plug(line) && taken;
    }
    return taken;
}

bool LabWire::sendTo(std::size_t detector, const std::string& line) {
    const std::scoped_lock lock(mutex_);
    return plugs_.at(detector)(line);
}

}  // namespace beambench::bench
