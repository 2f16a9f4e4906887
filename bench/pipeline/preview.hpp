#pragma once

#include <functional>
#include <vector>

#include "bench/calibration/template_check.hpp"
#include "bench/pipeline/polarity_vote.hpp"
#include "bench/readout/source.hpp"

namespace beambench::bench {

/// A look at the first pulses of a recording, before it is processed.
class Preview {
public:
    /// Throws InputError, as openRecording() does.
    Preview(Settings settings, RunRequest request, const std::function<bool()>& isCancelled);

    [[nodiscard]] bool hasPulses() const { return !fills_.empty(); }
    /// Sets the polarity that the pulses show, unless the settings give one.
    void applyPolarity(calo::Config& config) const;
    /// The channels whose pulses do not have the shape of their template.
    [[nodiscard]] std::vector<std::uint32_t> misfits(const db::RunConstants& constants,
                                                     double leastShare = TemplateCheck::kLeastShare) const;

private:
    /// Returns whether the recording has more fills than were asked for.
    bool read(const RunRequest& request, const std::function<bool()>& isCancelled);

    Settings settings_;
    db::SampleScale scale_;
    calo::Config config_;
    std::optional<PolarityVote> vote_;
    /// Some fills that have pulses, channel by channel.
    std::vector<std::vector<std::vector<std::int16_t>>> fills_;
};

}  // namespace beambench::bench
