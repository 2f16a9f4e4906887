#pragma once

#include <functional>
#include <vector>

#include "bench/calibration/template_check.hpp"
#include "bench/pipeline/polarity_vote.hpp"
#include "bench/pipeline/signal_survey.hpp"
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
    /// Puts what the settings leave open for the peaks into `constants`: thresholds, and decay times.
    void settlePeakRules(const Detector& detector, db::RunConstants& constants) const;

private:
    /// A channel's decay time in samples, or 0 if its steps stay. Nothing if it has shown no step.
    [[nodiscard]] std::optional<double> decayOf(std::size_t channel, std::uint32_t settleSamples) const;
    /// Returns whether the recording has more fills than were asked for.
    bool read(const RunRequest& request, const std::function<bool()>& isCancelled);

    Settings settings_;
    db::SampleScale scale_;
    calo::Config config_;
    std::optional<PolarityVote> vote_;
    std::optional<SignalSurvey> survey_;
    /// Some fills that have pulses, channel by channel.
    std::vector<std::vector<std::vector<std::int16_t>>> fills_;
};

}  // namespace beambench::bench
