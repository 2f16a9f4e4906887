#pragma once

// What a procedure has found, and the verdicts that follow from it. A place is a channel's number in one series
// over all crates, as in db::Places.

#include "bench/procedures/procedure.hpp"
#include "bench/procedures/scan_outcome.hpp"

namespace beambench::bench {

struct ChannelVerdict {
    db::Verdict verdict = db::Verdict::Pass;
    std::vector<std::string> causes;
    std::vector<std::string> details;
    std::string sensor;
    std::string input;
};

struct ProcedureOutcome {
    db::ProcedureRecord record;
    std::string crate;  ///< the addresses of all its crates
    bool emulated = false;
    bool resumed = false;
    std::map<std::uint32_t, ChannelVerdict> channels;  ///< by place
    std::map<std::string, ScanOutcome> scans;          ///< by their steps' names
    std::string verdict;                               ///< pass, fail or incomplete
    std::string error;                                 ///< why it did not reach its end, or what failed after that
    std::vector<std::string> warnings;
    std::string signedOffBy;
    std::filesystem::path report;
    std::filesystem::path junit;

    /// Logs a warning and keeps it for the report, unless it is empty.
    void warn(const std::string& warning);
    /// Works each scan's outcome out from its points in the record.
    void concludeScans(const Procedure& procedure);
    /// Sets each channel's verdict from its results in all steps.
    void judgeChannels(const Procedure& procedure);
    /// Sets `verdict` from the verdicts of the channels and the scans, and from `error`.
    void settleVerdict();
};

/// Null if the channel has not taken that step.
[[nodiscard]] const db::ChannelResult* findResult(const db::ProcedureRecord& record, const Step& step,
                                                  std::uint32_t place);
/// As findResult(), but a step that the channel has not taken gives "not tested".
[[nodiscard]] db::ChannelResult resultOf(const db::ProcedureRecord& record, const Step& step, std::uint32_t place);

/// A channel's verdict over all steps: failed if it failed any, and otherwise not tested if it missed any.
[[nodiscard]] ChannelVerdict summarize(const Procedure& procedure, const db::ProcedureRecord& record,
                                       std::uint32_t place);

}  // namespace beambench::bench
