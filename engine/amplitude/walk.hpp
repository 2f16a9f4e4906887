#pragma once

// The ways of going through the tables of a Plan. Each has:
//
//     each<Table, From, To>(work)   calls work(index, entry) for a range of a table
//     repeat<Most>(count, work)     calls work(0) to work(count - 1), for a count that an entry gave
//     meet()                        waits until all that share the event have finished the ranges so far

#include "engine/amplitude/plan.hpp"
#include "engine/amplitude/unrolled.hpp"

namespace beambench::amplitude {

/// With more gluons than this, unrolled code would overflow a CPU's instruction cache and a GPU's registers.
inline constexpr unsigned kMaxUnrolledGluons = 3;

template <unsigned Gluons>
inline constexpr Plan kPlan{Dictionary(Gluons)};

/// Every index is a compile-time constant, so that the recursion's tables can stay in registers.
template <unsigned Gluons>
struct UnrolledWalk {
    static constexpr bool kUnrolled = true;
    static constexpr bool kShared = false;

    template <auto Table, unsigned From, unsigned To, class Work>
    BEAMBENCH_FOLDED static void each(const Work& work) {
        unrolled<To - From>([&](auto i) {
            constexpr unsigned kIndex = From + decltype(i)::value;
            constexpr auto kEntry = (kPlan<Gluons>.*Table)[kIndex];
            work(kIndex, kEntry);
        });
    }

    template <unsigned Most, class Work>
    BEAMBENCH_FOLDED static void repeat(unsigned count, const Work& work) {
        unrolled<Most>([&](unsigned i) {
            if (i < count) {
                work(i);
            }
        });
    }

    BEAMBENCH_FOLDED static void meet() {}
};

/// One thread does all the work of its events.
struct Alone {
    static constexpr bool kShared = false;

    BEAMBENCH_FOLDED static unsigned worker() { return 0; }
    BEAMBENCH_FOLDED static unsigned workers() { return 1; }
    BEAMBENCH_FOLDED static void meet() {}
};

/// Loops over the tables. The workers of a Team take a range's entries in turns.
template <class Team>
struct LoopedWalk : Team {
    static constexpr bool kUnrolled = false;

    BEAMBENCH_FOLDED explicit LoopedWalk(const Plan& followed) : plan(&followed) {}

    template <auto Table, class Work>
    BEAMBENCH_FOLDED void each(unsigned from, unsigned to, const Work& work) const {
        for (unsigned i = from + Team::worker(), end = hidden(to); i < end; i += Team::workers()) {
            work(i, (plan->*Table)[i]);
        }
    }

    template <auto Table, unsigned From, unsigned To, class Work>
    BEAMBENCH_FOLDED void each(const Work& work) const {
        each<Table>(From, To, work);
    }

    template <unsigned Most, class Work>
    BEAMBENCH_FOLDED static void repeat(unsigned count, const Work& work) {
        for (unsigned i = 0; i < count; ++i) {
            work(i);
        }
    }

    const Plan* plan;
};

}  // namespace beambench::amplitude
