#pragma once

#include <vector>

#include "beambench/calo.hpp"

namespace beambench::bench {

/// Finds out which way each channel's pulses go. A waveform votes for the side on which it goes clearly further
/// from its pedestal, if it passes the threshold there.
class PolarityVote {
public:
    /// With `baselineVotes`, a channel that has shown no pulse is judged by its baseline: its pulses are taken to
    /// lead away from the nearer end of the ADC's range.
    PolarityVote(calo::Config config, bool baselineVotes);

    /// Returns whether any of the fill's waveforms passed the threshold.
    bool add(const calo::Fill& fill);
    [[nodiscard]] bool hasVotes() const;
    [[nodiscard]] bool hasVoted(std::size_t channel) const { return votes_[channel].leaning() != 0; }
    /// Whether so many have voted that more fills would hardly change the outcome.
    [[nodiscard]] bool isSettled() const;
    /// Sets the polarity of each channel that the configuration gives none. A channel that has shown nothing gets
    /// that of the majority. If no channel has, the pulses below the threshold decide.
    void applyTo(calo::Config& config) const;

private:
    struct Votes {
        int up = 0;
        int down = 0;
        int byBaseline = 0;  ///< 1 for up, and -1 for down
        int faint = 0;       ///< the clear pulses below the threshold that went up, less those that went down

        [[nodiscard]] int leaning() const { return up != down ? up - down : byBaseline; }
    };

    calo::Config config_;
    bool baselineVotes_;
    std::vector<Votes> votes_;
};

}  // namespace beambench::bench
