#pragma once

#include <optional>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::bench {

/// Finds each channel's noise and polarity, and the length of the pulses, without any threshold being given. It
/// looks at the highest pulse of each waveform.
class PulseSurvey {
public:
    struct Channel {
        std::optional<double> noise;  ///< in counts; nothing if the channel was always absent
        std::uint64_t pulses = 0;     ///< the waveforms with a pulse that stands clear of the noise
        bool goesDown = false;
    };
    /// The mean pulse's lengths in samples, counted from where it has risen to half of its height.
    struct Lengths {
        std::uint32_t start = 0;  ///< how much earlier it leaves the baseline
        std::uint32_t half = 0;   ///< when it has fallen back to half of its height
        std::uint32_t end = 0;    ///< when it is back at the baseline, or its record ends
    };

    PulseSurvey(std::size_t channels, std::uint32_t pedestalSamples);

    void add(const calo::Fill& fill);
    [[nodiscard]] std::vector<Channel> channels() const;
    /// Nothing if there was no pulse.
    [[nodiscard]] std::optional<Lengths> lengths() const;

private:
    struct Seen {
        std::vector<double> noises;
        std::uint64_t up = 0;
        std::uint64_t down = 0;
    };
    /// The sums over all pulses that reach one place of the mean pulse.
    struct Place {
        double signal = 0;
        double heights = 0;
    };

    void addPulse(std::span<const std::int16_t> samples, std::size_t top, double pedestal);

    std::uint32_t pedestalSamples_;
    std::vector<Seen> seen_;
    std::vector<Place> shape_;
};

}  // namespace beambench::bench
