#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "drivers/utca/network.hpp"

namespace beambench::bench {

/// Stands for the cables between the bench and emulated crates.
class LabWire {
public:
    explicit LabWire(const std::vector<utca::Endpoint>& amc13s);

    /// A line for emulator::Conditions. Returns whether every crate took it. Any thread may call.
    bool send(const std::string& line);

private:
    std::mutex mutex_;
    std::vector<utca::UdpSocket> sockets_;
};

}  // namespace beambench::bench
