#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "bench/api/procedure_status.hpp"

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
    bool confirm(const std::string& request) {
        if (request.empty() || !areShown_) {
            return true;
        }
        const Answer answer = person_.ask(request);
        if (answer == Answer::Abort) {
            throw ProcedureAborted("the operator aborted the procedure");
        }
        return answer == Answer::Done;
    }

private:
    Operator& person_;
    bool areShown_;
};

}  // namespace beambench::bench
