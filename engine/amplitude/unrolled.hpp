#pragma once

// Loops whose index is a compile-time constant.

#include <type_traits>
#include <utility>

#include "engine/shared.hpp"

namespace beambench::amplitude {

/// Hides a loop's length from the compiler, so that the loop is not unrolled. GCC ignores its pragma for that
/// here, and then compiles for minutes.
BEAMBENCH_FOLDED unsigned hidden(unsigned count) {
    asm volatile("" : "+r"(count));
    return count;
}

template <unsigned Value>
using Constant = std::integral_constant<unsigned, Value>;

template <class Work, unsigned... Values>
BEAMBENCH_FOLDED void withEach(std::integer_sequence<unsigned, Values...> /*values*/, const Work& work) {
    (work(Constant<Values>{}), ...);
}

/// Calls work(Constant<0>) to work(Constant<Count - 1>).
template <unsigned Count, class Work>
BEAMBENCH_FOLDED void unrolled(const Work& work) {
    withEach(std::make_integer_sequence<unsigned, Count>{}, work);
}

}  // namespace beambench::amplitude
