#pragma once

#include <set>

#include "bench/alarms/alarm_board.hpp"
#include "bench/api/procedure_status.hpp"
#include "bench/procedures/procedure.hpp"

namespace beambench::bench {

struct ProcedureOutcome;

/// The person at the bench, who answers a procedure's prompts.
class Operator {
public:
    Operator() = default;
    Operator(const Operator&) = delete;
    Operator& operator=(const Operator&) = delete;
    virtual ~Operator() = default;

    virtual Answer ask(const std::string& request) = 0;
    [[nodiscard]] virtual bool wantsToAbort() = 0;
    /// Asked once the verdict is known. Returns the name of who signs it off, or an empty text.
    virtual std::string signOff(std::string_view verdict) = 0;
    /// Called when a step begins, and after each result.
    virtual void follow(const ProcedureOutcome& /*soFar*/, const Step& /*current*/) {}
};

struct ProcedureRequest {
    Settings settings;  ///< with their seed
    Procedure procedure;
    std::filesystem::path database;
    std::filesystem::path out;
    std::set<std::uint32_t> channels;  ///< the channels to test, in each crate
    std::set<std::uint32_t> skipped;   ///< marked as not tested
    bool resume = false;
    bool askOnEmulator = false;  ///< otherwise an emulated crate's cables move by themselves
    Provenance provenance;
    std::optional<std::uint32_t> crate;  ///< test only this crate, and not all that the settings name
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

/// Throws only if the procedure cannot begin. However it ends, there is a teardown and a report. The bias is
/// ramped down, unless a user had set it before and the procedure reached its end.
[[nodiscard]] ProcedureOutcome runProcedure(const ProcedureRequest& request, Operator& person, AlarmBoard& board);

}  // namespace beambench::bench
