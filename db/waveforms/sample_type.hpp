#pragma once

// How binary files store a sample, and how to tell where a file does not say.

#include "db/waveforms/readers.hpp"

namespace beambench::db {

enum class SampleType : std::uint8_t { U8, I8, U16, I16, U16Big, I16Big, U32, I32, F32, F64 };

/// What calo.sample_type calls a column of numbers.
inline constexpr std::string_view kTextSamples = "text";

[[nodiscard]] std::size_t sizeOf(SampleType type);
[[nodiscard]] std::string_view sampleTypeName(SampleType type);
/// All that calo.sample_type may be, for messages.
[[nodiscard]] std::string sampleTypeNames();
[[nodiscard]] double loadSample(const std::byte* at, SampleType type);

/// The binary type that the user gave, if any. Throws InputError for an unknown name.
[[nodiscard]] std::optional<SampleType> givenType(const WaveformSource& source);

/// The bits for each byte that it takes to write down the steps from one sample to the next. A waveform is
/// smoothest when it is read as the type that it has. Infinite if the values are no digitizer's. Signs make no
/// difference.
[[nodiscard]] double roughness(FileStart samples, SampleType type);

/// Whether they are of 8 bits, and not of 16.
[[nodiscard]] bool areBytes(FileStart samples);

/// The type that is clearly the smoothest, if one is. U8 and U16 also stand for their signed types.
[[nodiscard]] std::optional<SampleType> smoothestType(FileStart samples);

}  // namespace beambench::db
