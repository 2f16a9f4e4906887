#pragma once

#include <memory>
#include <span>

#include "drivers/wire/bulk_device.hpp"
#include "drivers/wire/drs4/protocol.hpp"

namespace beambench::benchtop {

/// Reads and writes a DRS4 board's registers and memory. Failures throw DeviceError.
class Drs4Registers {
public:
    /// Drops any reply that an earlier program has left unread.
    Drs4Registers(std::shared_ptr<wire::BulkDevice> usb, std::chrono::milliseconds timeout);

    [[nodiscard]] std::uint16_t read(std::uint32_t address);
    [[nodiscard]] std::uint32_t status();
    void readRam(std::span<std::uint16_t> to);

    void write(std::uint32_t address, unsigned value);
    /// Writes the control register. It cannot be made to write the EEPROM.
    void control(std::uint32_t bits);
    void resetFpga();
    /// Waits until a bit of the status is set or clear. `subject` says in a message what did not happen.
    void await(std::uint32_t bit, bool isSet, const char* subject);

private:
    void send(std::uint8_t code, std::uint32_t address, std::size_t size, std::span<const std::byte> data);
    void receive(std::uint32_t address, std::span<std::byte> to);

    std::shared_ptr<wire::BulkDevice> usb_;
    std::chrono::milliseconds timeout_;
};

}  // namespace beambench::benchtop
