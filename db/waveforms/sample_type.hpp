#pragma once

// How binary files store a sample, and how to tell the type if a file does not say.

#include "db/waveforms/readers.hpp"

namespace beambench::db {

enum class SampleType : std::uint8_t { U8, I8, U16, I16, U16Big, I16Big, U32, I32, F32, F64 };

/// The value of calo.sample_type for a text file with one sample in each line.
inline constexpr std::string_view kTextSamples = "text";

[[nodiscard]] std::size_t sizeOf(SampleType type);
[[nodiscard]] std::string_view sampleTypeName(SampleType type);
/// The valid values of calo.sample_type, for messages.
[[nodiscard]] std::string sampleTypeNames();
[[nodiscard]] double loadSample(const std::byte* at, SampleType type);

/// The binary type that the user gave, if any. Throws InputError for an unknown name.
[[nodiscard]] std::optional<SampleType> givenType(const WaveformSource& source);

/// How many bits it takes, for each byte of the file, to write down the steps from one sample to the next. A
/// waveform is smoothest when it is read as its true type. Infinite if no digitizer would give such values. Signed
/// and unsigned types give the same result.
[[nodiscard]] double roughness(FileStart samples, SampleType type);

/// Whether the samples have 8 bits, and not 16.
[[nodiscard]] bool areBytes(FileStart samples);

/// The type that is clearly the smoothest, if there is one. U8 and U16 also stand for their signed types.
[[nodiscard]] std::optional<SampleType> smoothestType(FileStart samples);

}  // namespace beambench::db
