#pragma once

// A procedure's progress. Each result is stored as it is known, so that the procedure can go on after a crash.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/report/plot.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::db {

enum class Verdict : std::uint8_t { Pass, Fail, NotTested };

[[nodiscard]] std::string_view verdictName(Verdict verdict);

using Quantities = std::map<std::string, double>;

/// What a measurement gives, of one channel or of the whole detector.
struct Observation {
    Quantities values;
    std::string note;
    std::vector<Point> curve;
};

/// One point of a scan.
struct ScanPoint {
    std::vector<std::string> settings;  ///< those that are swept, as assignments
    std::optional<std::uint32_t> run;
    std::string flaw;       ///< why it was left out, or is not whole
    Quantities conditions;  ///< the instruments' readings and the run's counts; empty if it was left out
    Observation whole;
    std::map<std::uint32_t, Observation> channels;  ///< by place

    [[nodiscard]] bool wasTaken() const { return run || !conditions.empty(); }
};

/// What one step of a procedure found for one channel.
struct ChannelResult {
    struct Row {
        std::string point;  ///< the settings that were swept, if any
        Quantities values;
    };

    Verdict verdict = Verdict::Pass;
    std::string cause;  ///< one word for the kind of failure, or for why the channel was not tested
    std::string detail;
    std::vector<Row> rows;
    std::vector<Point> curve;
};

/// A procedure numbers the channels of all its crates in one series, crate after crate. Such a number is a place.
struct Places {
    std::uint32_t firstCrate = 1;
    std::uint32_t crates = 1;
    std::uint32_t channelsInCrate = 1;

    [[nodiscard]] std::uint32_t crateAt(std::uint32_t place) const {
        return firstCrate + (place / channelsInCrate);
    }
    [[nodiscard]] std::uint32_t channelAt(std::uint32_t place) const { return place % channelsInCrate; }
    [[nodiscard]] std::uint32_t of(std::uint32_t crate, std::uint32_t channel) const {
        return ((crate - firstCrate) * channelsInCrate) + channel;
    }
    /// Such as "channel 3", or with several crates "crate 2, channel 3".
    [[nodiscard]] std::string nameOf(std::uint32_t place) const;
};

/// The key is the channel's place, as in Places.
using ChannelResults = std::map<std::uint32_t, ChannelResult>;

struct ProcedureRecord {
    std::uint32_t run = 0;
    std::string name;
    std::string definition;            ///< everything that must be unchanged for the procedure to be resumed
    std::set<std::uint32_t> channels;  ///< the channels under test, as places
    Places places;
    std::string identity;                                     ///< the identity of the procedure's run
    std::map<std::string, ChannelResults> results;            ///< the key is the step's name
    std::map<std::string, std::vector<std::int64_t>> stored;  ///< the finished steps, and their calibration sets
    std::map<std::string, std::vector<ScanPoint>> points;     ///< each scan's points so far, by the step's name
};

class ProcedureLog {
public:
    explicit ProcedureLog(Database& database) : connection_(database.connection()) {}

    void begin(const ProcedureRecord& record);
    /// The latest procedure of that name, if it did not reach its end.
    [[nodiscard]] std::optional<ProcedureRecord> unfinished(const std::string& name, const Places& places);

    /// Throws InputError if that run is no procedure.
    [[nodiscard]] ProcedureRecord recordOf(std::uint32_t run, const Places& places);
    /// The runs that a procedure's scans consist of. Empty for any other run.
    [[nodiscard]] std::vector<std::uint32_t> runsOfScans(std::uint32_t run);

    /// Asks a procedure to wait before the next point of a scan, or to go on.
    void setPaused(std::uint32_t run, bool paused);
    [[nodiscard]] bool isPaused(std::uint32_t run);

    void addPoint(std::uint32_t run, const std::string& step, std::size_t index, const ScanPoint& point);
    void addResults(const ProcedureRecord& record, const std::string& step, const ChannelResults& results);
    void finishStep(std::uint32_t run, const std::string& step, const std::vector<std::int64_t>& sets);
    void end(std::uint32_t run, std::string_view verdict, bool reachedEnd, const std::filesystem::path& report);
    /// Throws InputError unless that procedure has reached its end, and nobody has signed it off.
    void signOff(std::uint32_t run, const std::string& name);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
