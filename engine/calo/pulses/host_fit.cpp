#include "engine/calo/pulses/host_fit.hpp"

#include <algorithm>
#include <tuple>

#include "engine/calo/pulses/finder.hpp"

namespace beambench::calo {
namespace {

struct OneThread {
    template <class Work>
    void each(int count, Work work) const {
        for (int i = 0; i < count; ++i) {
            work(i);
        }
    }

    [[nodiscard]] static int highest(const double* values, int count) {
        return static_cast<int>(std::max_element(values, values + count) - values);
    }

    template <class Test>
    [[nodiscard]] int first(int begin, int end, Test test) const {
        while (begin < end && !test(begin)) {
            ++begin;
        }
        return begin;
    }
};

/// Calls visit(channel, island, samples) for each trace that needs a fit, until that returns false.
template <class Visit>
void forTraces(const Plan& plan, const Result& result, const Visit& visit) {
    for (const Island& island : result.islands) {
        for (std::size_t k = 0; k < island.channelCount; ++k) {
            const std::uint32_t channel = result.channelsOf(island)[k];
            const PulseRule& rule = plan.pulses.channels[channel];
            const ChannelSummary& summary = result.channels[channel];
            const std::int16_t* samples = result.samplesOf(island).subspan(k * island.length).data();
            if (rule.shape.length != 0 && (summary.flags & kAbsent) == 0 &&
                pulses::mayHavePulse(plan.rules, rule, summary, samples, island.length) &&
                !visit(channel, island, samples)) {
                return;
            }
        }
    }
}

bool isTooMuch(const Plan& plan, const Result& result) {
    if (result.islandSamples.size() <= pulses::mostSamplesToFit(plan.rules)) {
        return false;
    }
    std::size_t samples = 0;
    forTraces(plan, result, [&](std::uint32_t /*channel*/, const Island& island, const std::int16_t* /*samples*/) {
        samples += island.length;
        return true;
    });
    return samples > pulses::mostSamplesToFit(plan.rules);
}

}  // namespace

void fitPulses(const Plan& plan, Result& result, std::vector<Pulse>& room) {
    room.clear();
    result.tooManyPulses = isTooMuch(plan, result);
    if (result.tooManyPulses) {
        return;
    }
    pulses::Workspace work{};
    const auto take = [&](const Pulse& pulse) {
        result.tooManyPulses = room.size() == plan.pulses.maxPulses;
        if (!result.tooManyPulses) {
            room.push_back(pulse);
        }
    };
    bool hasLongSignal = false;
    forTraces(plan, result, [&](std::uint32_t channel, const Island& island, const std::int16_t* samples) {
        const pulses::Trace trace =
            pulses::makeTrace(plan.rules, plan.pulses.channels[channel], plan.pulses.table.data(),
                              result.channels[channel], samples, island.length);
        hasLongSignal |= pulses::Finder(OneThread(), work, trace).run(channel, island.firstSample, take);
        return !result.tooManyPulses;
    });
    if (!result.tooManyPulses) {
        std::ranges::sort(room, {}, [](const Pulse& p) { return std::tuple{p.channel, p.peakSample, p.offset}; });
        result.pulses = room;
        result.hasLongSignal = hasLongSignal;
    }
}

}  // namespace beambench::calo
