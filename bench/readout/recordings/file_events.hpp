#pragma once

// How the records of another program's file become a source's events.

#include "bench/readout/source.hpp"
#include "db/waveforms/fill_reader.hpp"

namespace beambench::bench {

/// Gives `info` the file's channels, and the threshold and the pedestal window that suit them. It logs warnings
/// that start with `name`, and leaves the file at its first record.
void describeWaveformFile(const Settings& settings, const std::string& name, db::FillReader& file,
                          SourceInfo& info);

/// The event of a record whose samples were read into `samples`. Its sample widths, if any, are copied to
/// `widths`.
[[nodiscard]] RawEvent eventOf(const db::FillReader::Record& record, std::span<const std::int16_t> samples,
                               std::span<std::byte> widths);

}  // namespace beambench::bench
