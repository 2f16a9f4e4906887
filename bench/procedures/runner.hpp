#pragma once

#include <set>

#include "bench/alarms/alarm_board.hpp"
#include "bench/api/procedure_status.hpp"
#include "bench/procedures/procedure.hpp"

namespace beambench::bench {

struct ProcedureOutcome;

/// Whoever stands at the bench.
class Operator {
public:
    Operator() = default;
    Operator(const Operator&) = delete;
    Operator& operator=(const Operator&) = delete;
    virtual ~Operator() = default;

    virtual Answer ask(const std::string& request) = 0;
    [[nodiscard]] virtual bool wantsToAbort() = 0;
    /// Asked once the verdict is known. A name, or nothing.
    virtual std::string signOff(std::string_view verdict) = 0;
    /// Told of each step that begins, and of each result.
    virtual void follow(const ProcedureOutcome& /*soFar*/, const Step& /*current*/) {}
};

struct ProcedureRequest {
    Settings settings;  ///< with their seed
    Procedure procedure;
    std::filesystem::path database;
    std::filesystem::path out;
    std::set<std::uint32_t> channels;  ///< of each crate
    std::set<std::uint32_t> skipped;   ///< marked as not tested
    bool resume = false;
    bool askOnEmulator = false;  ///< otherwise an emulated crate's cables move by themselves
    Provenance provenance;
    std::optional<std::uint32_t> crate;  ///< only this one, and not all of the settings
};

struct ChannelVerdict {
    db::Verdict verdict = db::Verdict::Pass;
    std::vector<std::string> causes;
    std::vector<std::string> details;
    std::string sensor;
    std::string input;
};

struct ProcedureOutcome {
    db::ProcedureRecord record;
    std::string crate;
    bool emulated = false;
    bool resumed = false;
    std::map<std::uint32_t, ChannelVerdict> channels;  ///< by place
    std::string verdict;                               ///< pass, fail or incomplete
    std::string error;                                 ///< why it did not reach its end, or what failed after that
    std::vector<std::string> warnings;
    std::string signedOffBy;
    std::filesystem::path report;
    std::filesystem::path junit;
};

/// Throws only if it cannot begin. However it ends, there is a teardown and a report, and unless it reaches its
/// end with a bias that a user had set before, the bias is ramped down.
[[nodiscard]] ProcedureOutcome runProcedure(const ProcedureRequest& request, Operator& person, AlarmBoard& board);

}  // namespace beambench::bench
