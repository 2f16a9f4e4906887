#pragma once

// The settings as typed values, with their defaults. schema.cpp gives each its key, its range and its meaning.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "beambench/calo.hpp"
#include "beambench/inference.hpp"
#include "bench/settings/sections.hpp"
#include "boards/instruments/models.hpp"
#include "boards/instruments/motor.hpp"
#include "boards/utca/crate_emulator.hpp"
#include "db/constants.hpp"
#include "db/midas/midas_writer.hpp"
#include "db/midas/run_header.hpp"
#include "db/waveforms/waveform_file.hpp"
#include "drivers/utca/crate.hpp"
#include "engine/precession/fit.hpp"
#include "engine/precession/t_method.hpp"

namespace beambench::bench {

inline constexpr std::int64_t kSettingsVersion = 1;
inline constexpr std::int64_t kFreshSeed = -1;
inline constexpr double kEmulatedBiasVolts = 67.5;
/// In an address or the name of a channel map, it stands for the crate's number.
inline constexpr std::string_view kCratePlaceholder = "{crate}";
inline constexpr std::string_view kBuiltinTemplate = "builtin";

enum class CalibrationUse : std::uint8_t { Auto, Latest, None };

struct Settings {
    struct DigitizerChoice {
        enum class Edge : std::uint8_t { Auto, Rising, Falling };

        std::string kind = "utca";
        std::string address;
        std::vector<std::uint32_t> inputs;
        std::string trigger;
        double triggerMv = 0;
        Edge triggerEdge = Edge::Auto;
        std::uint32_t timeoutMs = 2000;
        double giveUpSeconds = 300;
    } digitizer;

    struct Crate {
        std::string amc13;
        std::string link;
        std::string wfd5;
        std::uint32_t number = 1;
        std::uint32_t channels = 54;
        std::string channelMap;
        std::uint32_t samples = 560000;
        std::uint32_t laserSamples = 800;
        std::uint32_t laserWaveforms = 4;
        std::uint32_t pedestalTriggerSamples = 800;
        std::uint32_t frontPanelSamples = 256;
        std::uint32_t frontPanelPresamples = 160;
        std::uint32_t bufferFills = 32;
        std::uint32_t ipbusTimeoutMs = 100;
        std::uint32_t ipbusAttempts = 20;
        double stallSeconds = 2;
        double giveUpSeconds = 15;

        struct Tracker {
            std::vector<std::uint32_t> crates;
            std::uint32_t stations = 2;
            std::uint32_t logicBoards = 16;
            double earliestNs = -30;
            double latestNs = 100;
        } tracker;

        [[nodiscard]] bool isTracker() const { return std::ranges::count(tracker.crates, number) != 0; }
        /// What its sensors' names start with, unless calib.detector says otherwise.
        [[nodiscard]] std::string detectorName() const {
            return (isTracker() ? "tracker" : "calo") + std::to_string(number);
        }
    } crate;

    struct Experiment {
        std::uint32_t crates = 1;
        std::vector<std::string> amc13;
        std::vector<std::string> link;
        std::vector<std::string> frontEnds;
        std::vector<std::uint32_t> gpus;
        double timeoutSeconds = 2;
        double joinSeconds = 120;
        std::uint32_t clockTicks = 2;
        std::uint32_t queueMb = 32;
        std::vector<std::string> maskedChannels;
        std::vector<std::string> thresholds;
    } experiment;

    struct Network {
        std::string address = "127.0.0.1:5570";
        std::string keys;
        Switch serve = Switch::Off;
        double silenceSeconds = 5;
        std::string http;
    } network;

    /// Whether a run goes through the event builder.
    [[nodiscard]] bool usesEventBuilder() const {
        return experiment.crates > 1 || !experiment.frontEnds.empty() || emulator.memoryFills > 0;
    }

    /// Whether any address of a digitizer is given. Only if none is does the bench start an emulator of its own.
    [[nodiscard]] bool namesDigitizer() const {
        return !digitizer.address.empty() || !crate.amc13.empty() || !crate.link.empty() || !crate.wfd5.empty() ||
               !experiment.amc13.empty() || !experiment.link.empty();
    }

    std::set<std::string, std::less<>> typed;  ///< not a setting: the keys that were given with --set
    db::Conditions conditions;  ///< not a setting: the bias and temperature that a run measured at its start
    /// Not a setting: the run's masks, for a front end that has a database of its own.
    std::vector<db::Mask> masks;

    /// Whether the user has left the islands' threshold at its default, for all channels.
    [[nodiscard]] bool hasDefaultThreshold() const {
        return calo.thresholds.empty() && calo.engine.threshold == calo::Config().threshold &&
               !typed.contains("calo.threshold");
    }

    struct Trigger {
        utca::TriggerSource source = utca::TriggerSource::Ttc;
        emulator::TriggerPattern pattern;
    } trigger;

    std::int64_t seed = kFreshSeed;
    emulator::BeamSettings beam;

    struct Emulator {
        std::string host = "127.0.0.1";
        std::uint32_t ipbusPort = wire::ipbus::kPort;
        std::uint32_t dataPort = wire::amc13::kDataPort;
        emulator::DetectorSettings detector;
        std::vector<std::string> faults;
        std::vector<std::string> defects;
        std::int64_t defectSeed = -1;
        emulator::SupplySettings supply;
        emulator::StageSettings stage;
        emulator::StrawSettings straws;
        double udpLoss = 0;
        std::uint64_t firstTrigger = 1;
        std::uint64_t firstClock = 0;
        double faultShare = 0;
        std::vector<std::uint32_t> faultyCrates;
        std::uint32_t memoryFills = 0;
        Switch delays = Switch::On;
    } emulator;

    struct Calo {
        enum class Polarity : std::uint8_t { Positive, Negative, Auto };

