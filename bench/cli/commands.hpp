#pragma once

// The commands, apart from the parsing of their arguments. Each prints its report and returns the exit status.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/api/bench.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/instruments/emulated.hpp"
#include "bench/support/user_files.hpp"
#include "db/io/output_file.hpp"

namespace beambench::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kBadInput = 2;

struct Options {
    bool json = false;
    std::string settingsFile;
    std::vector<std::string> assignments;
    std::string backend = "auto";
    std::string database;

    std::string input;
    std::vector<std::string> inputs;
    std::string out;
    bool force = false;
    std::optional<std::uint64_t> fills;
    std::optional<double> seconds;

    std::string table;
    bool single = false;
    std::optional<std::string> blindingPhrase;

    std::string registerName;
    std::string value;
    unsigned slot = 0;
    std::optional<unsigned> channel;
    std::string addressTable;

    std::uint64_t seeds = 1;
    std::vector<double> thresholds{12, 14, 20, 60, 200, 600};
    double gapNs = 2.5;

    bench::Provenance provenance;
    bool emulated = false;
    std::vector<std::uint32_t> channels;
    std::vector<std::int64_t> sets;
    std::uint32_t run = 0;
    std::optional<std::uint32_t> crate;
    std::string kind;
    std::string time;

    std::optional<double> volts;
    bench::InstrumentKind instrument = bench::InstrumentKind::Supply;
    std::optional<std::uint16_t> port;
    bool serial = false;

    std::vector<std::uint32_t> skipped;
    bool resume = false;
    bool ask = false;
    std::string signOff;

    std::optional<std::uint64_t> events;
    std::string peer;
    bool tiles = false;

    std::vector<double> beam;
    std::string truth;
    bool growth = false;

    std::string junit;
    std::string baseline;
    bool saveBaseline = false;
    std::vector<std::string> required;

    [[nodiscard]] bench::Settings settings() const;
    /// With a fresh seed, unless they name one.
    [[nodiscard]] bench::Settings seededSettings() const;
    /// With seed 1, unless they name one.
    [[nodiscard]] bench::Settings standardSettings() const;

    [[nodiscard]] db::Existing existing() const { return force ? db::Existing::Replace : db::Existing::Keep; }
    [[nodiscard]] std::filesystem::path outFolder() const { return bench::runFolderFor(out); }
    /// In order; all, if none was named. Throws InputError.
    [[nodiscard]] std::vector<std::uint32_t> chosenChannels(std::size_t count) const;
    /// The settings of each crate, or of the one that --crate names, with a fresh seed unless they name one.
    [[nodiscard]] std::vector<bench::Settings> chosenCrates() const;
};

/// Throws InputError for a channel that is not below `count`.
void requireChannels(std::string_view option, std::span<const std::uint32_t> channels, std::size_t count);

/// Calls `meanwhile` ten times a second.
void awaitEndOrInterrupt(std::optional<double> seconds, const std::function<void()>& meanwhile);

/// Takes the run that the options describe, and logs its progress.
bench::Snapshot awaitRun(const Options& options);

/// `run`, or `process` if there is an input.
int takeRun(const Options& options);
int processFiles(const Options& options);

int inspect(const Options& options);
int simulate(const Options& options);
int exportRun(const Options& options);
int fit(const Options& options);

int learnTemplates(const Options& options);
int importTemplate(const Options& options);

int studyPrecession(const Options& options);
int studyIslands(const Options& options);
int studyPulses(const Options& options);
int studyCalibration(const Options& options);

int procedure(const Options& options);
int regress(const Options& options);

int listCalibrations(const Options& options);
int showCalibrations(const Options& options);
int compareCalibrations(const Options& options);
int showCalibrationHistory(const Options& options);
int listRuns(const Options& options);
int commentOnRun(const Options& options);
int signRun(const Options& options);
int addMasks(const Options& options);
int removeMasks(const Options& options);
int listMasks(const Options& options);
int exportCalibrations(const Options& options);
int importCalibrations(const Options& options);

int setBias(const Options& options);
int biasOff(const Options& options);
int biasStatus(const Options& options);
int forgetSupply(const Options& options);
int watchInstruments(const Options& options);
int showHistory(const Options& options);
int emulateInstrument(const Options& options);

int emulateCrate(const Options& options);
int tellEmulator(const Options& options);
int listBoards(const Options& options);
int readRegister(const Options& options);
int writeRegister(const Options& options);
int dumpRegisters(const Options& options);

int matrixElements(const Options& options);
int writePhaseSpace(const Options& options);
int emulateVck190(const Options& options);

int infer(const Options& options);
int studyPileup(const Options& options);
int studyTpc(const Options& options);
int addModel(const Options& options);
int listModels(const Options& options);
int exportModel(const Options& options);

int findVertices(const Options& options);
int writeTimeFrame(const Options& options);
int studyVertices(const Options& options);

int doctor(const Options& options);
int showSettings(const Options& options);

}  // namespace beambench::cli
