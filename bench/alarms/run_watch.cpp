#include "bench/alarms/run_watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "bench/log.hpp"
#include "db/sqlite/slow_log.hpp"
#include "db/utc.hpp"
#include "drivers/wire/crate_event.hpp"

namespace beambench::bench {
namespace {

/// Damage that comes in bursts is one alarm.
constexpr double kCalmSeconds = 10;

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

std::string remedyForInstrument(const std::string& alarm) {
    if (alarm.starts_with("bias")) {
        return "Read the supply with `beambench bias status`, and if in doubt ramp it down with `bias off`";
    }
    return alarm == "temperature" ? "Check the cooling"
                                  : "Check its power, cable and address with `beambench doctor`";
}

}  // namespace

RunWatch::RunWatch(AlarmBoard& board, Settings::Alarms limits, std::filesystem::path database)
    : board_(board), limits_(std::move(limits)), database_(std::move(database)) {}

void RunWatch::set(const std::string& name, const std::string& message, const std::string& remedy) {
    constexpr std::size_t kMostListed = 100;
    if (message.empty()) {
        board_.clear(name);
        return;
    }
    if (!board_.raise(name, message, remedy, limits_.command)) {
        return;
    }
    logWarning(fmt::format("alarm {}: {}. {}", name, message, remedy));
    if (raised_.size() < kMostListed) {
        raised_.push_back(fmt::format("{}: {}", name, message));
    }
    try {
        db::Database database(database_);
        db::SlowLog(database).add({}, std::vector{db::Alarm{db::utcNow(), name, message}}, run_);
    } catch (const std::exception& error) {
        logWarning(fmt::format("that alarm is not stored: {}", error.what()));
    }
}

void RunWatch::lookAtFlow(const RunStatus& status) {
    if (std::exchange(triggered_, status.fills.triggered) != status.fills.triggered) {
        lastFillAt_ = status.seconds;
    }
    const bool stalled = status.source.stalled;
    const double quiet = status.seconds - lastFillAt_;
    const std::string those = byCause(
        status, [](const CrateStatus& c) { return c.source.stalled ? "holds triggers, and sends nothing" : ""; });
    set("stall", stalled && status.crates.empty() ? "the crate holds triggers, and sends nothing" : those,
        "Check its data link; if that does not help, stop the run and start another");
    set("no_data",
        !stalled && !status.diskStalled && status.header.source != "replay" && quiet > limits_.beamPauseSeconds
            ? fmt::format("no fill has come for {:.0f} s", quiet)
            : "",
        "Check the beam and the trigger; alarms.beam_pause_seconds allows for longer pauses");

    const std::uint64_t harmed = status.fills.lost + status.fills.damaged + status.source.otherEventsDamaged;
    if (std::exchange(harmed_, harmed) != harmed) {
        lastHarmAt_ = status.seconds;
    }
    const std::string kinds = wire::damage::describe(status.damage);
    set("damaged_data",
        status.seconds < lastHarmAt_.value_or(-HUGE_VAL) + kCalmSeconds
            ? fmt::format("{} fills are lost, and {} events damaged{}", status.fills.lost,
                          harmed - status.fills.lost, kinds.empty() ? "" : " (" + kinds + ")")
            : "",
        "The log names the boards; if it goes on, reseat them and take `procedure link`");
}

void RunWatch::lookAtChannels(const RunStatus& status) {
    const auto those = [&](ChannelHealth health, std::string_view text) {
        const auto listed = [&](const auto& owner) {
            const std::vector<std::size_t> channels = channelsWith(health, owner.channels);
            return channels.empty() ? "" : fmt::format("channel {}", fmt::join(channels, ", "));
        };
        const std::string where = status.crates.empty() ? listed(status) : byCause(status, listed);
        return where.empty() ? "" : fmt::format("{}: {}", text, where);
    };
    set("dead_channels", those(ChannelHealth::Dead, "no hits, while the neighbours have many"),
        "Check the cable and the bias, or mask the channel");
    set("hot_channels", those(ChannelHealth::Hot, "far more hits than the neighbours"),
        "Look at the trace for noise or a light leak, and mask the channel");
    set("pedestal_drift", those(ChannelHealth::Drifting, "the pedestal has moved since the run began"),
        "Check the temperature, and take `procedure pedestal`");
}

void RunWatch::lookAtCrates(const RunStatus& status) {
    set("front_end_lost", byCause(status, [](const CrateStatus& c) { return c.unheard ? c.problem : ""; }),
        "See to its host, and start `beambench front-end` again: it rejoins the run");
    set("crate_lost", byCause(status, [](const CrateStatus& c) { return c.unheard ? "" : c.problem; }),
        "Check its power and network; once it answers, it is set up again and rejoins the run");
    set("crate_late",
        byCause(status,
                [](const CrateStatus& c) {
                    return c.built.silent && c.problem.empty()
                               ? "events are written without it, after experiment.timeout_seconds"
                               : "";
                }),
        "Check its link and its host; what comes late is stored by itself");
    std::uint64_t mismatches = 0;
    for (const CrateStatus& crate : status.crates) {
        mismatches += crate.built.clockMismatches;
    }
    if (std::exchange(mismatches_, mismatches) != mismatches) {
        lastMismatchAt_ = status.seconds;
    }
    const bool recent = status.seconds < lastMismatchAt_.value_or(-HUGE_VAL) + kCalmSeconds;
    set("out_of_step",
        byCause(status,
                [&](const CrateStatus& c) {
                    return recent && c.built.clockMismatches > 0 ? "its time stamps are not those of the others"
                                                                 : "";
                }),
        "Stop the timing system, reset its counters, and start it only when a new run waits for triggers");
}

void RunWatch::lookAtDisk(const RunStatus& status) {
    set("disk_stall", status.diskStalled ? "the disk has stopped taking the run's file" : "",
        "Look at the disk and what else uses it; meanwhile the trigger is throttled, and nothing is lost");
    constexpr double kSettledSeconds = 60;
    const double free = static_cast<double>(status.diskBytes.value_or(UINT64_MAX));
    const double minutes = free * status.seconds / static_cast<double>(status.storedBytes) / 60;
    // Early on, one fill with its raw data would pass for a high rate.
    const bool soon = status.seconds > kSettledSeconds && minutes < limits_.diskMinutes;
    set("disk",
        free < limits_.diskGb * 1e9 || soon ? fmt::format("{:.1f} GB are left for the run's files", free / 1e9)
                                            : "",
        "Move older runs away, or stop and go on in another folder");
}

// The slow control logs and stores its own.
void RunWatch::lookAtInstruments(const RunStatus& status) {
    for (const auto& [name, alarm] : status.instrumentAlarms) {
        // Its cause may have come and gone since the last look.
        if (std::exchange(instruments_[name], alarm.times) != alarm.times) {
            board_.clear(name);
            board_.raise(name, alarm.message, remedyForInstrument(name), limits_.command);
        }
        if (!alarm.active) {
            board_.clear(name);
        }
    }
}

void RunWatch::look(RunStatus& status) {
    run_ = status.header.run;
    lookAtFlow(status);
    lookAtChannels(status);
    lookAtCrates(status);
    lookAtDisk(status);
    lookAtInstruments(status);
    const TaggerStatus& tagger = status.tagger;
    set("model",
        tagger.problem.empty() && tagger.invalid > 0
            ? fmt::format("{} pile-up scores are not numbers from 0 to 1", tagger.invalid)
            : tagger.problem,
        "The data are safe; store a sound model with `beambench model add`");
    status.alarms.insert(status.alarms.end(), raised_.begin(), raised_.end());
}

}  // namespace beambench::bench
