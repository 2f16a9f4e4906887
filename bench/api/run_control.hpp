#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace beambench::bench {

enum class State : std::uint8_t { Idle, Configuring, Running, Stopping, Failed };

enum class Transition : std::uint8_t {
    Start,  ///< the operator's, as is Stop
    Stop,
    Configured,  ///< the rest are the run's own
    InputEnded,
    Finished,
    Fail,
};

[[nodiscard]] std::string_view stateName(State state);

/// Nothing if the transition is refused in that state.
[[nodiscard]] std::optional<State> nextState(State state, Transition transition);

}  // namespace beambench::bench
