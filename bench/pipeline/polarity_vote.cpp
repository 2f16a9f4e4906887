#include "bench/pipeline/polarity_vote.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace beambench::bench {

PolarityVote::PolarityVote(calo::Config config, bool baselineVotes)
    : config_(std::move(config)), baselineVotes_(baselineVotes), votes_(config_.channels.size()) {}

bool PolarityVote::add(const calo::Fill& fill) {
    constexpr double kClearly = 1.5;
    constexpr double kFaintly = 3;
    constexpr double kFarFromMiddle = 1024;
    bool passed = false;
    for (std::size_t c = 0; c < votes_.size(); ++c) {
        const std::span<const std::int16_t> samples = fill.channels[c];
        if (samples.empty()) {
            continue;
        }
        const auto window = samples.first(std::clamp<std::size_t>(config_.pedestalSamples, 1, samples.size()));
        const double pedestal =
            std::accumulate(window.begin(), window.end(), 0.0) / static_cast<double>(window.size());
        std::int16_t least = INT16_MAX;
        std::int16_t most = INT16_MIN;
        for (const std::int16_t sample : samples) {
            least = std::min(least, sample);
            most = std::max(most, sample);
        }
        const double up = most - pedestal;
        const double down = pedestal - least;
        if (std::max(up, down) > config_.channels[c].threshold.value_or(config_.threshold)) {
            passed = true;
            votes_[c].up += up > kClearly * down ? 1 : 0;
            votes_[c].down += down > kClearly * up ? 1 : 0;
        } else if (std::max(up, down) > kFaintly * (std::min(up, down) + 1)) {
            votes_[c].faint += up > down ? 1 : -1;
        }
        if (baselineVotes_ && std::abs(pedestal) > kFarFromMiddle) {
            votes_[c].byBaseline = pedestal < 0 ? 1 : -1;
        }
    }
    return passed;
}

bool PolarityVote::hasVotes() const {
    return std::ranges::any_of(votes_, [](const Votes& own) { return own.leaning() != 0; });
}

bool PolarityVote::isSettled() const {
    constexpr int kSafeLead = 20;
    return std::ranges::all_of(votes_, [](const Votes& own) {
        return std::abs(own.leaning()) >= kSafeLead || own.leaning() * own.byBaseline > 0;
    });
}

void PolarityVote::applyTo(calo::Config& config) const {
    const auto rising = std::ranges::count_if(votes_, [](const Votes& own) { return own.leaning() > 0; });
    const auto falling = std::ranges::count_if(votes_, [](const Votes& own) { return own.leaning() < 0; });
    for (std::size_t c = 0; c < votes_.size(); ++c) {
        const bool unlessShown = rising + falling > 0 ? falling > rising : votes_[c].faint < 0;
        const bool down = votes_[c].leaning() != 0 ? votes_[c].leaning() < 0 : unlessShown;
        config.channels.at(c).polarity =
            config_.channels[c].polarity.value_or(down ? calo::Polarity::Negative : calo::Polarity::Positive);
    }
}

}  // namespace beambench::bench
