#pragma once

#include "drivers/instruments/scpi.hpp"

namespace beambench::instruments {

struct PulseTrain {
    double volts = 1;  ///< the height from 0 V, into 50 ohms; it may be negative
    double widthNs = 100;
    double periodNs = 1000;
};

/// An Agilent 33220A.
class Pulser {
public:
    Pulser(const std::string& address, std::chrono::milliseconds timeout)
        : scpi_(address, timeout, {{.name = "33220A"}}) {}

    [[nodiscard]] Scpi& scpi() { return scpi_; }

    /// Returns once the pulses are on the output.
    void start(const PulseTrain& train);
    void stop() { scpi_.send("OUTP 0"); }

private:
    Scpi scpi_;
};

}  // namespace beambench::instruments
