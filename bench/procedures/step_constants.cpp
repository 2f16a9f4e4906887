#include "bench/procedures/step_constants.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/procedures/judge.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {
namespace {

std::optional<double> ifFinite(double value) {
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> meanOver(const db::ChannelResults& results, const std::string& quantity) {
    Moments moments;
    for (const auto& [place, result] : results) {
        if (const auto value = ifFinite(lastValue(result, quantity))) {
            moments.add(*value);
        }
    }
    return ifFinite(moments.mean());
}

}  // namespace

std::vector<db::CalibrationSet> constantsOf(const Step& step, const ProcedureOutcome& outcome,
                                            const db::CalibrationSet& blank) {
    const auto found = outcome.record.results.find(step.name);
    if (found == outcome.record.results.end()) {
        return {};
    }
    const db::ChannelResults& results = found->second;
    std::vector<db::CalibrationSet> sets;
    for (const auto& [kind, quantity] : step.stores) {
        db::CalibrationSet set = blank;
        set.kind = kind;
        set.run = outcome.record.run;
        set.conditions = {meanOver(results, "bias"), meanOver(results, "celsius")};
        if (set.comment.empty()) {
            set.comment = fmt::format("{}, step {}", outcome.record.name, step.name);
        }
        for (const auto& [place, result] : results) {
            const ChannelVerdict& channel = outcome.channels.at(place);
            const db::Constant constant{
                db::kindNamed(kind).owner == db::Owner::Sensor ? channel.sensor : channel.input,
                lastValue(result, quantity), ifFinite(lastValue(result, quantity + "_error"))};
            if (channel.verdict != db::Verdict::Fail && db::isUsable(kind, constant)) {
                set.constants.push_back(constant);
            }
        }
        if (!set.constants.empty()) {
            sets.push_back(set);
        }
    }
    return sets;
}

}  // namespace beambench::bench
