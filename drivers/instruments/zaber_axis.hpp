#pragma once

#include <optional>

#include "drivers/instruments/axis.hpp"

namespace beambench::instruments {

/// An axis of a device that speaks Zaber's ASCII protocol.
class ZaberAxis final : public Axis {
public:
    static constexpr UsualPort kUsualPort{55550, 115200};

    struct Reply {
        unsigned device = 0;
        unsigned axis = 0;
        bool isAccepted = false;
        bool isBusy = false;
        std::string warning;  ///< two letters, or "--" for none
        std::string data;
    };

    /// The link's greeting, for a chain that has a device of that number.
    [[nodiscard]] static std::string greet(unsigned device, Transport& transport);
    /// Returns nothing for a line that is not a reply, such as an alert. Throws DeviceError for a damaged one.
    [[nodiscard]] static std::optional<Reply> parse(std::string_view line);

    ZaberAxis(Link& link, unsigned device, unsigned axis, double mmPerMicrostep)
        : link_(link), device_(device), axis_(axis), mmPerMicrostep_(mmPerMicrostep) {}

    AxisStatus status() override;
    void home() override;
    void moveTo(double mm) override;
    void stop() override { send("stop"); }

private:
    Reply send(const std::string& command);

    Link& link_;
    unsigned device_;
    unsigned axis_;
    double mmPerMicrostep_;
};

}  // namespace beambench::instruments
