#pragma once

// The commands, apart from the parsing of their arguments. Each prints its report and returns the exit status.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
};

/// `run`, or `process` if there is an input.
int takeRun(const Options& options);

int inspect(const Options& options);
int simulate(const Options& options);
int exportTable(const Options& options);
int fit(const Options& options);

int emulateCrate(const Options& options);
int readRegister(const Options& options);
int writeRegister(const Options& options);
int dumpRegisters(const Options& options);

int speedCalo(const Options& options);
int doctor(const Options& options);
int showSettings(const Options& options);

}  // namespace beambench::cli
