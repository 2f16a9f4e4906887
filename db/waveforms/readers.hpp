#pragma once

// Each form of waveform file: how to tell it from the start of its content, and its reader.

#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {

using FileStart = std::span<const std::byte>;
inline constexpr std::size_t kFileStartBytes = std::size_t{1} << 20;

[[nodiscard]] std::unique_ptr<WaveformFile> openNpy(const WaveformSource& source);

/// WaveDump has no magic number. Its first header is plausible, and the second agrees with it.
[[nodiscard]] bool looksLikeWaveDump(FileStart start);
/// Whether the first header is plausible, without a second one to confirm it.
[[nodiscard]] bool mayBeWaveDump(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openWaveDump(const WaveformSource& source);
/// Opens binary samples without any headers. Throws InputError without their record length, or if their type is in
/// doubt.
[[nodiscard]] std::unique_ptr<WaveformFile> openBareSamples(const WaveformSource& source);

[[nodiscard]] bool looksLikeWaveDump2(FileStart start);
/// Whether the first header is plausible, without a second one to confirm it.
[[nodiscard]] bool mayBeWaveDump2(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openWaveDump2(const WaveformSource& source);

[[nodiscard]] bool looksLikeCompass(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openCompass(const WaveformSource& source);

[[nodiscard]] bool looksLikeDrs4(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openDrs4(const WaveformSource& source);

[[nodiscard]] bool looksLikeTrc(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openTrc(const WaveformSource& source);

[[nodiscard]] bool looksLikeKeysightBin(FileStart start);
[[nodiscard]] bool looksLikeRigolBin(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openScopeBin(const WaveformSource& source);

[[nodiscard]] bool looksLikeWfm(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openWfm(const WaveformSource& source);

[[nodiscard]] bool looksLikeHdf5(FileStart start);
[[nodiscard]] std::unique_ptr<WaveformFile> openHdf5(const WaveformSource& source);

// Each of these takes a text file, and returns null unless it is in that format.
[[nodiscard]] std::unique_ptr<WaveformFile> tryWaveDumpText(const WaveformSource& source);
[[nodiscard]] std::unique_ptr<WaveformFile> tryWaveDump2Text(const WaveformSource& source);
[[nodiscard]] std::unique_ptr<WaveformFile> tryCompassText(const WaveformSource& source);
[[nodiscard]] std::unique_ptr<WaveformFile> tryScopeTable(const WaveformSource& source);

}  // namespace beambench::db
