#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace beambench::wire {

/// A USB device's bulk endpoints, or an emulator's. Failures throw DeviceError.
class BulkDevice {
public:
    BulkDevice() = default;
    BulkDevice(const BulkDevice&) = delete;
    BulkDevice& operator=(const BulkDevice&) = delete;
    virtual ~BulkDevice() = default;

    virtual void write(std::uint8_t endpoint, std::span<const std::byte> bytes) = 0;
    /// Reads one transfer, and returns its size. That is 0 if nothing came in time.
    virtual std::size_t read(std::uint8_t endpoint, std::span<std::byte> to,
                             std::chrono::milliseconds timeout) = 0;
};

}  // namespace beambench::wire
