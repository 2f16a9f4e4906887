#pragma once

#include "db/export/tables.hpp"
#include "db/io/output_file.hpp"

namespace beambench::db {

inline constexpr std::int64_t kHdf5FormatVersion = 1;

/// A whole run, as docs/formats.md lays it out. The file appears only once it is complete. Returns its fills.
/// `constants` are those of `reconstruct`, or the run's own.
std::uint64_t exportHdf5(RunReader& run, const std::filesystem::path& path, Existing existing,
                         const RunConstants& constants, const Reconstruct& reconstruct = {});

}  // namespace beambench::db
