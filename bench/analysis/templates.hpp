#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "bench/analysis/stored_run.hpp"
#include "bench/support/moments.hpp"
#include "db/io/output_file.hpp"
#include "engine/calo/pulses/learn.hpp"

namespace beambench::bench {

struct ResidualSample {
    std::int64_t fill = 0;
    std::uint32_t sample = 0;
    double fromPeak = 0;  ///< time from the island's highest pulse, in samples
    double height = 0;    ///< the height of that pulse
    double value = 0;     ///< the sample minus the fitted pedestal, with pulses counted positive
    double model = 0;
};

struct ChannelTemplate {
    std::string sensor;
    std::size_t offered = 0;  ///< the number of pulses that were high enough to learn from, and not clipped
    double noise = 0;
    std::optional<calo::LearntTemplate> learnt;
    // These three come from fitting the run's islands with the learnt template.
    Moments residuals;
    Moments heights;
    std::vector<ResidualSample> examples;
};

/// Learns a template for each channel that has enough islands with a pulse over its threshold.
[[nodiscard]] std::vector<ChannelTemplate> learnTemplates(const StoredRun& run, const Settings::Calib& calib,
                                                          const Settings::Crate& crate,
                                                          const Settings::Pulses& pulses);

/// Writes NAME.html, which shows each template on its pulses and the residuals, and NAME_residuals.csv.
void writeTemplateReport(const std::filesystem::path& name, db::Existing existing,
                         std::span<const ChannelTemplate> channels);

}  // namespace beambench::bench
