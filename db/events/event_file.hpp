#pragma once

// Files of collisions: Les Houches events, and tables of phase-space points.

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "beambench/amplitude.hpp"
#include "db/io/csv_writer.hpp"

namespace beambench::db {

struct FileEvent {
    std::size_t line = 0;
    std::optional<amplitude::Process> process;     ///< nothing for any other
    std::array<amplitude::Momentum, 6> momenta{};  ///< in the engine's order
    std::optional<double> alphaS;
    std::optional<double> me2;
};

/// Read as a stream. Faults throw InputError with the file and line.
class EventFile {
public:
    EventFile() = default;
    EventFile(const EventFile&) = delete;
    EventFile& operator=(const EventFile&) = delete;
    virtual ~EventFile() = default;

    /// Returns false at the end.
    virtual bool next(FileEvent& event) = 0;
    /// The process of all events, where the file's form fixes it.
    [[nodiscard]] virtual std::optional<amplitude::Process> process() const { return std::nullopt; }
    /// After the end: where the file ends early, if it does.
    [[nodiscard]] virtual std::string cut() const { return ""; }
};

inline constexpr std::size_t kRecognizedBytes = 8192;
[[nodiscard]] bool looksLikeLhe(std::span<const std::byte> start);
[[nodiscard]] std::unique_ptr<EventFile> openLhe(const std::filesystem::path& path);
/// LHE or a table, by its content.
[[nodiscard]] std::unique_ptr<EventFile> openEvents(const std::filesystem::path& path);

/// Writes the table that openEvents reads, with a weight for each point.
class PointWriter {
public:
    PointWriter(const std::filesystem::path& path, Existing existing, amplitude::Process process);
    void write(const amplitude::Points& points);
    void commit() { csv_.commit(); }

private:
    std::size_t particles_;
    CsvWriter csv_;
};

}  // namespace beambench::db
