#pragma once

// The sections for the axes of a stage, for further supplies, for a user's own devices, and for what the operator
// sets by hand.

#include "bench/settings/settings.hpp"

namespace beambench::bench {

inline constexpr double kMostBiasVolts = 8000;

/// One of the sections [bias.NAME], each of which describes a supply or a channel besides that of [supply].
struct FurtherSupply {
    static constexpr std::string_view kName = "bias";

    Settings::Supply supply;
    double maxMicroamps = Settings::Slow().maxMicroamps;
    double voltsTolerance = Settings::Slow().voltsTolerance;

    std::vector<Field> fields();
};

/// The names of the sections [bias.NAME].
[[nodiscard]] std::vector<std::string> furtherSuppliesOf(const Settings& settings);
/// Settings that name no instrument but one supply: that of [bias.NAME], or for an empty name that of [supply].
/// So a fault in another instrument's section keeps nobody from it. Throws InputError.
[[nodiscard]] Settings withOnlySupply(Settings settings, const std::string& name = "");

/// One of the sections [stage.NAME], each of which describes one axis.
struct AxisSettings {
    static constexpr std::string_view kName = "stage";
    static constexpr double kFarthestMm = 1e5;
    enum class Controller : std::uint8_t { Zaber, Pi };

    std::string address;
    Controller controller = Controller::Zaber;
    std::uint32_t device = 1;
    std::uint32_t axis = 1;
    std::string axisName;
    double microstepUm = 0;
    double minMm = 0;
    double maxMm = 0;
    double toleranceMm = 0.01;
    double stallSeconds = 5;
    double positionMm = -kFarthestMm;  ///< at its lowest if nobody has given it
    double offsetMm = 0;

    [[nodiscard]] bool isMovedByHand() const { return address == "none"; }
    std::vector<Field> fields();
};

/// One of the sections [device.NAME], each of which describes a user's own device.
struct OwnDeviceSettings {
    static constexpr std::string_view kName = "device";

    std::string address;
    double value = 0;
    double setSeconds = 60;

    std::vector<Field> fields();
};

/// One of the sections [by_hand.NAME], each of which notes something that only a person can change.
struct ByHandSettings {
    static constexpr std::string_view kName = "by_hand";

    double value = 0;

    std::vector<Field> fields();
};

}  // namespace beambench::bench
