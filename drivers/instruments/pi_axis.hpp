#pragma once

#include "drivers/instruments/axis.hpp"

namespace beambench::instruments {

/// A linear axis of a controller by Physik Instrumente (PI), which speaks their command set GCS 2.
class PiAxis final : public Axis {
public:
    static constexpr UsualPort kUsualPort{50000, 115200};

    /// The link's greeting.
    [[nodiscard]] static std::string greet(Transport& transport);

    /// `name` is the controller's for the axis, such as 1 or X. Throws InputError unless it is letters and digits.
    PiAxis(Link& link, std::string name);

    AxisStatus status() override;
    void home() override;
    void moveTo(double mm) override;
    void stop() override;

private:
    double ask(std::string_view query);
    /// Throws DeviceError if the controller then reports any error but `expected`.
    void send(const std::string& command, int expected = 0);
    void switchServoOn();

    Link& link_;
    std::string name_;
};

}  // namespace beambench::instruments
