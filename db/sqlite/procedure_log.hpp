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

/// What one step found of one channel.
struct ChannelResult {
    struct Row {
        std::string point;  ///< the settings that were swept, if any
        Quantities values;
    };

    Verdict verdict = Verdict::Pass;
    std::string cause;  ///< a word for a failure, or why it was not tested
    std::string detail;
    std::vector<Row> rows;
    std::vector<Point> curve;
};

using ChannelResults = std::map<std::uint32_t, ChannelResult>;

struct ProcedureRecord {
    std::uint32_t run = 0;
    std::string name;
    std::string definition;  ///< all that must be the same for it to be resumed
    std::set<std::uint32_t> channels;
    std::map<std::string, ChannelResults> results;            ///< by step
    std::map<std::string, std::vector<std::int64_t>> stored;  ///< the finished steps, and their calibration sets
};

class ProcedureLog {
public:
    explicit ProcedureLog(Database& database) : connection_(database.connection()) {}

    void begin(const ProcedureRecord& record);
    /// The latest of that name, if it did not reach its end.
    [[nodiscard]] std::optional<ProcedureRecord> unfinished(const std::string& name);

    void addResults(std::uint32_t run, const std::string& step, const ChannelResults& results);
    void finishStep(std::uint32_t run, const std::string& step, const std::vector<std::int64_t>& sets);
    void end(std::uint32_t run, std::string_view verdict, bool reachedEnd, const std::string& signedOffBy);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
