#pragma once

// A digitizer may keep fewer samples before its trigger than the window that gives the pedestal.

#include "bench/settings/settings.hpp"
#include "db/waveforms/fill_reader.hpp"

namespace beambench::bench {

/// Finds out from some waveforms whether their pulses begin within that window.
class PretriggerSurvey {
public:
    static constexpr std::size_t kFewestPulses = 5;  ///< in one channel, for a result
    static constexpr std::size_t kEnoughFills = 500;

    /// Where a waveform's largest pulse leaves the baseline, and where it has half of its height.
    struct Edge {
        double foot = 0;
        double middle = 0;
    };

    PretriggerSurvey(std::size_t channels, std::uint32_t window) : edges_(channels), window_(window) {}

    void add(std::size_t channel, std::span<const std::int16_t> samples);
    /// How many samples come before the pulses, if that is fewer than the window.
    [[nodiscard]] std::optional<std::uint32_t> quietSamples() const;

private:
    std::vector<std::vector<Edge>> edges_;
    std::uint32_t window_;
};

/// Surveys the first fills of a file. Rewind the file afterwards.
[[nodiscard]] std::optional<std::uint32_t> shortPretriggerOf(db::FillReader& file, std::uint32_t window);

/// The pedestal window for data with only `quiet` samples before their pulses. It gives nothing if the settings'
/// window must stay, and then warns if that is too long. `name` is that of the data.
[[nodiscard]] std::optional<std::uint32_t> pedestalWindowFor(const Settings& settings, const std::string& name,
                                                             std::optional<std::uint32_t> quiet);

}  // namespace beambench::bench
