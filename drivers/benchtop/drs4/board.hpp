#pragma once

#include <memory>

#include "drivers/benchtop/device.hpp"
#include "drivers/wire/bulk_device.hpp"

namespace beambench::benchtop {

/// What is left empty is as the board was calibrated, and puts the trigger in the middle of the record.
struct Drs4Request {
    std::chrono::milliseconds timeout{};
    std::optional<double> rate;  ///< in GS/s
    std::optional<double> centreMv;
    std::optional<double> delayNs;
    bool expectsFallingPulses = false;  ///< chooses the sign of the trigger's default level
};

/// Takes a DRS4 evaluation board of version 4 or 5. Throws DeviceError for anything else.
[[nodiscard]] std::unique_ptr<Device> connectToDrs4(std::shared_ptr<wire::BulkDevice> usb,
                                                    const Drs4Request& request);

}  // namespace beambench::benchtop
