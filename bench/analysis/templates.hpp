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
    double fromPeak = 0;  ///< of the island's highest pulse, in samples
    double height = 0;    ///< of that pulse
    double value = 0;     ///< from the fitted pedestal, the way that pulses go
    double model = 0;
};

struct ChannelTemplate {
    std::string sensor;
    std::size_t offered = 0;  ///< pulses that were high enough, and not clipped
    double noise = 0;
    std::optional<calo::LearntTemplate> learnt;
    // The rest is from fitting the run's islands with it.
    Moments residuals;
    Moments heights;
    std::vector<ResidualSample> examples;
};

/// A template for each channel that has enough islands with a pulse over its threshold.
[[nodiscard]] std::vector<ChannelTemplate> learnTemplates(const StoredRun& run, const Settings& settings);

/// NAME.html, with each template on its pulses and the residuals, and those as NAME_residuals.csv.
void writeTemplateReport(const std::filesystem::path& name, db::Existing existing,
                         std::span<const ChannelTemplate> channels);

}  // namespace beambench::bench
