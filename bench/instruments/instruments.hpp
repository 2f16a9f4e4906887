#pragma once

#include <memory>
#include <optional>

#include "bench/instruments/lab.hpp"
#include "bench/instruments/stage.hpp"
#include "drivers/instruments/pulser.hpp"
#include "drivers/instruments/python_device.hpp"
#include "drivers/instruments/supply.hpp"

namespace beambench::bench {

inline constexpr const char* kBuiltInSupply = "the built-in emulator";

/// What an instrument says about itself.
struct InstrumentDescription {
    std::string identity;
    bool emulated = false;  ///< what is stored from it is marked with this, so that it is never taken as real
    /// For a supply that comes with its sensors, as an emulated one does: their working bias.
    std::optional<double> sensorVolts;
};

/// Asks the instrument. Throws DeviceError.
[[nodiscard]] InstrumentDescription describeInstrument(instruments::Instrument& instrument);

/// The instruments that the settings name. Where they name none, the lab's own stands in if it has one, unless the
/// address is "none". Nothing is sent to an instrument until it is used.
class Instruments {
public:
    Instruments(const Settings& settings, const std::filesystem::path& database, std::unique_ptr<Lab> lab);
    /// For commands that use no digitizer. The lab is an emulated one if the settings name no crate.
    Instruments(const Settings& settings, const std::filesystem::path& database);

    [[nodiscard]] Lab& lab() const { return *lab_; }
    /// Each of these four is null if the bench has no such instrument.
    [[nodiscard]] instruments::Supply* supply() const { return supply_.get(); }
    [[nodiscard]] instruments::Pulser* pulser() const { return pulser_.get(); }
    [[nodiscard]] instruments::Scpi* thermometer() const { return thermometer_.get(); }
    [[nodiscard]] const Stage* stage() const { return stage_.get(); }
    /// The supply of a section [bias.NAME].
    struct Further {
        Settings settings;  ///< as withOnlySupply() gives them
        std::unique_ptr<Instruments> devices;
    };
    [[nodiscard]] const std::map<std::string, Further>& furtherSupplies() const { return furtherSupplies_; }
    /// Those of the sections [device.NAME], by name.
    using OwnDevices = std::map<std::string, std::unique_ptr<instruments::PythonDevice>>;
    [[nodiscard]] const OwnDevices& ownDevices() const { return ownDevices_; }
    /// The supply's name in the database.
    [[nodiscard]] const std::string& supplyName() const { return supplyName_; }
    /// The name under which the supply is claimed. It is the same for all ways to write its address.
    [[nodiscard]] const std::string& supplyClaim() const { return supplyClaim_; }

    /// The voltage to ramp the sensors to: supply.volts plus supply.offset_volts. Without supply.volts the supply
    /// is asked for it or, if there is no supply, the lab. Throws InputError if they do not know, as real ones
    /// never do.
    [[nodiscard]] double workingBias(const Settings::Supply& wanted) const;
    /// The bias that the sensors have while the supply is off, if they have any.
    [[nodiscard]] std::optional<double> voltsWhileOff() const { return voltsWhileOff_; }

    /// How far the measured bias may be from the set one, in V.
    [[nodiscard]] double voltsTolerance() const { return voltsTolerance_; }

private:
    std::unique_ptr<Lab> lab_;
    std::string supplyName_;
    double voltsTolerance_;
    std::string supplyClaim_;
    std::optional<double> voltsWhileOff_;
    std::unique_ptr<instruments::Supply> supply_;
    std::unique_ptr<instruments::Pulser> pulser_;
    std::unique_ptr<instruments::Scpi> thermometer_;
    std::unique_ptr<Stage> stage_;
    std::map<std::string, Further> furtherSupplies_;
    OwnDevices ownDevices_;
};

}  // namespace beambench::bench
