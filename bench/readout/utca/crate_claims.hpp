// Who may use a crate. An emulator that a program starts for itself needs no claim.
#pragma once

#include <span>
#include <vector>

#include "bench/settings/settings.hpp"
#include "bench/support/claim.hpp"

namespace beambench::bench {

enum class CrateRight : std::uint8_t {
    Control,  ///< to decide what it does: a run has this even for the crates that its front ends read
    Readout,  ///< to set it up and read its data
    Chips,    ///< to talk to its channel chips, which answer one question at a time
};

/// For crates as eachCrate() gives them. Throws DeviceBusy.
[[nodiscard]] std::vector<Claim> claimCrates(std::span<const Settings> crates,
                                             std::initializer_list<CrateRight> rights);

}  // namespace beambench::bench
