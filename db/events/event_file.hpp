#pragma once

// Files of collisions: Les Houches events, and tables of phase-space points.

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "beambench/amplitude.hpp"
#include "db/events/slha_card.hpp"
#include "db/io/csv_writer.hpp"

namespace beambench::db {

struct FileEvent {
    std::size_t line = 0;
    std::optional<amplitude::Process> process;  ///< missing for a process without a matrix element here
    /// In the order of particles that the engine expects.
    std::array<amplitude::Momentum, particlesOf(amplitude::kAllProcesses.back())> momenta{};
    std::optional<double> alphaS;
    std::optional<double> me2;
    /// Of the top and the antitop in GeV, as an LHE event states them.
    std::optional<std::array<double, 2>> topMasses;
    std::string fault;  ///< why the event could not be read; if so, only `line` is set, to the faulty line
};

/// A file of collisions, read one event at a time. A fault of the whole file throws InputError with the file and
/// line.
class EventFile {
public:
    EventFile() = default;
    EventFile(const EventFile&) = delete;
    EventFile& operator=(const EventFile&) = delete;
    virtual ~EventFile() = default;

    /// Returns false at the end.
    virtual bool next(FileEvent& event) = 0;
    /// The process that all events share, if the file's form fixes it.
    [[nodiscard]] virtual std::optional<amplitude::Process> process() const { return std::nullopt; }
    /// A table of points states no parameters, so its model is empty.
    [[nodiscard]] virtual LheModel model() const { return {}; }
    /// Once the end is reached, this says where the file was cut short. It is empty for a whole file.
    [[nodiscard]] virtual std::string cut() const { return ""; }
};

inline constexpr std::size_t kRecognizedBytes = 8192;
[[nodiscard]] bool looksLikeLhe(std::span<const std::byte> start);
[[nodiscard]] std::unique_ptr<EventFile> openLhe(const std::filesystem::path& path);
/// Opens an LHE file or a table of points, whichever the content shows.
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
