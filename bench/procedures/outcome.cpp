#include "bench/procedures/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/support/log.hpp"

namespace beambench::bench {

void ProcedureOutcome::warn(const std::string& warning) {
    if (!warning.empty()) {
        logWarning(warnings.emplace_back(warning));
    }
}

void ProcedureOutcome::concludeScans(const Procedure& procedure) {
    for (const Step& step : procedure.steps) {
        if (step.scan != nullptr) {
            scans[step.name] = concludeScan(step, record.points[step.name]);
        }
    }
}

void ProcedureOutcome::judgeChannels(const Procedure& procedure) {
    for (auto& [place, channel] : channels) {
        const ChannelVerdict sum = summarize(procedure, record, place);
        channel.verdict = sum.verdict;
        channel.causes = sum.causes;
        channel.details = sum.details;
    }
}

void ProcedureOutcome::settleVerdict() {
    const auto any = [&](db::Verdict wanted) {
        const auto hasIt = [&](const auto& entry) { return entry.second.verdict == wanted; };
        return std::ranges::any_of(channels, hasIt) || std::ranges::any_of(scans, hasIt);
    };
    if (any(db::Verdict::Fail)) {
        verdict = "fail";
    } else {
        verdict = any(db::Verdict::NotTested) || !error.empty() ? "incomplete" : "pass";
    }
}

const db::ChannelResult* findResult(const db::ProcedureRecord& record, const Step& step, std::uint32_t place) {
    const auto results = record.results.find(step.name);
    return results != record.results.end() && results->second.contains(place) ? &results->second.at(place)
                                                                              : nullptr;
}

db::ChannelResult resultOf(const db::ProcedureRecord& record, const Step& step, std::uint32_t place) {
    const db::ChannelResult* result = findResult(record, step, place);
    return result != nullptr ? *result : db::ChannelResult{db::Verdict::NotTested, "not reached"};
}

ChannelVerdict summarize(const Procedure& procedure, const db::ProcedureRecord& record, std::uint32_t place) {
    ChannelVerdict failed{db::Verdict::Fail};
    ChannelVerdict missed{db::Verdict::NotTested};
    for (const Step& step : procedure.steps) {
        const db::ChannelResult result = resultOf(record, step, place);
        ChannelVerdict& own = result.verdict == db::Verdict::Fail ? failed : missed;
        if (step.judgesChannels && result.verdict != db::Verdict::Pass &&
            std::ranges::count(own.causes, result.cause) == 0) {
            own.causes.push_back(result.cause);
            own.details.push_back(
                fmt::format("{}: {}", step.name, result.detail.empty() ? result.cause : result.detail));
        }
    }
    return !failed.causes.empty() ? failed : (!missed.causes.empty() ? missed : ChannelVerdict{});
}

}  // namespace beambench::bench
