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

    /// No trigger may come while the crates are set up, or they would start out of step.
    virtual void hold() = 0;
    /// For crates that are all set up, as `crates` describes them. Without `fills` it goes on until stop().
    virtual void start(const db::RunHeader& crates, std::optional<std::uint64_t> fills) = 0;
    virtual void stop() = 0;
    /// Nothing if the bench cannot read its counters. Any thread may ask.
    [[nodiscard]] virtual std::optional<Counts> counts() const = 0;
};

}  // namespace beambench::bench
