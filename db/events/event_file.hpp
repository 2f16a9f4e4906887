#pragma once

// Files of collisions: Les Houches events, and tables of phase-space points.

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "beambench/amplitude.hpp"
#include "db/io/csv_writer.hpp"

namespace beambench::db {

struct FileEvent {
    std::size_t line = 0;
    std::optional<amplitude::Process> process;     ///< nothing for any other
    std::array<amplitude::Momentum, 6> momenta{};  ///< in the engine's order
    std::optional<double> alphaS;
    std::optional<double> me2;
    std::optional<std::array<double, 2>> topMasses;  ///< of the top and the antitop, as an LHE event states them
    std::string fault;  ///< why it could not be read; then only `line`, the faulty one, is set
};

/// What an LHE file says about its model, in GeV.
struct LheModel {
    std::optional<double> topMass;   ///< from the header's BLOCK MASS
    std::optional<double> topWidth;  ///< from its DECAY 6
    std::optional<double> alphaS;    ///< from its BLOCK SMINPUTS
    std::vector<double> topMasses;   ///< from the mass column of the first events
};

/// Read as a stream. A fault of the whole file throws InputError with the file and line.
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
    /// Empty for a table.
    [[nodiscard]] virtual LheModel model() const { return {}; }
    /// After the end: where the file ends early, if it does.
    [[nodiscard]] virtual std::string cut() const { return ""; }
};

inline constexpr std::size_t kRecognizedBytes = 8192;
[[nodiscard]] bool looksLikeLhe(std::span<const std::byte> start);
[[nodiscard]] std::unique_ptr<EventFile> openLhe(const std::filesystem::path& path);
/// Reads the SLHA card that MadGraph and others put before the events. It leaves `topMasses` empty.
[[nodiscard]] LheModel readLheHeader(const std::filesystem::path& path);

/// Also with a plus, or Fortran's D for the exponent.
[[nodiscard]] std::optional<double> parseLheNumber(std::string_view word);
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
