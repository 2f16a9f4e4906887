#pragma once

// Bench-top digitizers: devices with a few inputs that are armed, wait for a trigger, and are then read.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace beambench::benchtop {

/// Inputs are numbered from 1, as on a front panel. This number stands for the external trigger's.
inline constexpr unsigned kExternal = 0;

/// What the user asks of any such device. What is left empty stays as it is, or takes the device's default.
struct Wishes {
    std::vector<unsigned> inputs;  ///< those to read, in rising order
    std::vector<unsigned> triggerInputs;
    bool needsAll = false;  ///< the trigger needs all of those inputs at once, and not just one of them
    std::optional<double> levelMv;
    std::optional<bool> isFalling;
};

/// What a device's samples mean.
struct Format {
    struct Input {
        unsigned number = 0;
        double stepMv = 1;  ///< a sample n stands for zeroMv + n x stepMv
        double zeroMv = 0;
    };

    std::vector<Input> inputs;
    std::uint32_t bits = 16;    ///< samples are signed, and one at either end of that range is saturated
    double countsPerCode = 1;   ///< how far apart the samples of two neighbouring codes of the ADC are
    std::uint32_t samples = 0;  ///< in one record
    double sampleNs = 0;
    double triggerNs = 0;  ///< from a record's first sample to its trigger
};

/// What one arming has recorded. That is one record, or a sequence of them.
struct Records {
    Format format;
    std::vector<double> timesNs{0};              ///< for each record, the time from the first trigger to its own
    std::optional<std::int64_t> firstTriggerNs;  ///< by the device's own clock, if it has one
    std::vector<std::int16_t> samples;           ///< input by input, and for each input record by record
    std::vector<float> widthsNs;  ///< from each of those samples to the next; empty if they are evenly spaced
};

/// Names and values of a device's settings, in its own words.
using Panel = std::vector<std::pair<std::string, std::string>>;

/// One connection to a device. Failures throw DeviceError, after which only a new connection can be used.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    /// Its maker, model and serial number. Connecting and asking for this change nothing on the device.
    [[nodiscard]] virtual std::string identity() const = 0;
    [[nodiscard]] virtual bool isEmulated() const = 0;
    /// Whether it is alive from arm() until isReady(), and dead at all other times.
    [[nodiscard]] virtual bool showsDeadTime() const { return false; }

    /// Must come before the functions below. Returns warnings for the user, and throws InputError for a wish that
    /// the device cannot meet.
    virtual std::vector<std::string> setUp(const Wishes& wishes) = 0;
    [[nodiscard]] virtual Panel panel() = 0;
    /// Triggers on the external input alone, or again as it was set up.
    virtual void useExternalTrigger(bool on) = 0;

    virtual void arm() = 0;
    /// Asks an armed device to trigger now. A sequence needs this for each of its records.
    virtual void force() = 0;
    [[nodiscard]] virtual bool isReady() = 0;
    /// Ends the wait for triggers. Returns whether there are records to fetch all the same.
    virtual bool disarm() = 0;
    virtual void fetch(Records& into) = 0;
};

}  // namespace beambench::benchtop
