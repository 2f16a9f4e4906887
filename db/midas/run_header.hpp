#pragma once

// What a run's first and last events say, as JSON in the place of MIDAS's settings dump.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "db/channel_description.hpp"
#include "db/constants.hpp"
#include "db/sample_scale.hpp"
#include "drivers/wire/channel_map.hpp"

namespace beambench::db {

/// The latest format. A run is marked with it only if a reader of format 1 would misread or refuse its channels.
inline constexpr int kRunFormatVersion = 2;

/// Each setting's "section.key", and its value in a form that is both TOML and JSON.
using SettingList = std::vector<std::pair<std::string, std::string>>;

/// One of the crates whose fragments were built into events.
struct CrateEntry {
    std::uint32_t number = 0;
    std::string origin;
    std::string device;
    RunConstants constants;
    wire::ChannelMap map;
    std::vector<ChannelDescription> channels;  ///< as RunHeader::channels
};

struct RunHeader {
    std::uint32_t run = 0;
    std::int64_t startedUnixNs = 0;
    std::int64_t takenUnixNs = 0;  ///< the same, or for a replayed run the original's
    std::string version;
    std::string source;  ///< "crate", "emulator", "memory" or "replay"
    std::string origin;  ///< the crate's address, or the file replayed
    bool emulated = false;
    std::string backend;
    std::string device;
    std::uint32_t samples = 0;
    std::optional<double> sampleNs;  ///< if the source says
    wire::ChannelMap map;            ///< with slot 0 where the source has no boards
    SettingList settings;
    RunConstants constants;          ///< without channels, in a file that has none
    std::vector<CrateEntry> crates;  ///< of an experiment, whose other members are those of its first
    SampleScale scale;
    std::string identity;      ///< no other run of any bench has it; empty in the files of older versions
    Conditions conditions;     ///< as measured at the start
    std::uint32_t subrun = 0;  ///< of the file that it was read from
    /// One for each channel of the map. Empty means that all have `scale` and `sampleNs`, and no label. It is
    /// never empty in a header that was read from a file.
    std::vector<ChannelDescription> channels;

    /// The header's own members stand in for the only crate of a run that lists none. Its `channels` are filled
    /// in.
    [[nodiscard]] CrateEntry crate(std::uint32_t number) const;
};

[[nodiscard]] std::string freshIdentity();

/// Triggered = written + lost, once a run has ended. Damaged fills are among the written.
struct FillCounts {
    std::uint64_t triggered = 0;
    std::uint64_t written = 0;
    std::uint64_t lost = 0;
    std::uint64_t damaged = 0;
};

/// Of one instrument's readings during a run.
struct ReadingRange {
    double least = 0;
    double most = 0;
    double mean = 0;
    std::uint64_t count = 0;
};

/// What only a subrun's last event says.
struct SubrunEnd {
    bool runContinues = false;
    FillCounts fills;   ///< of the whole run, once it has ended
    std::string error;  ///< why the run did not end as asked
    std::map<std::string, ReadingRange> readings;
};

struct StoredHeader {
    RunHeader header;
    std::optional<SubrunEnd> end;
};

[[nodiscard]] std::string toJson(const RunHeader& header, std::uint32_t subrun,
                                 const std::optional<SubrunEnd>& end);
[[nodiscard]] std::string toJson(const SettingList& settings);

/// Nothing for another program's dump. Throws InputError, naming `file`, for ours if it is damaged or too new.
[[nodiscard]] std::optional<StoredHeader> parseRunHeader(std::string_view text, std::string_view file);

}  // namespace beambench::db
