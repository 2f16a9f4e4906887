#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bench/api/counters.hpp"
#include "db/midas/banks.hpp"

namespace beambench::bench {

/// One crate's part of an event, as MIDAS banks, with what the run's counters need to know of it.
struct Fragment {
    std::span<const std::byte> banks;
    std::uint16_t eventId = 0;
    std::uint32_t unixTime = 0;
    bool isFill = false;
    std::uint32_t damage = 0;
    EventCounts counts;
    db::Timeline timeline;
};

}  // namespace beambench::bench
