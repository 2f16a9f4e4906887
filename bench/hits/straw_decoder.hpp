#pragma once

#include "bench/settings/settings.hpp"
#include "drivers/wire/crate_event.hpp"

namespace beambench::bench {

struct StrawHit {
    std::uint16_t channel = 0;
    double timeNs = 0;
    float widthNs = NAN;  ///< NaN if the trailing edge was missed
    /// The particles that may have caused it: the start counter's signals within the window of the settings. 2
    /// stands for two or more.
    std::uint32_t particles = 0;
    float afterStartNs = NAN;  ///< NaN unless there is exactly one such particle
};

/// Takes the hits out of a tracker's events, and finds the particle of each.
class StrawDecoder {
public:
    StrawDecoder(const wire::ChannelMap& map, const Settings::Crate::Tracker& settings);

    /// The most hits that one event can give.
    [[nodiscard]] std::uint32_t mostHits() const;
    /// Whether the event has that slot's board, undamaged and with the straws of the map.
    [[nodiscard]] bool canRead(const wire::CrateEvent& event, unsigned slot) const;
    /// The hits of the boards that can be read. They are valid until the next call.
    [[nodiscard]] std::span<const StrawHit> decode(const wire::CrateEvent& event);

private:
    void decodeBoard(std::span<const std::byte> words, std::span<const std::uint16_t> channels);

    std::array<std::vector<std::uint16_t>, wire::amc13::kSlots> channels_;  ///< by slot, and by the FC7's straw
    std::int64_t earliestSteps_;
    std::int64_t latestSteps_;
    std::vector<std::int64_t> starts_;
    std::vector<StrawHit> hits_;
};

/// For each straw, the median of the counts of the straws in its column and the two next to it. The beam lights
/// those alike, so this is what a sound straw would have.
[[nodiscard]] std::vector<double> usualCounts(const wire::ChannelMap& map, std::span<const double> counts);

}  // namespace beambench::bench
