#pragma once

// What all commands share. Each group of commands keeps its own arguments in its own file.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/api/bench.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/user_files.hpp"
#include "db/io/output_file.hpp"

namespace beambench::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kBadInput = 2;

struct Options {
    // The options that every command has.
    bool json = false;
    std::string settingsFile;
    std::vector<std::string> assignments;
    std::string backend = "auto";
    std::string database;

    // The options that mean the same in many commands.
    std::string out;
    bool force = false;
    std::optional<std::uint64_t> fills;
    std::optional<double> seconds;
    std::optional<std::uint32_t> crate;

    [[nodiscard]] bench::Settings settings() const;
    /// The settings with a fresh seed, unless they name one.
    [[nodiscard]] bench::Settings seededSettings() const;
    /// The settings with the seed 1, unless they name one.
    [[nodiscard]] bench::Settings standardSettings() const;

    [[nodiscard]] db::Existing existing() const { return force ? db::Existing::Replace : db::Existing::Keep; }
    [[nodiscard]] std::filesystem::path outFolder() const { return bench::runFolderFor(out); }
    /// The seeded settings of each crate, or only of the one that --crate names.
    [[nodiscard]] std::vector<bench::Settings> chosenCrates() const;
};

/// Calls `meanwhile` ten times a second, until that many seconds have passed or the user interrupts.
void awaitEndOrInterrupt(std::optional<double> seconds, const std::function<void()>& meanwhile);

}  // namespace beambench::cli
