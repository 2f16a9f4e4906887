#pragma once

#include "bench/procedures/step.hpp"

namespace beambench::bench {

/// What a scan has found from its points so far.
struct ScanOutcome {
    db::Verdict verdict = db::Verdict::NotTested;  ///< of the whole detector
    std::string cause = "not reached";
    std::string detail;
    db::Quantities results;
    std::vector<db::Plot> plots;  ///< the first is the one to watch
    // These two are for a scan that is still going.
    std::optional<double> secondsLeft;
    bool paused = false;

    /// The results' names in the order in which they are shown, without those of the errors.
    [[nodiscard]] std::vector<std::string> resultNames(const Step& step) const;
};

/// Limits are applied only once the scan has been through all its points.
[[nodiscard]] ScanOutcome concludeScan(const Step& step, std::span<const db::ScanPoint> points);
/// Each channel's result in a scan that measures single channels.
[[nodiscard]] db::ChannelResults judgeScanChannels(const Step& step, std::span<const db::ScanPoint> points,
                                                   std::span<const std::uint32_t> places);

/// A value with as many digits as its error warrants, such as "4.62 ± 0.11". Empty for NaN.
[[nodiscard]] std::string withError(const db::Quantities& values, const std::string& name);

}  // namespace beambench::bench
