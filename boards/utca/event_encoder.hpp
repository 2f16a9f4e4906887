#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "boards/utca/crate_detector.hpp"
#include "boards/utca/trigger.hpp"

namespace beambench::emulator {

/// Turns a trigger into the bytes of the AMC13's link, one block at a time, so that an event of 60 MB is made,
/// summed and sent without leaving the cache.
class EventEncoder {
public:
    /// Takes the next bytes; returns false to abandon the event.
    using Sink = std::function<bool(std::span<const std::byte>)>;

    /// `detector` is null for a tracker's crate, whose triggers bring their tracker with them.
    explicit EventEncoder(const CrateDetector* detector);
    EventEncoder(const EventEncoder&) = delete;
    EventEncoder& operator=(const EventEncoder&) = delete;
    ~EventEncoder();

    /// Applies the faults that change the bytes. The sink must apply those of the link, such as a stall.
    void encode(const Trigger& trigger, const Sink& sink);

    /// The size of a trigger's event without faults, and without a tracker's hits.
    [[nodiscard]] static std::size_t eventBytes(const Trigger& trigger);

private:
    class BoardStream;

    void shoot(const Trigger& trigger);
    bool sendGarbage(const Trigger& trigger, const Sink& sink);

    const CrateDetector* detector_;
    std::vector<Shot> shots_;
    std::vector<BoardStream> boards_;
    std::vector<wire::Word> block_;
};

}  // namespace beambench::emulator
