#pragma once

#include "drivers/instruments/link.hpp"

namespace beambench::instruments {

struct AxisStatus {
    double mm = 0;  ///< it means nothing unless the axis is homed
    bool moving = false;
    bool homed = false;  ///< it has found its reference mark since it was switched on
    std::string fault;   ///< what the controller reports; empty if nothing
};

/// One axis of a stage. The axes of a controller share its link, which must outlive them. An axis only does as it
/// is told: the caller keeps it within limits, and waits for it. Failures and refusals throw DeviceError.
class Axis {
public:
    Axis() = default;
    Axis(const Axis&) = delete;
    Axis& operator=(const Axis&) = delete;
    virtual ~Axis() = default;

    virtual AxisStatus status() = 0;

    // These three return at once.
    virtual void home() = 0;
    virtual void moveTo(double mm) = 0;
    virtual void stop() = 0;
};

}  // namespace beambench::instruments
