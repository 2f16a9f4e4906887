#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "bench/api/bench.hpp"
#include "bench/procedures/runner.hpp"

namespace beambench::bench {

/// A procedure on a thread of its own, whose operator is the bench's client.
class LiveProcedure final : private Operator {
public:
    LiveProcedure(const StartProcedure& request, AlarmBoard& board, ShowRun showRun);
    LiveProcedure(const LiveProcedure&) = delete;
    LiveProcedure& operator=(const LiveProcedure&) = delete;
    /// Aborts the procedure, and waits for its teardown.
    ~LiveProcedure() override { answer(Answer::Abort); }

    /// Returns false if no prompt is waiting for that answer, or if there is no scan to pause.
    bool answer(Answer given);
    [[nodiscard]] std::shared_ptr<const ProcedureStatus> status() const;

private:
    Answer ask(const std::string& request) override;
    bool wantsToAbort() override;
    std::optional<Answer> takePauseWish() override;
    /// A client signs with SignProcedure, once it has shown the result.
    std::string signOff(std::string_view /*verdict*/) override { return ""; }
    void follow(const ProcedureOutcome& soFar, const Step& current) override;

    void take();
    void tabulate(const ProcedureOutcome& outcome);
    void publish();

    // Only the procedure's thread uses these.
    StartProcedure request_;
    AlarmBoard& board_;
    ShowRun showRun_;
    Procedure procedure_;
    ProcedureStatus own_;

    mutable std::mutex mutex_;
    std::condition_variable answered_;
    std::shared_ptr<const ProcedureStatus> shown_;
    std::optional<Answer> answer_;
    std::optional<Answer> pauseWish_;
    std::jthread thread_;
};

}  // namespace beambench::bench
