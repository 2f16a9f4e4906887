#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "db/midas/banks.hpp"

namespace beambench::bench {

/// One crate's part of an event, as MIDAS banks, with what the run's books need to know of it.
struct Fragment {
    std::span<const std::byte> banks;
    std::uint16_t eventId = 0;
    std::uint32_t unixTime = 0;
    bool isFill = false;
    std::uint32_t damage = 0;
    std::uint32_t channelFlags = 0;  ///< of all its channels together
    std::uint64_t islands = 0;
    std::uint64_t pulses = 0;
    std::uint64_t positrons = 0;
    bool tooManyPulses = false;
    db::Timeline timeline;
};

}  // namespace beambench::bench
