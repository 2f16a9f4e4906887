#pragma once

#include <cstdint>
#include <optional>

namespace beambench::bench {

[[nodiscard]] std::int64_t unixNowNs();

/// Whether the kernel says that NTP, PTP or a GPS receiver disciplines the host's clock.
[[nodiscard]] bool hostClockInSync();

/// Dates triggers by the host's clock. An event can wait in the crate for most of a second, so its arrival is only
/// an upper bound; the crate's clock carries the tightest bound so far over to later triggers.
class TriggerDates {
public:
    /// `tickNs` is the length of one tick of the digitizer's clock.
    explicit TriggerDates(std::int64_t tickNs) : tickNs_(tickNs) {}
    [[nodiscard]] std::int64_t unixNs(std::int64_t clock, std::int64_t arrivalUnixNs);

private:
    std::int64_t tickNs_;
    std::optional<std::int64_t> offsetNs_;
    std::int64_t lastNs_ = 0;
};

}  // namespace beambench::bench
