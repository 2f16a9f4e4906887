#pragma once

// A user's own device, which the Python package serves on a TCP port. docs/own-devices.md has the protocol.

#include <map>
#include <utility>

#include "drivers/instruments/link.hpp"

namespace beambench::instruments {

/// An exception in the user's code becomes a DeviceError with its message.
class PythonDevice final : public Instrument {
public:
    /// What the samples of an event mean: a count n stands for zero + n x step, in `unit`.
    struct Format {
        std::uint32_t channels = 0;
        std::uint32_t samples = 0;
        double sampleNs = 0;
        std::uint32_t bits = 16;
        bool isUnsigned = false;
        double step = 1;
        double zero = 0;
        std::string unit;  ///< empty for ADC counts

        bool operator==(const Format&) const = default;
    };

    struct Event {
        enum class Kind : std::uint8_t {
            Samples,
            Quiet,  ///< the user's code says that there was no trigger
            Busy,   ///< the user's code has not come back yet
            End,
        };

        Kind kind = Kind::Samples;
        Format format;
        std::string samples;  ///< 16 bits each, little-endian, channel by channel
    };

    /// Throws InputError for a bad address.
    PythonDevice(std::string address, std::chrono::milliseconds timeout);

    std::string identity() override { return link_.identity(); }
    /// This also ends the events that were started.
    void hangUp() override { link_.hangUp(); }
    void ignorePortLock() override {}

    /// Its values by name. A single value has an empty name.
    [[nodiscard]] std::map<std::string, double> read();

    void beginSetting(double value);
    /// Whether the value is reached. It waits for a moment.
    [[nodiscard]] bool isSet();

    void startEvents();
    /// Waits for a moment at most.
    [[nodiscard]] Event nextEvent();
    /// Whether the samples of an event have failed to arrive since the last call.
    [[nodiscard]] bool takeLoss() { return std::exchange(lostEvent_, false); }

private:
    [[nodiscard]] std::string ask(const std::string& request);
    /// Throws for a reply that reports an error.
    void check(const std::string& reply) const;

    std::chrono::milliseconds timeout_;
    Link link_;
    bool lostEvent_ = false;
};

/// Reads the NAME=NUMBER pairs of a reply, which have commas between them. Throws DeviceError.
[[nodiscard]] std::map<std::string, double> parseNamedNumbers(std::string_view text);
/// Reads what an event's reply says of its samples. Throws DeviceError.
[[nodiscard]] PythonDevice::Format parseEventFormat(std::string_view text);

}  // namespace beambench::instruments
