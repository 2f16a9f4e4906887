#pragma once

// What any supported file holds.

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// A MIDAS file may have thousands of different bank names, which are too many for a terminal.
enum class BankNames : std::uint8_t { All, OnlyIfFew };

/// Reads the whole file. Throws InputError.
[[nodiscard]] Report inspectFile(const std::filesystem::path& file, const Settings::Calo& calo,
                                 BankNames names = BankNames::All);

/// The settings that a run was taken with, as assignments for --set. Throws InputError for another program's file.
[[nodiscard]] std::vector<std::string> assignmentsOfRun(const std::filesystem::path& file);

}  // namespace beambench::bench
