#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "bench/api/procedure_status.hpp"
#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

struct ProcedureOutcome;
struct Step;

/// The person at the bench, who answers a procedure's prompts.
class Operator {
public:
    Operator() = default;
    Operator(const Operator&) = delete;
    Operator& operator=(const Operator&) = delete;
    virtual ~Operator() = default;

    virtual Answer ask(const std::string& request) = 0;
    [[nodiscard]] virtual bool wantsToAbort() = 0;
    /// Answer::Pause or Answer::GoOn, if the operator has said so since the last call.
    virtual std::optional<Answer> takePauseWish() { return std::nullopt; }
    /// Asked once the verdict is known. Returns the name of who signs it off, or an empty text.
    virtual std::string signOff(std::string_view verdict) = 0;
    /// Called when a step begins, and after each result.
    virtual void follow(const ProcedureOutcome& /*soFar*/, const Step& /*current*/) {}
};

/// The operator has ended the procedure. That is no fault, so it raises no alarm.
class ProcedureAborted : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Asks the operator for what must be done by hand.
class Prompts {
public:
    /// Unless `areShown`, every request counts as done, and the operator is not asked.
    Prompts(Operator& person, bool areShown) : person_(person), areShown_(areShown) {}

    [[nodiscard]] Operator& person() const { return person_; }

    /// Returns false if the operator skips the request. An empty one counts as done. Throws ProcedureAborted.
    bool confirm(const std::string& request) { return request.empty() || !areShown_ || insistOn(request); }

    /// The same for a request that only a person can fulfil, even in an emulated lab.
    bool insistOn(const std::string& request) {
        const Answer answer = person_.ask(request);
        if (answer == Answer::Abort) {
            throw ProcedureAborted("the operator aborted the procedure");
        }
        return answer == Answer::Done;
    }

    /// Has `what` set to a value, unless that was the last request for it. Throws NotAvailable if the operator
    /// skips it.
    void requireByHand(const std::string& what, double value, const std::string& request) {
        if (const auto last = byHand_.find(what); last == byHand_.end() || last->second.value != value) {
            byHand_[what] = {value, confirm(request)};
        }
        if (!byHand_.at(what).isDone) {
            throw NotAvailable("the operator skipped this request: " + request);
        }
    }

private:
    struct Request {
        double value = 0;
        bool isDone = false;
    };

    Operator& person_;
    bool areShown_;
    std::map<std::string, Request> byHand_;
};

}  // namespace beambench::bench
