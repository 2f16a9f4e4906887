#pragma once

// Files that hold plain waveforms: a number of fills, each with the same channels and length.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "db/io/file.hpp"

namespace beambench::db {

struct WaveformShape {
    std::uint64_t fills = 0;  ///< whole ones
    std::uint32_t channels = 0;
    std::uint32_t samples = 0;
    bool isUnsigned = false;  ///< then read() gives each sample less kUnsignedOffset

    [[nodiscard]] std::size_t fillSamples() const { return std::size_t{channels} * samples; }
};

class WaveformFile {
public:
    WaveformFile() = default;
    WaveformFile(const WaveformFile&) = delete;
    WaveformFile& operator=(const WaveformFile&) = delete;
    virtual ~WaveformFile() = default;

    [[nodiscard]] virtual WaveformShape shape() const = 0;
    /// Where the file ends early; empty if it is whole.
    [[nodiscard]] virtual std::string cut() const = 0;
    /// One fill, channel by channel. Throws InputError.
    virtual void read(std::uint64_t fill, std::span<std::int16_t> samples) = 0;
};

/// Samples, channels x samples, or fills x channels x samples, of whole numbers that fit 16 bits.
[[nodiscard]] std::unique_ptr<WaveformFile> openNpy(const std::filesystem::path& path);
/// What comes before the samples in a .npy of fills x channels x samples of int16.
[[nodiscard]] std::string npyHeader(const WaveformShape& shape);

[[nodiscard]] bool looksLikeWaveDump(const InputFile& file);
/// CAEN WaveDump's binary form with headers: one channel, and a fill for each record.
[[nodiscard]] std::unique_ptr<WaveformFile> openWaveDump(const std::filesystem::path& path);

/// The engine works on int16, so unsigned samples reach it less this, and get it back when they are stored.
inline constexpr std::int32_t kUnsignedOffset = 32768;

}  // namespace beambench::db
