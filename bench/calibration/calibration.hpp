#pragma once

// Which calibrations apply to some data, and what the engines make of them.

#include <optional>
#include <string>

#include "bench/settings/analysis_settings.hpp"
#include "bench/settings/settings.hpp"
#include "db/channel_description.hpp"
#include "db/sqlite/calibrations.hpp"
#include "engine/calo/pulses/cluster.hpp"

namespace beambench::bench {

/// The built-in template is in samples of this length. A recording that states no sample period is taken to have
/// the same.
inline constexpr double kTemplateSampleNs = 1.25;

/// The detector and the data for which calibration constants are looked up.
struct Detector {
    wire::ChannelMap map;
    bool emulated = false;
    std::optional<double> sampleNs;
    db::SampleScale scale;
    std::string detector;     ///< what to call it, if not a crate's calorimeter
    std::int64_t unixNs = 0;  ///< when the data were taken; 0 for now
    db::RunConstants recorded;
    db::Conditions conditions;  ///< as measured
    /// One for each channel of the map. Empty if all have `scale` and `sampleNs`, and no labels.
    std::vector<db::ChannelDescription> channels;

    [[nodiscard]] db::SampleScale scaleOf(std::size_t channel) const {
        return channel < channels.size() ? channels[channel].scaleWithin(scale) : scale;
    }
    [[nodiscard]] double assumedSampleNs() const { return sampleNs.value_or(kTemplateSampleNs); }
};

/// The shape of g-2's beam pulses, as the emulator has it.
[[nodiscard]] calo::PulseTemplate builtinTemplate();

/// The sensors' names: from the channel map, or as they were recorded, or else made from their places.
[[nodiscard]] std::vector<std::string> sensorsOf(const Settings::Calib& calib, const Settings::Crate& crate,
                                                 const Detector& detector);

/// What the database calls a digitizer's input.
[[nodiscard]] std::string inputName(std::uint32_t boardSerial, unsigned channel);

/// The constants that calib.use and pulses.template choose. Without a database, no stored constant is used.
[[nodiscard]] db::RunConstants constantsFor(const Settings& settings, const Detector& detector,
                                            db::Database* database);

/// Whether constantsFor() gives the constants that the data were recorded with.
[[nodiscard]] bool usesRecorded(const Settings::Calib& calib, const Detector& detector);

/// Removes the templates of the channels whose pulses have another shape.
void leaveOutTemplates(const std::vector<std::uint32_t>& misfits, db::RunConstants& constants);

/// Each channel's scale, time axis and label. A label in the settings wins over the detector's own. Throws
/// InputError for a section [channel.NAME] that names no channel.
[[nodiscard]] std::vector<db::ChannelDescription> describeChannels(
    const Detector& detector, std::uint32_t crate, const std::map<std::string, ChannelSettings>& settings);
/// Thresholds are given in the data's unit, so a channel with a step of its own needs another one in counts.
[[nodiscard]] calo::Config withChannelScales(calo::Config config, const Detector& detector);

/// Adds the constants' templates to the configuration, unless pulses.fit is off.
[[nodiscard]] calo::Config withTemplates(calo::Config config, const Settings::Pulses& pulses,
                                         const db::RunConstants& constants, const db::SampleScale& scale = {});

[[nodiscard]] calo::Clusterer makeClusterer(const Settings::Pulses& pulses, const Detector& detector,
                                            const db::RunConstants& constants);

/// Turns a date or time that a user typed into the database's UTC form. Throws InputError.
[[nodiscard]] std::string utcTimeOf(const std::string& text);

[[nodiscard]] std::string loginName();

/// What users say about a set that they store.
struct Provenance {
    std::string author;  ///< empty for the user's login
    std::string comment;
    std::string validFrom;  ///< a UTC date or time; empty for the start of the data
    std::string validUntil;
};

/// A calibration set with everything filled in but its constants. Throws InputError.
[[nodiscard]] db::CalibrationSet beginSet(std::string_view kind, const Settings::Calib& calib,
                                          const Provenance& provenance, bool emulated, std::int64_t dataUnixNs);

}  // namespace beambench::bench
