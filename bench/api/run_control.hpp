#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace beambench::bench {

enum class State : std::uint8_t { Idle, Configuring, Running, Stopping, Failed };

enum class Transition : std::uint8_t {
    Start,  ///< the operator causes Start and Stop
    Stop,
    Configured,  ///< the run itself causes this and the rest
    InputEnded,
    Finished,
    Fail,
};

[[nodiscard]] std::string_view stateName(State state);

/// The state after the transition, or nothing if the transition is refused in that state.
[[nodiscard]] std::optional<State> nextState(State state, Transition transition);

}  // namespace beambench::bench
