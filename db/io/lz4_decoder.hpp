#pragma once

#include "db/io/decoders.hpp"

namespace beambench::db {

/// A decoder resumes after at most this many damaged places in one file.
inline constexpr int kMaxDamagedPlaces = 1000;

[[nodiscard]] bool isLz4(const InputFile& file);

/// Decodes a series of lz4 frames. A frame of up to 4 MiB is given only after its checksum has confirmed it. After
/// damage, the decoder can resume at the next frame. The file must outlive the decoder.
[[nodiscard]] std::unique_ptr<Decoder> makeLz4Decoder(const InputFile& file);

}  // namespace beambench::db
