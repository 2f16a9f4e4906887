#include "bench/alarms/run_watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "bench/calibration/gains.hpp"
#include "bench/support/plural.hpp"
#include "drivers/wire/crate_event.hpp"

namespace beambench::bench {
namespace {

/// Damage that comes in bursts is one alarm.
constexpr double kCalmSeconds = 10;
constexpr const char* kGainRemedy =
    "Go back to the bias of the calibration, or run `procedure gain_bias` and `procedure laser_gain`";

std::vector<std::size_t> channelsWith(ChannelHealth health, const std::vector<ChannelStatus>& all) {
    std::vector<std::size_t> channels;
    for (std::size_t c = 0; c < all.size(); ++c) {
        if (all[c].health == health) {
            channels.push_back(c);
        }
    }
    return channels;
}

/// Such as "crate 1, 2: why; crate 7: why". `causeOf` is empty for a crate that is well.
template <class Cause>
std::string byCause(const RunStatus& status, const Cause& causeOf) {
    std::map<std::string, std::vector<std::uint32_t>> crates;
    for (const CrateStatus& crate : status.crates) {
        crates[causeOf(crate)].push_back(crate.number);
    }
    crates.erase("");
    std::string text;
    for (const auto& [cause, numbers] : crates) {
        text += fmt::format("{}crate {}: {}", text.empty() ? "" : "; ", fmt::join(numbers, ", "), cause);
    }
    return text;
}

}  // namespace

void RunWatch::setForCrates(const RunStatus& status, const std::string& name,
                            const std::function<std::string(const CrateStatus&)>& causeOf,
                            const std::string& remedy) {
    std::set<std::string> crates;
    for (const CrateStatus& crate : status.crates) {
        if (!causeOf(crate).empty()) {
            crates.insert(std::to_string(crate.number));
        }
    }
    log_.set(name, byCause(status, causeOf), remedy, crates);
}

void RunWatch::lookAtFlow(const RunStatus& status) {
    if (std::exchange(triggered_, status.fills.triggered) != status.fills.triggered) {
        lastFillAt_ = status.seconds;
    }
    const bool stalled = status.source.stalled;
    const double quiet = status.seconds - lastFillAt_;
    const std::string stallRemedy = "Check its data link; if that does not help, stop the run and start another";
    if (const std::uint64_t troubles = status.source.linkDrops + status.fills.lost;
        std::exchange(troubles_, troubles) != troubles) {
        lastTroubleAt_ = status.seconds;
    }
    log_.set(
        "digitizer",
        stalled || status.seconds < lastTroubleAt_.value_or(-HUGE_VAL) + kCalmSeconds ? status.source.trouble : "",
        "Check its cable and its power; the run goes on by itself when it is back");
    if (status.crates.empty()) {
        log_.set("stall",
                 stalled && status.source.trouble.empty() ? "the crate holds triggers, and sends nothing" : "",
                 stallRemedy);
    } else {
        setForCrates(
            status, "stall",
            [](const CrateStatus& c) { return c.source.stalled ? "holds triggers, and sends nothing" : ""; },
            stallRemedy);
    }
    if (std::exchange(overflowed_, status.source.overflowed) != status.source.overflowed) {
        lastOverflowAt_ = status.seconds;
    }
    log_.set("trigger_overflow",
             status.seconds < lastOverflowAt_.value_or(-HUGE_VAL) + kCalmSeconds
                 ? fmt::format("{} front-panel triggers found no room in the boards, and were not recorded",
                               overflowed_)
                 : "",
             "Read the boards out more often, or lower the trigger rate or crate.front_panel_samples");
    log_.set(
        "no_data",
        !stalled && !status.diskStalled && status.header.source != "replay" && quiet > limits_.beamPauseSeconds
            ? fmt::format("no fill has come for {:.0f} s", quiet)
            : "",
        "Check the beam and the trigger; alarms.beam_pause_seconds allows for longer pauses");

    const std::uint64_t harmed = status.fills.lost + status.fills.damaged + status.source.otherEventsDamaged;
    if (std::exchange(harmed_, harmed) != harmed) {
        lastHarmAt_ = status.seconds;
    }
    const std::string kinds = wire::damage::describe(status.damage);
    log_.set("damaged_data",
             status.seconds < lastHarmAt_.value_or(-HUGE_VAL) + kCalmSeconds
                 ? fmt::format("{} lost, and {} damaged{}", counted(status.fills.lost, "fill is", "fills are"),
                               counted(harmed - status.fills.lost, "event is", "events are"),
                               kinds.empty() ? "" : " (" + kinds + ")")
                 : "",
             "The log names the boards; if it goes on, reseat them and run `procedure link`");
}

void RunWatch::lookAtChannels(const RunStatus& status) {
    const auto watch = [&](const char* name, ChannelHealth health, std::string_view text, const char* remedy) {
        std::set<std::string> parts;
        const auto listed = [&](std::uint32_t crate, const std::vector<ChannelStatus>& all) {
            const std::vector<std::size_t> channels = channelsWith(health, all);
            for (const std::size_t c : channels) {
                parts.insert(fmt::format("{}:{}", crate, c));
            }
            return channels.empty() ? "" : fmt::format("channel {}", fmt::join(channels, ", "));
        };
        const std::string where =
            status.crates.empty()
                ? listed(0, status.channels)
                : byCause(status, [&](const CrateStatus& c) { return listed(c.number, c.channels); });
        log_.set(name, where.empty() ? "" : fmt::format("{}: {}", text, where), remedy, parts);
    };
    watch("dead_channels", ChannelHealth::Dead, "no hits, while the neighbours have many",
          "Check the cable and the bias, or mask the channel");
    watch("hot_channels", ChannelHealth::Hot, "far more hits than the neighbours",
          "Look at the trace for noise or a light leak, and mask the channel");
    const auto misfits = [](const std::vector<ChannelStatus>& all) {
        return std::ranges::count(all, true, &ChannelStatus::templateMisfits);
    };
    std::ptrdiff_t unfitted = status.crates.empty() ? misfits(status.channels) : 0;
    for (const CrateStatus& crate : status.crates) {
        unfitted += misfits(crate.channels);
    }
    log_.set(
        "template",
        unfitted > 0
            ? fmt::format(
                  "the pulses of {} channels do not have their template's shape, so only their islands are kept",
                  unfitted)
            : "",
        fmt::format("Learn their shape with `beambench template learn {}`", status.header.run));
    watch("pedestal_drift", ChannelHealth::Drifting, "the pedestal has moved since the run began",
          "Check the temperature, and run `procedure pedestal`");
}

void RunWatch::lookAtHits(const RunStatus& status, bool isLast) {
    if (status.header.source == "replay") {
        return;
    }
    const std::uint64_t fills = status.fills.written;
    const std::uint64_t hits = status.count("islands") + status.count("hits");
    if (std::exchange(hits_, hits) != hits) {
        fillsAtLastHit_ = fills;
    }
    const std::string remedy = "Check the bias, the beam, calo.threshold and calo.polarity";
    const std::uint64_t empty = fills - fillsAtLastHit_;
    const bool none = empty >= limits_.windowFills || (isLast && fills > 0 && hits == 0);
    if (none || status.crates.empty()) {
        log_.set("no_hits", none ? fmt::format("no channel has had a hit in {} fills", empty) : "", remedy,
                 {"all"});
        return;
    }
    setForCrates(
        status, "no_hits",
        [&](const CrateStatus& c) {
            const bool judged = fills >= limits_.windowFills || (isLast && hits > 0);
            const bool dark =
                !c.channels.empty() &&
                std::ranges::none_of(c.channels, [](const ChannelStatus& own) { return own.hitsPerFill > 0; });
            return judged && dark ? "no channel has a hit" : "";
        },
        remedy);
}

void RunWatch::lookAtGains(const RunStatus& status) {
    const db::RunHeader& header = status.header;
    if (header.crates.empty()) {
        log_.set("gains", header.constants.gainProblem, kGainRemedy);
    } else {
        setForCrates(
            status, "gains",
            [&](const CrateStatus& c) {
                const auto own = std::ranges::find(header.crates, c.number, &db::CrateEntry::number);
                return own != header.crates.end() ? own->constants.gainProblem : "";
            },
            kGainRemedy);
    }
    const bool follows =
        header.constants.gainsFollowConditions || std::ranges::any_of(header.crates, [](const db::CrateEntry& c) {
            return c.constants.gainsFollowConditions;
        });
    const db::Conditions& start = header.conditions;
    const db::Conditions& now = status.conditions;
    const double volts = now.biasVolts && start.biasVolts ? *now.biasVolts - *start.biasVolts : 0;
    const double kelvin = now.celsius && start.celsius ? *now.celsius - *start.celsius : 0;
    log_.set("gain_drift",
             follows && (std::abs(volts) > kSameBiasVolts || std::abs(kelvin) > kSameCelsius)
                 ? fmt::format("the gains are those of the run's start, and the bias has since moved by {:.2f} V "
                               "and the temperature by {:.1f} K",
                               volts, kelvin)
                 : "",
             "Start a new run, which takes the gains for the present bias and temperature");
}

void RunWatch::lookAtCrates(const RunStatus& status) {
    setForCrates(
        status, "front_end_lost", [](const CrateStatus& c) { return c.unheard ? c.problem : ""; },
        "Check its host, and start `beambench front-end` again. Its crates rejoin the run after the timing "
        "system's next time-stamp reset");
    setForCrates(
        status, "crate_lost", [](const CrateStatus& c) { return c.unheard ? "" : c.problem; },
        "Check its power and network; once it answers, it is set up again, and rejoins the run after the timing "
        "system's next time-stamp reset");
    setForCrates(
        status, "crate_late",
        [](const CrateStatus& c) {
            return c.built.silent && c.problem.empty()
                       ? "events are written without this crate, after experiment.timeout_seconds"
                       : "";
        },
        "Check its link and its host; fragments that come late are stored separately");
    std::uint64_t mismatches = 0;
    for (const CrateStatus& crate : status.crates) {
        mismatches += crate.built.clockMismatches;
    }
    if (std::exchange(mismatches_, mismatches) != mismatches) {
        lastMismatchAt_ = status.seconds;
    }
    const bool recent = status.seconds < lastMismatchAt_.value_or(-HUGE_VAL) + kCalmSeconds;
    setForCrates(
        status, "out_of_step",
        [&](const CrateStatus& c) {
            return recent && c.built.clockMismatches > 0 ? "its time stamps differ from the other crates'" : "";
        },
        "Stop the timing system, reset its counters, and start it only when a new run waits for triggers");
}

void RunWatch::lookAtDisk(const RunStatus& status) {
    log_.set("disk_stall", status.diskStalled ? "the disk has stopped taking the run's file" : "",
             "Look at the disk and what else uses it; meanwhile the trigger is throttled, and nothing is lost");
    constexpr double kSettledSeconds = 60;
    const double free = static_cast<double>(status.diskBytes.value_or(UINT64_MAX));
    const double minutes = free * status.seconds / static_cast<double>(status.storedBytes) / 60;
    // Early in a run, one fill with its raw data would look like a high data rate.
    const bool soon = status.seconds > kSettledSeconds && minutes < limits_.diskMinutes;
    log_.set("disk",
             free < limits_.diskGb * 1e9 || soon
                 ? fmt::format("{:.1f} GB are left for the run's files", free / 1e9)
                 : "",
             "Move older runs away, or stop and go on in another folder");
}

void RunWatch::look(const RunStatus& status, bool isLast) {
    lookAtFlow(status);
    lookAtChannels(status);
    lookAtCrates(status);
    lookAtDisk(status);
    lookAtHits(status, isLast);
    lookAtGains(status);
    const TaggerStatus& tagger = status.tagger;
    const std::uint64_t invalid = status.count("scores_invalid");
    log_.set("model",
             tagger.problem.empty() && invalid > 0
                 ? fmt::format("{} pile-up scores are not numbers from 0 to 1", invalid)
                 : tagger.problem,
             "The data are safe; store a working model with `beambench model add`");
}

}  // namespace beambench::bench
