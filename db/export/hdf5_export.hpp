#pragma once

#include "db/export/tables.hpp"
#include "db/io/output_file.hpp"

namespace beambench::db {

inline constexpr std::int64_t kHdf5FormatVersion = 1;

/// Exports a whole run, as docs/formats.md lays it out, and returns its number of fills. The file appears only
/// once it is complete. If `rework` fits the pulses again, `refitted` is the run's header with the constants
/// that it uses.
std::uint64_t exportHdf5(RunReader& run, const std::filesystem::path& path, Existing existing,
                         const Rework& rework = {}, const std::optional<RunHeader>& refitted = {});

}  // namespace beambench::db
