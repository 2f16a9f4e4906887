#include "bench/readout/trigger_accounting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "drivers/wire/fc7.hpp"

namespace beambench::bench {

using wire::wfd5::TriggerType;
namespace damage = wire::damage;

TriggerAccounting::TriggerAccounting(Rules rules) : rules_(std::move(rules)), nextTrigger_(rules_.firstTrigger) {}

std::optional<RawEvent> TriggerAccounting::admit(const wire::CrateEvent& event, std::uint32_t mostFills) {
    std::optional<RawEvent> raw = enter(event, mostFills);
    publish();
    return raw;
}

void TriggerAccounting::settle(std::uint64_t triggersAccepted) {
    lose(triggersAccepted - std::min(triggersAccepted, counters_.triggers), "never arrived");
    counters_.counts.status.triggersAfterEnd = triggersAccepted - std::min(triggersAccepted, counters_.triggers);
    publish();
}

void TriggerAccounting::publish() {
    counters_.complete = fillsLeft() == 0;
    shared_.update([&](Counters& shared) { shared = counters_; });
}

std::uint64_t TriggerAccounting::fillsLeft() const {
    return rules_.fills.value_or(UINT64_MAX) - counters_.counts.triggered;
}

void TriggerAccounting::lose(std::uint64_t triggers, std::string_view cause) {
    const std::uint64_t fills = std::min(triggers, fillsLeft());
    if (fills == 0) {
        return;
    }
    const std::uint64_t first = counters_.counts.triggered;
    lossWarning_(fmt::format(
        "{} lost: {}",
        fills == 1 ? fmt::format("fill {}", first) : fmt::format("fills {} to {}", first, first + fills - 1),
        cause));
    counters_.counts.triggered += fills;
    counters_.counts.lost += fills;
    counters_.triggers += fills;
    lostSinceLast_ += fills;
}

std::uint32_t TriggerAccounting::fillsIn(const wire::CrateEvent& event) const {
    if (event.type == TriggerType::Laser || event.type == TriggerType::Pedestal) {
        return 0;
    }
    std::optional<std::uint32_t> most;
    for (const wire::Cable& cable : rules_.map) {
        if (const wire::ChannelIndex* channel = event.channel(cable.slot, cable.channel)) {
            most = std::max(most.value_or(0), channel->waveforms);
        }
    }
    // If no board says what the event holds, it counts as one fill without channels, unless it is a readout in
    // which the boards had no part.
    return most.value_or(event.type == TriggerType::Readout && event.damage == 0 ? 0 : 1);
}

bool TriggerAccounting::hasChannel(const wire::CrateEvent& event, const wire::Cable& cable,
                                   std::uint32_t fills) const {
    if (rules_.samples == 0) {
        return event.board(cable.slot).logicBoards * wire::fc7::kStrawsOnLogicBoard ==
               rules_.map.back().channel + 1;
    }
    return fills > 0 ? usableChannel(event, cable, rules_.samples, fills - 1) != nullptr
                     : event.board(cable.slot).sound;
}

std::optional<RawEvent> TriggerAccounting::enter(const wire::CrateEvent& event, std::uint32_t mostFills) {
    const std::int64_t expected = nextTrigger_.value_or(event.trigger);
    std::int64_t trigger = wire::unwrap(event.trigger, wire::amc13::kTriggerBits, expected);
    const bool vouchedFor = std::ranges::any_of(event.boards, &wire::BoardIndex::sound);
    if (!vouchedFor && (event.damage & damage::kCutShort) != 0) {
        // An event with an unexpected number may be garbage that looked like an event. A real loss shows as a gap
        // later.
        if (trigger == expected) {
            lose(1, "its event was cut short before any board was whole");
            nextTrigger_ = expected + 1;
        }
        return std::nullopt;
    }
    if (!vouchedFor && (event.damage & damage::kBlockCrc) != 0) {
        trigger = expected;
    }
    if (rules_.gapsAreLosses && trigger > expected) {
        lose(static_cast<std::uint64_t>(trigger - expected),
             fmt::format("trigger {} came in place of {}", trigger, expected));
    }
    if (fillsLeft() == 0) {
        return std::nullopt;
    }

    RawEvent raw{.crate = event,
                 .fills = static_cast<std::uint32_t>(
                     std::min<std::uint64_t>(std::min(fillsIn(event), mostFills), fillsLeft()))};
    std::uint32_t flags = event.damage;
    if (rules_.gapsAreLosses && trigger < expected) {
        flags |= damage::kOutOfOrder;  // the count was reset, so it is followed from here
        trigger = event.trigger;
    }
    std::set<unsigned> badSlots;
    for (const wire::Cable& cable : rules_.map) {
        if (!hasChannel(event, cable, raw.fills)) {
            badSlots.insert(cable.slot);
            flags |= damage::kMissingChannels;
        }
    }
    if (vouchedFor) {
        clock_ = wire::unwrap(event.clock, wire::wfd5::kClockBits, clock_.value_or(event.clock));
    }
    SourceCounts& counts = counters_.counts;
    raw.timeline.eventsRead = ++events_;
    raw.info = {.fill = raw.fills > 0 ? static_cast<std::int64_t>(counts.triggered) : -1,
                .trigger = trigger,
                .triggerType = static_cast<std::int64_t>(event.type),
                .clock = vouchedFor ? clock_.value_or(0) : -1,
                .damage = flags,
                .lostBefore = static_cast<std::int64_t>(raw.fills > 0 ? std::exchange(lostSinceLast_, 0) : 0)};
    if (flags != 0) {
        damageWarning_(
            fmt::format("{} damaged: {}{}",
                        raw.fills > 0 ? fmt::format("fill {}", raw.info.fill) : fmt::format("trigger {}", trigger),
                        damage::describe(flags),
                        badSlots.empty() ? "" : fmt::format(" in slot {}", fmt::join(badSlots, ", "))));
    }
    nextTrigger_ = trigger + 1;
    ++counters_.triggers;
    counts.triggered += raw.fills;
    counts.status.rawBytes += event.wireBytes;
    counts.status.laserEvents += event.type == TriggerType::Laser ? 1 : 0;
    counts.status.pedestalEvents += event.type == TriggerType::Pedestal ? 1 : 0;
    counts.status.otherEventsDamaged += raw.fills == 0 && flags != 0 ? 1 : 0;
    return raw;
}

}  // namespace beambench::bench