        calo::Config engine;  ///< its channels, length, polarity and ADC range are filled in for each source
        Polarity polarity = Polarity::Auto;
        std::vector<double> thresholds;
        std::vector<std::uint32_t> maskedChannels;
        std::uint32_t adcBits = 0;
        double sampleNs = 0;
        std::uint32_t recordSamples = 0;
        std::string sampleType;
        std::string dataset;

        /// A file, with what these settings say about its layout.
        [[nodiscard]] db::WaveformSource sourceAt(std::filesystem::path file) const {
            return {std::move(file), recordSamples, sampleType, dataset};
        }

        /// The polarity to use where there are no data to judge by, as for the emulator and the pulser.
        [[nodiscard]] calo::Polarity usualPolarity() const {
            return polarity == Polarity::Negative ? calo::Polarity::Negative : calo::Polarity::Positive;
        }
    } calo;

    struct Pulses {
        Switch fit = Switch::On;
        std::string shape;
        double threshold = calo::Config().pulseThreshold;
        double clusterNs = 2;
    } pulses;

    struct Calib {
        CalibrationUse use = CalibrationUse::Auto;
        std::string tag = "default";
        std::string detector;
        double nominalGain = 1;
        double pePerMev = 0.4726;
        std::uint32_t laserShots = 1000;
        std::int64_t laserMonitor = -1;
        Switch sag = Switch::On;
    } calib;

    struct Supply {
        std::string address;
        double volts = -1;  ///< below 0 if nobody has given it
        double offsetVolts = 0;
        double maxVolts = 70;
        double limitMicroamps = 1000;
        double stepVolts = 1;
        double voltsPerSecond = 10;
        double settleSeconds = 0.2;
        double retrySeconds = 20;
        std::string section = "supply";  ///< where the user sets these, for messages

        [[nodiscard]] bool hasVolts() const { return volts >= 0; }
        /// supply.volts plus the offset. Without hasVolts() it is only for display: a ramp asks
        /// Instruments::workingBias().
        [[nodiscard]] double biasVolts() const { return (hasVolts() ? volts : kEmulatedBiasVolts) + offsetVolts; }
    } supply;

    struct Pulser {
        std::string address;
        double volts = 1;
        double maxVolts = 1.8;
        double widthNs = 100;
        double periodNs = 1000;
    } pulser;

    struct Slow {
        double periodSeconds = 2;
        std::uint32_t timeoutMs = 2000;
        Switch further = Switch::On;
        std::string thermometer;
        std::string temperatureQuery = "MEAS:TEMP?";
        double maxMicroamps = 500;
        double voltsTolerance = 0.1;
        double minCelsius = 15;
        double maxCelsius = 35;
    } slow;

    struct Alarms {
        double beamPauseSeconds = 60;
        std::uint32_t windowFills = 100;
        double rateFactor = 5;
        double pedestalCounts = 2;
        double diskGb = 1;
        double diskMinutes = 30;
        double diskStallSeconds = 5;
        std::string command;
    } alarms;

    struct Procedure {
        enum class Trigger : std::uint8_t { Run, Software, Laser };

        Switch laser = Switch::On;
        double patienceSeconds = 5;
        double pedestalTarget = -1660;
        std::uint32_t triggers = 1;
        std::int64_t offsetDac = -1;
        Trigger histogramTrigger = Trigger::Run;
        std::uint32_t histogramEvents = 100;
        std::uint64_t runEvents = 0;
        double runSeconds = 0;
    } procedure;

    precession::FitOptions fit;
    precession::TOptions tMethod;

    struct Infer {
        enum class Tagger : std::uint8_t { Auto, Builtin, Off };

        inference::Precision precision = inference::Precision::F32;
        Tagger tagger = Tagger::Auto;
        double threshold = 0.5;
        double pollSeconds = 0.5;
    } infer;

    struct Record {
        std::string name;
        db::midas::Compression compression = db::midas::Compression::Lz4;
        std::uint32_t rawPrescale = 1000;
        std::uint32_t damagedRawLimit = 4;
        double subrunMb = 2000;
        enum class Replay : std::uint8_t { Whole, RawFills };
        Replay replay = Replay::Whole;
        /// Not a setting: the first fill that keeps its raw data, for one of several crates.
        std::uint32_t rawOffset = 0;
    } record;

    struct Pipeline {
        std::uint32_t rawRingMb = 640;
        std::uint32_t resultRingMb = 256;
    } pipeline;

    Sections sections;
};

/// Each throws InputError, which names the file and line, or the assignment, and the cause.
void applyFile(Settings& settings, const std::filesystem::path& file);
void applyAssignment(Settings& settings, std::string_view keyEqualsValue);

/// Takes the paths that differ from those in `before` as relative to `folder`.
void resolvePaths(Settings& settings, const Settings& before, const std::filesystem::path& folder);

/// The settings to start from, then the file if one is named, then the assignments.
[[nodiscard]] Settings loadSettings(const std::filesystem::path& file, const std::vector<std::string>& assignments,
                                    Settings settings = {});

/// Lists the settings to be stored, shown or sent. It leaves alarms.command empty, since that may hold a secret.
[[nodiscard]] db::SettingList listSettings(const Settings& settings);
/// The reverse of listSettings(): what --set would need to give a run its settings again.
[[nodiscard]] std::vector<std::string> assignmentsOf(const db::SettingList& list);
/// What --set would need to give a setting the value that it has.
[[nodiscard]] std::string assignmentOf(const Field& field);
/// A text in quotes, as TOML writes it.
[[nodiscard]] std::string quotedText(std::string_view text);
/// A settings file with every key and its meaning.
[[nodiscard]] std::string toToml(const Settings& settings);

}  // namespace beambench::bench
