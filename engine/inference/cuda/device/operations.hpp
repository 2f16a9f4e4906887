#pragma once

// Any operation of a program, with a thread for each result.

#include "engine/inference/cuda/device/numbers.hpp"

namespace beambench::inference::device {

/// The offsets into the result and the two sources.
struct Offsets {
    Size result;
    Size a;
    Size b;
};

template <Size Count, Size Result, Size A, Size B>
struct Loop {
    static constexpr Size kCount = Count;

    /// Takes this loop's index out of the combined index `turn`, and moves the offsets by it.
    __device__ static void step(Size& turn, Offsets& at) {
        const Size own = turn % Count;
        turn /= Count;
        at = {at.result + (own * Result), at.a + (own * A), at.b + (own * B)};
    }
};

/// Nested loops, the innermost first.
template <class... Nested>
struct Loops {
    static constexpr Size kCount = (Nested::kCount * ... * 1);

    __device__ static Offsets at(Size turn, Offsets start) {
        (Nested::step(turn, start), ...);
        return start;
    }
};

/// `steps` are the distances from one item to the next.
template <class Outer, class Visit>
__device__ void forEachResult(Size items, Offsets first, Offsets steps, const Visit& visit) {
    const Size threads = Size{gridDim.x} * blockDim.x;
    for (Size i = (Size{blockIdx.x} * blockDim.x) + threadIdx.x; i < items * Outer::kCount; i += threads) {
        const Size item = i / Outer::kCount;
        visit(Outer::at(i % Outer::kCount, {first.result + (item * steps.result), first.a + (item * steps.a),
                                            first.b + (item * steps.b)}));
    }
}

template <Function Own, unsigned Alpha>
struct Map {
    template <class Result, class A, class B>
    __device__ static void at(Offsets at, Result* result, const A* a, const B* b) {
        put(result[at.result], apply<Own, Alpha>(widen(a[at.a]), Own >= Function::Add ? widen(b[at.b]) : 0));
    }
};

template <class Inner>
struct Product {
    /// Adds in pieces, so that a long sum loses few digits.
    template <class Result, class A, class B>
    __device__ static void at(Offsets at, Result* result, const A* a, const B* b) {
        constexpr Size kPiece = 64;
        float sum = 0;
        for (Size first = 0; first < Inner::kCount; first += kPiece) {
            float piece = 0;
            for (Size turn = first; turn < min(first + kPiece, Inner::kCount); ++turn) {
                const Offsets k = Inner::at(turn, at);
                piece = fmaf(widen(a[k.a]), widen(b[k.b]), piece);
            }
            sum += piece;
        }
        put(result[at.result], sum);
    }
};

template <class Inner>
struct Softmax {
    template <class Result, class A, class B>
    __device__ static void at(Offsets at, Result* result, const A* a, const B* /*unused*/) {
        const auto source = [&](Size turn) { return widen(a[Inner::at(turn, at).a]); };
        float most = source(0);
        for (Size turn = 1; turn < Inner::kCount; ++turn) {
            most = fmaxf(most, source(turn));
        }
        double sum = 0;
        for (Size turn = 0; turn < Inner::kCount; ++turn) {
            sum += expf(source(turn) - most);
        }
        for (Size turn = 0; turn < Inner::kCount; ++turn) {
            put(result[Inner::at(turn, at).result], expf(source(turn) - most) / static_cast<float>(sum));
        }
    }
};

/// `Start` has the bits of a float.
template <Function Own, unsigned Start, class Inner>
struct Reduce {
    template <class Result, class A, class B>
    __device__ static void at(Offsets at, Result* result, const A* a, const B* /*unused*/) {
        double all = __uint_as_float(Start);
        for (Size turn = 0; turn != Inner::kCount; ++turn) {
            all = formulas::binary<double>(Own, all, widen(a[Inner::at(turn, at).a]));
        }
        put(result[at.result], static_cast<float>(all));
    }
};

template <class Inner>
struct Gather {
    template <class Result, class A, class B>
    __device__ static void at(Offsets at, Result* result, const A* a, const B* b) {
        constexpr auto kCount = static_cast<float>(Inner::kCount);
        const float index = widen(b[at.b]);
        const float turn = index < 0 ? index + kCount : index;
        put(result[at.result],
            turn >= 0 && turn < kCount ? widen(a[Inner::at(static_cast<Size>(turn), at).a]) : nanf(""));
    }
};

template <class Kind, class Outer, class Result, class A, class B>
__device__ void runOperation(Result* result, const A* a, const B* b, Size items, Offsets first, Offsets steps) {
    forEachResult<Outer>(items, first, steps, [&](Offsets at) { Kind::at(at, result, a, b); });
}

}  // namespace beambench::inference::device
