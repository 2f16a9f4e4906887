#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {

enum class FileFormat : std::uint8_t {
    Midas,
    Amc13,
    Lhe,
    Npy,
    WaveDump,
    WaveDump2,
    Compass,
    Drs4,
    ScopeTable,
    Trc,
    KeysightBin,
    RigolBin,
    Wfm,
    Hdf5
};

[[nodiscard]] std::string_view formatName(FileFormat format);
[[nodiscard]] constexpr bool holdsPlainWaveforms(FileFormat format) {
    return format >= FileFormat::Npy;
}

/// Both tell the format from the content, not from the name, and throw InputError if they do not know it.
[[nodiscard]] FileFormat recognize(const WaveformSource& source);
[[nodiscard]] std::unique_ptr<WaveformFile> openWaveforms(const WaveformSource& source);

}  // namespace beambench::db
