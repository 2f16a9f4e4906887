#pragma once

// The operations behind the commands `me` and `phase-space`.

#include "bench/report/report.hpp"
#include "bench/workloads/amplitude/settings.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

/// Writes the matrix element of each event of `input` to the CSV file `out`. Under mpirun every rank must call it,
/// and only rank 0 gets a report.
[[nodiscard]] std::optional<Report> writeMatrixElements(const std::filesystem::path& input,
                                                        const std::filesystem::path& out, db::Existing existing,
                                                        const Settings& settings, Backend backend);

/// Writes generated events as a CSV file that writeMatrixElements() can read.
[[nodiscard]] Report writePhaseSpace(const std::filesystem::path& out, db::Existing existing,
                                     const MatrixElementSettings& me, std::int64_t seed, std::uint64_t events);

}  // namespace beambench::bench
