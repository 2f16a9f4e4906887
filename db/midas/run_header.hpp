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
    bool hasOnlyHits = false;  ///< it gives no waveforms, and may have more channels than the other crates
};

struct RunHeader {
    std::uint32_t run = 0;
    std::int64_t startedUnixNs = 0;
    /// When the data were taken: the start, or for a replay the original run's start.
    std::int64_t takenUnixNs = 0;
    std::string version;
    std::string source;  ///< "crate", "digitizer", "emulator", "memory" or "replay"
    std::string origin;  ///< the crate's address, or the file replayed
    bool emulated = false;
    std::string backend;
    std::string device;
    std::uint32_t samples = 0;       ///< 0 if the run has hits, and no waveforms
    std::optional<double> sampleNs;  ///< the sample period that the channels have in common, if the source says
    wire::ChannelMap map;            ///< with slot 0 where the source has no boards
    SettingList settings;
    RunConstants constants;  ///< it has no channels if the file stores no calibrations
    /// For a run of several crates. The header's other members are those of the first crate.
    std::vector<CrateEntry> crates;
    SampleScale scale;
    std::string identity;      ///< a random text that no other run has; empty in the files of older versions
    Conditions conditions;     ///< as measured at the run's start
    std::uint32_t subrun = 0;  ///< the number of the subrun that the header was read from
    /// One for each channel of the map. Empty means that all have `scale` and `sampleNs`, and no label. It is
    /// never empty in a header that was read from a file.
    std::vector<ChannelDescription> channels;
    /// What a bench-top digitizer said of its own settings at the start: names and values in its own words.
    std::vector<std::pair<std::string, std::string>> panel;

    /// One crate's entry, with its `channels` filled in. For a run that lists no crates, it is made of the
    /// header's own members.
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

/// A summary of one instrument's readings during a run.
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
/// The reverse of that. Text that is not such JSON gives no settings.
[[nodiscard]] SettingList parseSettings(std::string_view json);

/// A value is missing on the side that does not have the setting.
struct SettingChange {
    std::string key;
    std::optional<std::string> before;
    std::optional<std::string> after;
};

/// In the order of the keys.
[[nodiscard]] std::vector<SettingChange> changesBetween(const SettingList& before, const SettingList& after);

/// Returns nothing for another program's settings dump. If ours is damaged or too new, throws InputError naming
/// `file`.
[[nodiscard]] std::optional<StoredHeader> parseRunHeader(std::string_view text, std::string_view file);

}  // namespace beambench::db
