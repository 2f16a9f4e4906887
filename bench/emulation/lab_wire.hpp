#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/net/socket.hpp"

namespace beambench::bench {

/// Takes a line for emulator::Conditions to one emulated detector, and returns whether it arrived.
using LabPlug = std::function<bool(const std::string& line)>;

/// The plug of the emulated crate with this IPbus address.
[[nodiscard]] LabPlug plugInto(const ip::Endpoint& amc13);

/// Stands for the cables between the bench's instruments and emulated detectors.
class LabWire {
public:
    explicit LabWire(std::vector<LabPlug> plugs) : plugs_(std::move(plugs)) {}

    /// Sends a line to every detector, and returns whether all accepted it. Any thread may call it.
    bool send(const std::string& line);
    /// Sends a line to one detector, counted from 0.
    bool sendTo(std::size_t detector, const std::string& line);

private:
    std::mutex mutex_;
    std::vector<LabPlug> plugs_;
};

}  // namespace beambench::bench
