#pragma once

// What the kernel of a group of operations is made of.

#include "engine/inference/cuda/device/numbers.hpp"

namespace beambench::inference::device {

/// A place in shared memory. One word in 33 is left out, so that numbers a power of two apart lie in different
/// banks.
__device__ inline unsigned skewed(unsigned place) {
    return place + (place / kLanes);
}

/// Calls compute(turn) and then store(turn, results) for every turn. `Team` neighbouring lanes share a turn. A
/// thread computes `AtOnce` turns before it stores any, so that their loads overlap.
template <int Team, int AtOnce, class Compute, class Store>
__device__ __forceinline__ void sweep(unsigned turns, unsigned thread, unsigned threads, const Compute& compute,
                                      const Store& store) {
    const unsigned teams = threads / Team;
    const unsigned own = static_cast<unsigned>(lane()) / Team;
#pragma unroll 1
    for (unsigned first = thread / kLanes * (kLanes / Team); first < turns; first += teams * AtOnce) {
        Array<decltype(compute(0)), AtOnce> results;
#pragma unroll
        for (int i = 0; i < AtOnce; ++i) {
            results[i] = compute(min(first + own + (i * teams), turns - 1));
        }
#pragma unroll
        for (int i = 0; i < AtOnce; ++i) {
            if (const unsigned turn = first + own + (i * teams); turn < turns && lane() % Team == 0) {
                store(turn, results[i]);
            }
        }
    }
}

/// Combines term(0) up to term(Count - 1) by Add, Mul, Min or Max. Every lane of the team gets the result.
template <Function Own, unsigned Start, int Team, unsigned Count, class Number, class Term>
__device__ __forceinline__ Number combine(const Term& term) {
    Number all = __uint_as_float(Start);
#pragma unroll 8
    for (unsigned first = 0; first != (Count + Team - 1) / Team * Team; first += Team) {
        if (const unsigned k = first + (lane() % Team); Count % Team == 0 || k < Count) {
            all = formulas::binary<Number>(Own, all, term(k));
        }
    }
#pragma unroll
    for (int distance = Team / 2; distance > 0; distance /= 2) {
        all = formulas::binary(Own, all, __shfl_xor_sync(kAllLanes, all, distance));
    }
    return all;
}

/// Gives term(index). A negative index counts back from the end, and one out of range gives NaN.
template <unsigned Count, class Number, class Term>
__device__ __forceinline__ Number pick(Number index, const Term& term) {
    constexpr auto kCount = static_cast<Number>(Count);
    const Number turn = index < 0 ? index + kCount : index;
    return turn >= 0 && turn < kCount ? term(static_cast<unsigned>(turn)) : __uint_as_float(kNanBits);
}

/// A small tile of a matrix product, row by row, from the factors a(row, k) and b(column, k).
template <int Rows, int Columns, unsigned Count, class A, class B>
__device__ __forceinline__ Array<float, Rows * Columns> multiplyTile(const A& a, const B& b) {
    Array<float, Rows * Columns> sums{};
#pragma unroll 4
    for (unsigned k = 0; k != Count; ++k) {
#pragma unroll
        for (int i = 0; i < Rows * Columns; ++i) {
            sums[i] = fmaf(a(i / Columns, k), b(i % Columns, k), sums[i]);
        }
    }
    return sums;
}

}  // namespace beambench::inference::device
