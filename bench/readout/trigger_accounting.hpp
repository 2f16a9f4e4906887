#pragma once

#include <cstdint>
#include <optional>

#include "bench/readout/source.hpp"
#include "bench/support/guarded.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

/// Keeps the counters of a crate's events: numbers the fills, unwraps the counters, and counts what is missing.
///
/// Nothing says what type a missing trigger had, so each counts as one lost fill.
class TriggerAccounting {
public:
    struct Rules {
        wire::ChannelMap map;
        std::uint32_t samples = 0;                  ///< 0 for a tracker
        std::optional<std::uint32_t> firstTrigger;  ///< if unknown, the first event's
        std::optional<std::uint64_t> fills;         ///< the run ends after this many fills
        bool gapsAreLosses = true;                  ///< false for prescaled data, which skip triggers on purpose
    };

    struct Counters {
        SourceCounts counts;
        std::uint64_t triggers = 0;  ///< of every type, received or known to be lost
        bool complete = false;       ///< the run has all the fills that were asked for
    };

    explicit TriggerAccounting(Rules rules);

    /// Counts an event. Returns nothing if no part of it can be used, or if it is past the run's end.
    std::optional<RawEvent> admit(const wire::CrateEvent& event, std::uint32_t mostFills = UINT32_MAX);
    /// At the end of a run, compares with the crate's own count of triggers. Those that never arrived are lost.
    void settle(std::uint64_t triggersAccepted);

    /// Any thread may ask.
    [[nodiscard]] Counters counters() const { return shared_.copy(); }

private:
    std::optional<RawEvent> enter(const wire::CrateEvent& event, std::uint32_t mostFills);
    void lose(std::uint64_t triggers, std::string_view cause);
    [[nodiscard]] std::uint64_t fillsLeft() const;
    [[nodiscard]] std::uint32_t fillsIn(const wire::CrateEvent& event) const;
    [[nodiscard]] bool hasChannel(const wire::CrateEvent& event, const wire::Cable& cable,
                                  std::uint32_t fills) const;
    void publish();

    Rules rules_;
    Counters counters_;
    Guarded<Counters> shared_;
    std::optional<std::int64_t> nextTrigger_;
    std::optional<std::int64_t> clock_;
    std::uint64_t lostSinceLast_ = 0;
    std::uint64_t events_ = 0;
    RepeatedWarning lossWarning_;
    RepeatedWarning damageWarning_;
};

}  // namespace beambench::bench
