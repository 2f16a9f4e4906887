#pragma once

#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {

/// An array of fills x channels x samples.
struct WaveformArray {
    Samples all;
    std::uint64_t fills = 0;
    std::uint32_t channels = 0;
    std::uint32_t samples = 0;
};

/// Reads the array as if it were a file. Its samples must stay in place.
[[nodiscard]] std::unique_ptr<WaveformFile> openWaveformArray(const WaveformArray& array);

}  // namespace beambench::db
