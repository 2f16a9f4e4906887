#pragma once

#include <map>

#include "beambench/errors.hpp"
#include "bench/settings/instrument_settings.hpp"
#include "bench/settings/settings.hpp"
#include "drivers/instruments/axis.hpp"

namespace beambench::bench {

/// Somebody has ended a move with `beambench stage stop`.
class StageStopped : public DeviceError {
public:
    StageStopped() : DeviceError("`beambench stage stop` has stopped the stage") {}
};

/// The axes that the settings describe, but for those that are moved by hand. Nothing is sent to them until they
/// are used.
class Stage {
public:
    struct Axis {
        std::string name;
        AxisSettings settings;
        std::string claim;  ///< the name under which its controller is claimed
        std::shared_ptr<instruments::Link> link;
        std::unique_ptr<instruments::Axis> driver;

        /// Throws InputError if the settings do not say enough to turn its position into mm.
        [[nodiscard]] instruments::AxisStatus status() const;
        /// Its position. Throws DeviceError if it is not homed.
        [[nodiscard]] double mm() const;
        /// Throws InputError for a position beyond the settings' limits.
        void requireWithinLimits(double targetMm) const;
    };

    /// Positions in mm, by the axes' names.
    using Targets = std::map<std::string, double>;
    /// Is called often during a move, which it ends by throwing.
    using Check = std::function<void()>;

    /// Throws InputError.
    explicit Stage(const Settings& settings);

    [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
    /// Throws InputError.
    [[nodiscard]] const Axis& named(const std::string& name) const;

    // These two move the axes side by side, and return when all have arrived. If anything goes wrong, they stop
    // all of them and throw. Meanwhile no other program can move them, and no signal ends this one.

    /// Nothing moves unless every target is within its limits, and every axis is homed.
    void moveTo(const Targets& targets, const Check& check) const;
    /// Drives the axes to their reference marks, wherever the limits are.
    void home(const std::vector<std::string>& names, const Check& check) const;

    /// Stops every axis, even while another program moves it. Returns what went wrong, or nothing.
    [[nodiscard]] std::string stop() const;
    /// Closes the connections until the axes are next used, so that other programs can reach them.
    void hangUp() const;

private:
    std::vector<Axis> axes_;
};

}  // namespace beambench::bench
