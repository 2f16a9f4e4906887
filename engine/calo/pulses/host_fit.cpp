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

    template <class Test>
    [[nodiscard]] int first(int begin, int end, Test test) const {
        while (begin < end && !test(begin)) {
            ++begin;
        }
        return begin;
    }
};

}  // namespace

void fitPulses(const Plan& plan, Result& result, std::vector<Pulse>& room) {
    room.clear();
    pulses::Workspace work{};
    const auto take = [&](const Pulse& pulse) {
        result.tooManyPulses = room.size() == plan.pulses.maxPulses;
        if (!result.tooManyPulses) {
            room.push_back(pulse);
        }
    };
    for (const Island& island : result.islands) {
        for (std::size_t k = 0; k < island.channelCount && !result.tooManyPulses; ++k) {
            const std::uint32_t channel = result.channelsOf(island)[k];
            const PulseRule& rule = plan.pulses.channels[channel];
            const ChannelSummary& summary = result.channels[channel];
            const auto samples = result.samplesOf(island).subspan(k * island.length, island.length);
            if (rule.shape.length != 0 && (summary.flags & kAbsent) == 0 &&
                pulses::mayHavePulse(plan.rules, rule, summary, samples.data(), island.length)) {
                const pulses::Trace trace = pulses::makeTrace(plan.rules, rule, plan.pulses.table.data(), summary,
                                                              samples.data(), island.length);
                pulses::Finder(OneThread(), work, trace).run(channel, island.firstSample, take);
            }
        }
    }
    if (!result.tooManyPulses) {
        std::ranges::sort(room, {}, [](const Pulse& p) { return std::tuple{p.channel, p.peakSample, p.offset}; });
        result.pulses = room;
    }
}

}  // namespace beambench::calo
