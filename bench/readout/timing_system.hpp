#pragma once

#include <cstdint>
#include <optional>

#include "db/midas/run_header.hpp"

namespace beambench::bench {

/// Sends the same triggers to several crates. If the bench cannot control it, its operator is told what to do.
class TimingSystem {
public:
    struct Counts {
        std::uint64_t fills = 0;
        std::uint64_t throttled = 0;  ///< fills that it held back while a crate was busy
    };

    TimingSystem() = default;
    TimingSystem(const TimingSystem&) = delete;
    TimingSystem& operator=(const TimingSystem&) = delete;
    virtual ~TimingSystem() = default;

    /// Holds back all triggers. One that came while the crates are set up would put them out of step.
    virtual void hold() = 0;
    /// Starts the triggers, once all crates are set up as `crates` describes. Without `fills` it goes on until
    /// stop().
    virtual void start(const db::RunHeader& crates, std::optional<std::uint64_t> fills) = 0;
    virtual void stop() = 0;
    /// Nothing if the bench cannot read its counters. Any thread may ask.
    [[nodiscard]] virtual std::optional<Counts> counts() const = 0;
};

}  // namespace beambench::bench
