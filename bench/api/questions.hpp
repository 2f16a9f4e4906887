#pragma once

// What a client can ask of the hardware, the records and files, apart from runs. Each names the command that gives
// the same table.

#include <memory>

#include "bench/api/status.hpp"
#include "bench/api/table.hpp"

namespace beambench::bench {

/// As `reg boards`.
struct ListBoards {};

struct Chip {
    unsigned slot = 0;  ///< 0 for the AMC13
    std::optional<unsigned> channel;
};

/// As `reg dump`, after the write if a register is named. A write is refused during a run.
struct AccessRegisters {
    Chip chip;
    std::string name;
    std::string value;
};

/// As `emulate tell`.
struct TellEmulator {
    std::string line;
};

/// As `bias set`, or without a voltage `bias off`.
struct SetBias {
    std::optional<double> volts;
    std::string supply;  ///< the name of a section [bias.NAME]; empty for the usual supply
    bool alone = false;  ///< only that supply is switched off, and not all
};

/// As `slow history`, thinned out, after reading the instruments if nothing else does.
struct ReadInstruments {
    double hours = 1;
};

struct ListAlarms {
    double hours = 1;
};

/// The procedures that come with the bench, with the settings that each one sweeps.
struct ListProcedures {};

/// As `runs list`, after `runs comment` if there is a comment.
struct ListRuns {
    std::string wanted;
    std::uint32_t run = 0;
    std::string comment;
};

/// As `runs sign`.
struct SignProcedure {
    std::uint32_t run = 0;
    std::string name;
};

/// As `mask list`, after masking or unmasking the sensor if one is named.
struct ChangeMask {
    std::string sensor;
    bool emulated = false;
    bool masked = false;
};

/// As `calib list`.
struct ListCalibrations {};

/// As `calib diff`, with the parts that are the same too.
struct CompareCalibrations {
    std::int64_t a = 0;
    std::int64_t b = 0;
};

/// As `calib history`.
struct TraceCalibration {
    std::string kind;
    std::string part;
};

/// As `inspect`, in the reply's note.
struct InspectFile {
    std::filesystem::path file;
};

struct BrowseFile {
    std::filesystem::path file;
    std::uint64_t index = 0;  ///< among its fills; beyond the last stands for the last
    std::uint32_t channel = 0;
    std::vector<std::uint32_t> others;  ///< as PickChannel::others
};

/// The digitizers that `doctor` finds on USB, and every kind's emulator.
struct ListSources {};

/// As `settings`: each key and its value.
struct ReadSettings {};

/// Adds histograms to the present or the last run, or replaces those of the same names. They are filled at once
/// from the run's latest events.
struct DefineHistograms {
    std::vector<std::string> definitions;  ///< settings of sections [histogram.NAME], as for --set
};

/// Empties the histograms of the present or the last run. Its file keeps all events.
struct ClearHistograms {};

/// As `histogram RUN`, in the reply's histograms. One that the run cannot fill is named in the reply's note.
struct CountHistograms {
    std::filesystem::path file;
    std::vector<std::string> definitions;  ///< as in DefineHistograms
    bool withRunsOwn = true;               ///< also count the run's own histograms, and each channel's spectra
};

/// As `calib energy`. The table has the spectrum's lines.
struct CalibrateEnergy {
    std::filesystem::path file;
    std::string channel;
    std::string of;
    std::vector<double> bins;
    std::vector<std::string> energies;
    std::vector<double> near;
};

/// As `tune`. Without a file it takes triggers from the digitizer, which is refused during a run.
struct TuneToSignal {
    std::filesystem::path file;
};

/// As `stage move`, `stage home` and `stage stop`.
struct DriveStage {
    enum class Action : std::uint8_t { Stop, MoveTo, MoveBy, Home };

    Action action = Action::Stop;
    std::string axis;
    double mm = 0;
};

/// As `log list`, with the newest entry first.
struct ListLog {
    std::string words;
};

/// One of an entry's pictures, in the reply's content.
struct ReadLogPicture {
    std::int64_t entry = 0;
    std::uint32_t index = 0;
};

/// As `log add`.
struct AddLogEntry {
    std::string text;
    std::string author;
    std::optional<std::uint32_t> run;
    std::string pictureName;
    std::string picture;  ///< the bytes of a picture's file; may be empty
};

/// The page that a procedure has written, in the reply's content. The note is its path.
struct ReadReport {
    std::uint32_t run = 0;
};

/// The rate and the dead time of the bench's runs over the last hours.
struct ReadTrend {
    double hours = 1;
};

/// As the workload's own command for files: `me`, `infer` or `vertex`. The table has that command's report.
struct ComputeFiles {
    std::string workload;
    std::vector<std::filesystem::path> inputs;
    std::filesystem::path out;
    bool replaces = false;  ///< as --force
};

using Question =
    std::variant<ListBoards, AccessRegisters, TellEmulator, SetBias, ReadInstruments, ListAlarms, ListProcedures,
                 ListRuns, ListCalibrations, CompareCalibrations, TraceCalibration, InspectFile, BrowseFile,
                 SignProcedure, ChangeMask, ListSources, ReadSettings, DefineHistograms, ClearHistograms,
                 CountHistograms, CalibrateEnergy, TuneToSignal, DriveStage, ListLog, ReadLogPicture, AddLogEntry,
                 ReadReport, ReadTrend, ComputeFiles>;

/// One fill of a file, in the form of a run's latest.
struct Browsed {
    std::uint64_t index = 0;
    RunStatus run;
    std::shared_ptr<const LiveFill> live;
};

struct Reply {
    std::uint64_t number = 0;  ///< how many questions of this topic have been answered
    std::string error;
    std::string note;
    Table table;
    std::optional<Browsed> browsed;
    std::shared_ptr<const RunHistograms> histograms;
    std::string content;    ///< the bytes of a picture or a page
    bool badInput = false;  ///< the cause of the error lay in the question or the settings
};

}  // namespace beambench::bench
