#pragma once

#include <functional>

#include "bench/histograms/event.hpp"

namespace beambench::bench {

/// Groups hits with time stamps into events. An event starts at a hit, and takes all that follow within the
/// window.
///
/// A digitizer hands over each channel's hits in order, but the channels in turns. So a hit waits until every
/// channel has a later one, or until too many are waiting.
class Coincidences {
public:
    static constexpr std::size_t kMostWaiting = std::size_t{1} << 18;
    using Take = std::function<void(const SeenEvent&)>;

    Coincidences(std::size_t channels, double windowNs, Take take);

    /// An event without a stamp is passed on as it is.
    void add(const SeenEvent& hit);
    /// Passes on all that is still waiting.
    void finish();

    /// The hits that came after their event had been passed on. Each became an event of its own.
    [[nodiscard]] std::uint64_t tooLate() const { return tooLate_; }

private:
    struct Waiting {
        std::uint64_t arrival = 0;
        SeenEvent hit;

        bool operator>(const Waiting& other) const {
            return std::pair(hit.stampNs, arrival) > std::pair(other.hit.stampNs, other.arrival);
        }
    };
    struct Lane {
        std::size_t waiting = 0;
        double latestNs = -HUGE_VAL;
    };

    void takeEarliest();
    void close();

    double windowNs_;
    Take take_;
    std::vector<Waiting> heap_;
    std::vector<Lane> lanes_;
    std::size_t emptyLanes_;
    std::uint64_t arrivals_ = 0;
    std::uint64_t tooLate_ = 0;
    SeenEvent open_;  ///< the event that is being built; it has no stamp if there is none
};

}  // namespace beambench::bench
