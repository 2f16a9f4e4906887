#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "db/file_format.hpp"
#include "db/midas/run_header.hpp"
#include "db/midas/table_bank.hpp"
#include "db/waveforms/survey.hpp"

namespace beambench::db {

/// Bank names beyond this many are counted together, under "other".
inline constexpr std::size_t kMaxBankNames = 4096;

/// A table that was found in the table banks.
struct TableContent {
    std::vector<TableColumn> columns;
    std::uint64_t rows = 0;  ///< summed over all events and crates
};

struct MidasContent {
    std::optional<std::uint32_t> run;
    std::uint64_t events = 0;  ///< without the run's first and last event, which hold its settings
    std::uint64_t banks = 0;
    std::uint64_t fixedEvents = 0;      ///< events in MIDAS's FIXED format, which has no banks
    std::uint64_t compressedBanks = 0;  ///< `banks` counts the banks inside these, and not these
    std::uint64_t malformedEvents = 0;
    std::string firstFault;
    std::string_view dumpForm = "none";  ///< the form of the settings in the first event
    std::map<std::string, std::uint64_t> banksByName;
    std::optional<StoredHeader> ours;
    std::uint64_t rawEvents = 0;  ///< events that kept raw data, of a crate or of another digitizer
    std::map<std::string, TableContent> tables;
};

/// What a capture of a crate's link holds. The waveforms of damaged boards are left out.
struct LinkContent {
    WaveformContent waveforms;
    std::uint64_t events = 0;
    std::uint64_t damagedEvents = 0;
    std::uint64_t skippedBytes = 0;
    std::uint64_t tdcWords = 0;  ///< the hits of a tracker's straws and start counters
};

struct LheContent {
    std::uint64_t events = 0;
    std::uint64_t malformedEvents = 0;  ///< these are counted in `events` too
    std::string firstFault;
    std::map<std::string, std::uint64_t> byProcess;  ///< under "other" for processes without a matrix element here
};

struct Inspection {
    FileFormat format = FileFormat::Midas;
    std::string cut;  ///< where the file ends early; empty if it is whole
    std::variant<MidasContent, WaveformContent, LinkContent, LheContent> content;
};

/// Reads one file to its end, and says what it holds. Throws InputError.
[[nodiscard]] Inspection inspect(const WaveformSource& source);
[[nodiscard]] inline Inspection inspect(const std::filesystem::path& path) {
    return inspect(WaveformSource{path});
}

}  // namespace beambench::db
