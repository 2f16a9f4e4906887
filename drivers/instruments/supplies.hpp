#pragma once

// A supply's address is an instrument's. For a CAEN supply it has caen:BOARD:CHANNEL: in front.

#include <chrono>
#include <memory>

#include "drivers/instruments/supply.hpp"

namespace beambench::instruments {

// Both throw InputError for a bad address.

[[nodiscard]] std::unique_ptr<Supply> openSupply(const std::string& address, std::chrono::milliseconds timeout);
/// The same text for all ways to write the address of one supply's channel.
[[nodiscard]] std::string canonicalSupplyName(const std::string& address);

}  // namespace beambench::instruments
