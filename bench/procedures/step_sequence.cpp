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
    explicit StepSequence(const StepContext& context)
        : context_(context),
          steps_(context.request.procedure.steps),
          skipped_(context.request.skipped),
          control_(context.control),
          journal_(context.journal),
          record_(journal_.record()) {}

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
        const bool scanFailed =
            step.scan != nullptr && journal_.outcome().scans.at(step.name).verdict == db::Verdict::Fail;
        return step.stopOnFail && (scanFailed || std::ranges::any_of(record_.channels, [&](std::uint32_t place) {
                                       return hasFailed(step, place);
                                   }));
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
                leaveOutPoints(step);
            }
        }
        const Step& first = group.front();
        if (first.needsCable()) {
            takeWithCable(group);
        } else if (first.measure != nullptr) {
            take(first, pending(first, record_.channels));
        } else if (first.scan != nullptr) {
            scan(first, pending(first, record_.channels));
        } else {
            control_.prepare(first);
        }
        for (const Step& step : group) {
            journal_.finish(step);
        }
    }

    void showProgress(const Step& step, double share) {
        progress_.set(static_cast<double>(indexOf(step)) + share, steps_.size());
    }

    void scan(const Step& step, const Channels& places) {
        takeScan(step, places, context_, [&](double share) { showProgress(step, share); });
        if (!places.empty()) {
            store(step, judgeScanChannels(step, record_.points.at(step.name), places));
        }
    }

    void leaveOutPoints(const Step& step) {
        while (step.scan != nullptr && record_.points.at(step.name).size() < step.points.size()) {
            journal_.addPoint(
                step, {.settings = step.points[record_.points.at(step.name).size()], .flaw = kSkippedByOperator});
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
        const auto beforePoint = [&](std::size_t point) {
            showProgress(step, static_cast<double>(point) / static_cast<double>(step.points.size()));
        };
        for (std::uint64_t retry = 0; !places.empty(); ++retry) {
            try {
                db::ChannelResults results = takeSweep(step, places, control_, beforePoint);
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
            if (!step.judgesChannels || findResult(record_, step, place) != nullptr) {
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

    const StepContext& context_;
    const std::vector<Step>& steps_;
    const std::set<std::uint32_t>& skipped_;
    StandControl& control_;
    ProcedureJournal& journal_;
    const db::ProcedureRecord& record_;
    db::Progress progress_{"the procedure's steps"};
};

}  // namespace

void takeSteps(const StepContext& context) {
    StepSequence(context).takeAll();
}

}  // namespace beambench::bench
