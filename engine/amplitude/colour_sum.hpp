#pragma once

// The sum over colours of squared amplitudes, by the blocks that colour.hpp describes.

#include "engine/amplitude/algebra.hpp"
#include "engine/amplitude/walk.hpp"

namespace beambench::amplitude {

/// The amplitude of each colour flow, for all spins of the tops.
template <class T, unsigned Gluons>
using Flows = std::array<Complex<Quaternion<T>>, countWords(Gluons, Gluons)>;

/// Replaces the real or the imaginary parts of a family's amplitudes by their even and odd combinations.
template <unsigned Gluons, class T>
BEAMBENCH_FOLDED void combine(const Plan::Family& family, Flows<T, Gluons>& flows,
                              Quaternion<T> Complex<Quaternion<T>>::* part) {
    constexpr unsigned kSize = 1U << symmetriesOf(Gluons);
    std::array<Quaternion<T>, kSize> q;
    unrolled<kSize>([&](unsigned i) { q[i] = flows[family.members[i]].*part; });
    unrolled<symmetriesOf(Gluons) * kSize>([&](auto step) {
        constexpr unsigned kEven = decltype(step)::value % kSize;
        constexpr unsigned kOdd = kEven | 1U << (decltype(step)::value / kSize);
        if constexpr (kEven != kOdd) {
            const Quaternion<T> sum = q[kEven] + q[kOdd];
            q[kOdd] = q[kEven] + -q[kOdd];
            q[kEven] = sum;
        }
    });
    unrolled<kSize>([&](unsigned i) {
        if (family.places[i] != Plan::kVanishes) {
            flows[family.places[i]].*part = q[i];
        }
    });
}

/// Returns this worker's share of 6^Gluons times the sum over the colours, for each component. The components
/// add up to the sum over the spins of the tops. It overwrites the flows.
template <unsigned Gluons, class T, class Walk>
BEAMBENCH_FOLDED Quaternion<T> sumColours(const Walk& walk, Flows<T, Gluons>& flows) {
    using Amplitude = Complex<Quaternion<T>>;
    walk.template each<&Plan::families, 0, familiesOf(Gluons)>([&](auto, const Plan::Family& family) {
        combine<Gluons>(family, flows, &Amplitude::re);
        combine<Gluons>(family, flows, &Amplitude::im);
    });
    walk.meet();
    Quaternion<T> sums{};
    walk.template each<&Plan::rows, 0, countWords(Gluons, Gluons)>([&](auto, const Plan::Row& row) {
        Amplitude weighted{};
        walk.template repeat<familiesOf(Gluons)>(row.count, [&](unsigned i) {
            const T weight = spread<T>(row.weights[i]);
            const Amplitude& column = flows[row.columns[i]];
            weighted = {weighted.re + (weight * column.re), weighted.im + (weight * column.im)};
        });
        const Amplitude& own = flows[row.own];
        sums = addEachProduct(addEachProduct(sums, own.re, weighted.re), own.im, weighted.im);
    });
    return sums;
}

}  // namespace beambench::amplitude
