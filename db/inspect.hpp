#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "db/file_format.hpp"
#include "db/midas/run_header.hpp"

namespace beambench::db {

struct MidasContent {
    std::optional<std::uint32_t> run;
    std::uint64_t events = 0;  ///< between the first and the last
    std::uint64_t banks = 0;
    std::uint64_t malformedEvents = 0;
    std::map<std::string, std::uint64_t> banksByName;
    std::optional<StoredHeader> ours;
};

struct WaveformContent {
    std::uint64_t fills = 0;
    std::uint64_t channels = 0;  ///< the most in one fill, as is `samples`
    std::uint64_t samples = 0;
    std::uint64_t waveforms = 0;
    std::int64_t sampleSum = 0;
};

/// Damaged boards' waveforms are left out.
struct LinkContent {
    WaveformContent waveforms;
    std::uint64_t events = 0;
    std::uint64_t damagedEvents = 0;
    std::uint64_t skippedBytes = 0;
};

struct LheContent {
    std::uint64_t events = 0;
    std::map<std::string, std::uint64_t> byProcess;  ///< "other" for those without a matrix element here
};

struct Inspection {
    FileFormat format = FileFormat::Midas;
    std::string cut;  ///< where the file ends early; empty if it is whole
    std::variant<MidasContent, WaveformContent, LinkContent, LheContent> content;
};

/// Reads one file through. Throws InputError.
[[nodiscard]] Inspection inspect(const std::filesystem::path& path);

}  // namespace beambench::db
