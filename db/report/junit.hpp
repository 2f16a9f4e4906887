#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace beambench::db {

struct TestCase {
    enum class Outcome : std::uint8_t { Passed, Failed, Skipped };

    std::string group;
    std::string name;
    Outcome outcome = Outcome::Passed;
    std::string message;
    double seconds = 0;
    std::vector<std::pair<std::string, double>> values;  ///< what it has measured, by name
    std::string device;                                  ///< what those were measured on
};

/// Replaces an earlier JUnit file, as CI systems expect, or an empty file. Throws InputError if any other file has
/// the name.
void writeJunit(const std::filesystem::path& path, std::string_view suite, std::span<const TestCase> cases);

}  // namespace beambench::db
