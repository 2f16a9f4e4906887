#pragma once

#include "db/io/hdf5_input.hpp"

namespace beambench::db {

/// The waveforms in one dataset of an HDF5 file, or in one table of an LH5 file.
struct WaveformSet {
    std::string path;                     ///< what the user calls it
    const hdf5::Array* values = nullptr;  ///< the samples, or their compressed bytes
    std::uint64_t rows = 1;               ///< the number of events
    std::uint64_t channels = 1;
    std::uint64_t samples = 0;
    bool isTable = false;
    std::string codec;  ///< empty unless a table's samples are compressed
    std::optional<double> sampleNs;
    std::optional<double> firstSampleNs;
    std::string unit;
    double gain = 1;  ///< value = zero + gain x sample
    double zero = 0;

    /// The group that holds it, with a slash at its end. An LH5 file has each event's time and channel there.
    [[nodiscard]] std::string parent() const { return path.substr(0, path.rfind('/') + 1); }
};

/// The sets whose paths fit `wanted`, in which * stands for any text. Without it, they are all that can be
/// waveforms. Throws InputError if there is none, or if they cannot be the channels of one recording.
[[nodiscard]] std::vector<WaveformSet> chooseWaveformSets(const hdf5::Input& file, const std::string& wanted);

}  // namespace beambench::db
