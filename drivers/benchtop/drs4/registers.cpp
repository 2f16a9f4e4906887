#include "drivers/benchtop/drs4/registers.hpp"

#include <fmt/core.h>

#include <thread>
#include <vector>

#include "beambench/errors.hpp"
#include "drivers/wire/bytes.hpp"

namespace beambench::benchtop {

namespace drs4 = wire::drs4;

Drs4Registers::Drs4Registers(std::shared_ptr<wire::BulkDevice> usb, std::chrono::milliseconds timeout)
    : usb_(std::move(usb)), timeout_(timeout) {
    constexpr int kMostTransfers = 16;
    std::vector<std::byte> dropped(2 * drs4::kPageWords);
    for (int count = 0; usb_->read(drs4::kReplyEndpoint, dropped, std::chrono::milliseconds(20)) != 0; ++count) {
        if (count == kMostTransfers) {
            throw DeviceError("the board sends data that nobody asked for");
        }
    }
}

void Drs4Registers::send(std::uint8_t code, std::uint32_t address, std::size_t size,
                         std::span<const std::byte> data) {
    std::array<std::byte, drs4::kCommandBytes + sizeof(std::uint32_t)> bytes{std::byte{code}};
    wire::store(address, &bytes[drs4::kAddressAt]);
    wire::store(static_cast<std::uint32_t>(size), &bytes[drs4::kSizeAt]);
    std::ranges::copy(data, &bytes[drs4::kCommandBytes]);
    usb_->write(drs4::kCommandEndpoint, std::span(bytes).first(drs4::kCommandBytes + data.size()));
}

void Drs4Registers::receive(std::uint32_t address, std::span<std::byte> to) {
    send(drs4::kRead, address, to.size(), {});
    if (const std::size_t got = usb_->read(drs4::kReplyEndpoint, to, timeout_); got != to.size()) {
        throw DeviceError(got == 0 ? fmt::format("no reply within {} ms", timeout_.count())
                                   : fmt::format("the reply has {} of {} bytes", got, to.size()));
    }
}

std::uint16_t Drs4Registers::read(std::uint32_t address) {
    std::uint16_t value = 0;
    receive(address ^ drs4::kHalfSwap, std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

std::uint32_t Drs4Registers::status() {
    std::uint32_t value = 0;
    receive(drs4::kStatus, std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

void Drs4Registers::readRam(std::span<std::uint16_t> to) {
    receive(drs4::kRamBase, std::as_writable_bytes(to));
}

void Drs4Registers::write(std::uint32_t address, unsigned value) {
    const auto word = static_cast<std::uint16_t>(value);
    send(drs4::kWrite, address ^ drs4::kHalfSwap, sizeof word, wire::bytesOf(word));
}

void Drs4Registers::control(std::uint32_t bits) {
    bits &= ~drs4::kWriteEeprom;
    send(drs4::kWrite, drs4::kControl, sizeof bits, wire::bytesOf(bits));
}

void Drs4Registers::resetFpga() {
    usb_->write(drs4::kResetEndpoint, std::array{std::byte{0}});
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    usb_->write(drs4::kResetEndpoint, std::array{std::byte{1}});
    await(drs4::kEepromBusy, false, "start after its reset");
}

void Drs4Registers::await(std::uint32_t bit, bool isSet, const char* subject) {
    const auto deadline = std::chrono::steady_clock::now() + timeout_;
    while (((status() & bit) != 0) != isSet) {
        if (std::chrono::steady_clock::now() > deadline) {
            throw DeviceError(fmt::format("the board does not {} within {} ms", subject, timeout_.count()));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

}  // namespace beambench::benchtop
