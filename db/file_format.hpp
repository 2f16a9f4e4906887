#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {

enum class FileFormat : std::uint8_t { Midas, Npy, Amc13, WaveDump, Lhe };

[[nodiscard]] std::string_view formatName(FileFormat format);

/// By content, whatever the name. Throws InputError for a file of no known format.
[[nodiscard]] FileFormat recognize(const std::filesystem::path& path);

/// For Npy and WaveDump.
[[nodiscard]] std::unique_ptr<WaveformFile> openWaveforms(const std::filesystem::path& path, FileFormat format);

}  // namespace beambench::db
