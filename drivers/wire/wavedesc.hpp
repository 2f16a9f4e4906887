#pragma once

// The block in which LeCroy's oscilloscopes send a waveform, and save it as a .trc file. It has a descriptor, the
// user's text, the segments' trigger times and the samples, in that order.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace beambench::wire {

struct WaveDesc {
    static constexpr std::string_view kMark = "WAVEDESC";
    static constexpr std::size_t kBytes = 346;
    /// Each segment has two doubles: the seconds from the first trigger to its own, and from that to its first
    /// sample.
    static constexpr std::size_t kSegmentTimeBytes = 16;

    bool isBigEndian = false;
    std::size_t sampleBytes = 2;  ///< 1 or 2; both are signed
    std::uint64_t samples = 0;    ///< in one segment
    std::uint64_t segments = 1;
    double gain = 1;  ///< value = gain x sample - offset
    double offset = 0;
    std::string unit = "V";
    double sampleSeconds = 0;
    double firstSeconds = 0;  ///< from the trigger to the first sample
    int input = 0;            ///< from 1; 0 if the waveform is of no input
    std::int64_t unixNs = 0;  ///< the first trigger by the oscilloscope's clock, taken as UTC; 0 if it has none
    // These two count from the descriptor's first byte. The first is 0 if there are no trigger times.
    std::uint64_t timesAt = 0;
    std::uint64_t samplesAt = 0;

    [[nodiscard]] std::uint64_t blockBytes() const { return samplesAt + (samples * segments * sampleBytes); }

    /// Reads the templates LECROY_2_3 and LECROY_1_0. Throws InputError with the cause alone.
    [[nodiscard]] static WaveDesc parse(std::span<const std::byte> start);
    /// The descriptor in the template LECROY_2_3. The trigger times, if there are several segments, must follow
    /// it.
    [[nodiscard]] std::string bytes() const;
};

}  // namespace beambench::wire
