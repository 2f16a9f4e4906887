#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "drivers/wire/bulk_device.hpp"

namespace beambench::benchtop {

/// A DRS4 board that is plugged in. One that cannot be opened has only the problem.
struct PluggedDrs4 {
    std::shared_ptr<wire::BulkDevice> usb;
    std::optional<unsigned> serial;
    std::string problem;
};

/// Opens all boards that no other program has, and reads their serial numbers. Throws DeviceError if USB cannot be
/// used.
[[nodiscard]] std::vector<PluggedDrs4> findDrs4Boards(std::chrono::milliseconds timeout);

/// Opens the board with that serial number, or else the only one. Throws DeviceError.
[[nodiscard]] std::shared_ptr<wire::BulkDevice> openDrs4OnUsb(std::optional<unsigned> serial,
                                                              std::chrono::milliseconds timeout);

}  // namespace beambench::benchtop
