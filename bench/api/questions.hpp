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
};

/// As `slow history`, thinned out, after reading the instruments if nothing else does.
struct ReadInstruments {
    double hours = 1;
};

struct ListAlarms {
    double hours = 1;
};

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
};

using Question = std::variant<ListBoards, AccessRegisters, TellEmulator, SetBias, ReadInstruments, ListAlarms,
                              ListProcedures, ListRuns, ListCalibrations, CompareCalibrations, TraceCalibration,
                              InspectFile, BrowseFile, SignProcedure, ChangeMask>;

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
};

}  // namespace beambench::bench
