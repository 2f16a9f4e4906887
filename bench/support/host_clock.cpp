#include "bench/support/host_clock.hpp"

#include <sys/timex.h>

#include <algorithm>
#include <chrono>

namespace beambench::bench {

std::int64_t unixNowNs() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

bool hostClockInSync() {
    timex state{};
    const int result = ntp_adjtime(&state);
    return result >= 0 && result != TIME_ERROR;
}

std::int64_t TriggerDates::unixNs(std::int64_t clock, std::int64_t arrivalUnixNs) {
    // The bound is loosened by 200 ppm of the time passed: g-2's blinded clock alone is up to 75 ppm slow.
    constexpr std::int64_t kDriftDivisor = 5000;
    const std::int64_t ns = clock * tickNs_;
    const bool continues = offsetNs_ && ns >= lastNs_;  // else the crate's clock was reset
    const std::int64_t offset = continues
                                    ? std::min(arrivalUnixNs - ns, *offsetNs_ + ((ns - lastNs_) / kDriftDivisor))
                                    : arrivalUnixNs - ns;
    offsetNs_ = offset;
    lastNs_ = ns;
    return ns + offset;
}

}  // namespace beambench::bench
