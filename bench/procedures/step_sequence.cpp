#include "bench/procedures/step_sequence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "bench/procedures/judge.hpp"
#include "bench/procedures/sweep.hpp"
#include "bench/support/log.hpp"
#include "db/io/progress.hpp"

namespace beambench::bench {
namespace {

constexpr const char* kSkippedByOperator = "skipped by the operator";

class StepSequence {
public:
    StepSequence(const ProcedureRequest& request, StandControl& control, ProcedureJournal& journal)
        : steps_(request.procedure.steps),
          skipped_(request.skipped),
          control_(control),
          journal_(journal),
          record_(journal.record()) {}

    void takeAll() {
        restoreTrim();
        for (auto first = steps_.begin(); first != steps_.end();) {
            // Steps with the pulser that follow each other share each move of the cable.
            const auto last = first->needsCable()
                                  ? std::find_if_not(first, steps_.end(), std::mem_fn(&Step::needsCable))
                                  : first + 1;
            const std::span<const Step> group(std::exchange(first, last), last);
            if (!std::ranges::all_of(group, [&](const Step& step) { return journal_.isFinished(step); })) {
                takeGroup(group);
            }
            if (std::ranges::any_of(group, [&](const Step& step) { return stopsTheProcedure(step); })) {
                return;
            }
        }
    }

private:
    [[nodiscard]] std::size_t indexOf(const Step& step) const {
        return static_cast<std::size_t>(&step - steps_.data());
    }

    [[nodiscard]] bool hasFailed(const Step& step, std::uint32_t place) const {
        const db::ChannelResult* result = findResult(record_, step, place);
        return result != nullptr && result->verdict == db::Verdict::Fail;
    }

    [[nodiscard]] bool stopsTheProcedure(const Step& step) const {
        return step.stopOnFail &&
               std::ranges::any_of(record_.channels, [&](std::uint32_t place) { return hasFailed(step, place); });
    }

    /// The offset codes that a resumed procedure has found are not yet constants, so no crate has been given them.
    void restoreTrim() {
        TestStand& stand = control_.stand();
        for (const Step& step : steps_) {
            if (step.measure == nullptr || !step.measure->keepsOffsets) {
                continue;
            }
            for (const std::uint32_t place : record_.channels) {
                if (const double code = lastValue(resultOf(record_, step, place), "offset_dac");
                    code >= 0 && code <= UINT16_MAX) {
                    CrateUnderTest& tested = stand.crates().at(stand.indexOfCrateAt(place));
                    tested.digitizer().setOffsets(
                        {{record_.places.channelAt(place), static_cast<std::uint16_t>(code)}});
                    tested.keepOffsets();
                }
            }
        }
    }

    void takeGroup(std::span<const Step> group) {
        control_.forgetDeclinedBias();
        for (const Step& step : group) {
            control_.prompts().person().follow(journal_.outcome(), step);
            logInfo(fmt::format("step {} of {}: {}", indexOf(step) + 1, steps_.size(), step.name));
            if (!control_.prompts().confirm(step.prompt)) {
                leaveOut(step, pending(step, record_.channels), kSkippedByOperator);
            }
        }
        const Step& first = group.front();
        if (first.needsCable()) {
            takeWithCable(group);
        } else if (first.measure != nullptr) {
            take(first, pending(first, record_.channels));
        } else {
            control_.prepare(first);
        }
        for (const Step& step : group) {
            journal_.finish(step);
        }
    }

    void takeWithCable(std::span<const Step> group) {
        const bool hasPulser = control_.stand().instruments().pulser() != nullptr;
        for (const std::uint32_t place : record_.channels) {
            std::optional<bool> connected;
            for (const Step& step : group) {
                const Channels own = pending(step, {place});
                if (!own.empty() && !connected.has_value() && hasPulser) {
                    connected = control_.moveCableTo(place, journal_.outcome().channels.at(place).sensor);
                }
                if (connected == true) {
                    take(step, own);
                } else {
                    leaveOut(step, own, hasPulser ? kSkippedByOperator : "no pulser");
                }
            }
            control_.stand().stopPulser();
        }
        control_.reconnectSensors();
    }

    /// Measures the channels at `places`, and then again those that failed, as often as the step allows.
    void take(const Step& step, Channels places) {
        const auto showProgress = [&](std::size_t point) {
            const double share = static_cast<double>(point) / static_cast<double>(step.points.size());
            progress_.set(static_cast<double>(indexOf(step)) + share, steps_.size());
        };
        for (std::uint64_t retry = 0; !places.empty(); ++retry) {
            try {
                db::ChannelResults results = takeSweep(step, places, control_, showProgress);
                std::erase_if(results, [&](const auto& entry) {
                    return entry.second.verdict == db::Verdict::Fail && retry < step.retries;
                });
                store(step, results);
                std::erase_if(places, [&](std::uint32_t place) { return results.contains(place); });
            } catch (const NotAvailable& missing) {
                leaveOut(step, std::exchange(places, {}), missing.what());
            } catch (const DeviceError& error) {
                if (retry >= step.retries) {
                    throw;
                }
                journal_.outcome().warn(fmt::format("{} is tried again: {}", step.name, error.what()));
            }
        }
    }

    /// The places in `among` that have yet to take a step. Those that may not take it are recorded as not tested.
    Channels pending(const Step& step, const std::set<std::uint32_t>& among) {
        const std::span<const Step> earlier = std::span(steps_).first(indexOf(step));
        Channels places;
        for (const std::uint32_t place : among) {
            if (step.measure == nullptr || findResult(record_, step, place) != nullptr) {
                continue;
            }
            const auto blocker = std::ranges::find_if(
                earlier, [&](const Step& before) { return before.blocking && hasFailed(before, place); });
            if (blocker != earlier.end()) {
                leaveOut(step, {place}, "it failed " + blocker->name);
            } else if (skipped_.contains(record_.places.channelAt(place))) {
                leaveOut(step, {place}, kSkippedByOperator);
            } else {
                places.push_back(place);
            }
        }
        return places;
    }

    void leaveOut(const Step& step, const Channels& places, const std::string& why) {
        db::ChannelResults results;
        for (const std::uint32_t place : places) {
            results[place] = {db::Verdict::NotTested, why};
        }
        if (!results.empty()) {
            store(step, results);
        }
    }

    void store(const Step& step, const db::ChannelResults& results) {
        journal_.addResults(step, results);
        control_.prompts().person().follow(journal_.outcome(), step);
    }

    const std::vector<Step>& steps_;
    const std::set<std::uint32_t>& skipped_;
    StandControl& control_;
    ProcedureJournal& journal_;
    const db::ProcedureRecord& record_;
    db::Progress progress_{"the procedure's steps"};
};

}  // namespace

void takeSteps(const ProcedureRequest& request, StandControl& control, ProcedureJournal& journal) {
    StepSequence(request, control, journal).takeAll();
}

}  // namespace beambench::bench
