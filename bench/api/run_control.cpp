#include "bench/api/run_control.hpp"

#include <array>

namespace beambench::bench {
namespace {

struct Rule {
    State from;
    Transition transition;
    State to;
};

constexpr std::array<Rule, 10> kRules{{
    {State::Idle, Transition::Start, State::Configuring},
    {State::Failed, Transition::Start, State::Configuring},
    {State::Configuring, Transition::Configured, State::Running},
    {State::Configuring, Transition::Stop, State::Stopping},
    {State::Configuring, Transition::Fail, State::Failed},
    {State::Running, Transition::Stop, State::Stopping},
    {State::Running, Transition::InputEnded, State::Stopping},
    {State::Running, Transition::Fail, State::Failed},
    {State::Stopping, Transition::Finished, State::Idle},
    {State::Stopping, Transition::Fail, State::Failed},
}};

}  // namespace

std::string_view stateName(State state) {
    return std::array{"idle", "configuring", "running", "stopping", "failed"}.at(static_cast<std::size_t>(state));
}

std::optional<State> nextState(State state, Transition transition) {
    for (const Rule& rule : kRules) {
        if (rule.from == state && rule.transition == transition) {
            return rule.to;
        }
    }
    return std::nullopt;
}

}  // namespace beambench::bench
