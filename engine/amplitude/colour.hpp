#pragma once

// The sum over colours of amplitudes that multiply (T^a T^b ...)_ij, one for each order of the gluons.

#include <array>

#include "engine/amplitude/algebra.hpp"
#include "engine/amplitude/words.hpp"

namespace beambench::amplitude {

/// The closed loops of colour that are left when the gluons of `set` join the two orders, and the others are
/// absent.
constexpr unsigned colourLoops(Word a, Word b, unsigned gluons, unsigned set) {
    std::array<unsigned, 8> ring{};
    unsigned size = 0;
    for (unsigned i = 0; i < 2 * gluons; ++i) {
        const unsigned gluon = i < gluons ? part(a, i, i + 1) : part(b, (2 * gluons) - i - 1, (2 * gluons) - i);
        if ((set >> gluon & 1U) != 0) {
            ring[size++] = gluon;
        }
    }
    unsigned loops = size == 0 ? 1 : 0;
    std::array<bool, 8> seen{};
    for (unsigned start = 0; start < size; ++start) {
        loops += seen[start] ? 0 : 1;
        for (unsigned at = start; !seen[at];) {
            seen[at] = true;
            unsigned partner = 0;
            while (partner == at || ring[partner] != ring[at]) {
                ++partner;
            }
            at = (partner + 1) % size;
        }
    }
    return loops;
}

/// 6^gluons Tr(a b^dagger), which is a whole number. By the Fierz identity, 6 T_ij T_kl is 3 times an exchange of
/// colour, minus no exchange.
constexpr int colourProduct(Word a, Word b, unsigned gluons) {
    int sum = 0;
    for (unsigned set = 0; set < 1U << gluons; ++set) {
        int term = 1;
        for (unsigned gluon = 0; gluon < gluons; ++gluon) {
            term *= (set >> gluon & 1U) != 0 ? 3 : -1;
        }
        for (unsigned loops = colourLoops(a, b, gluons, set); loops > 0; --loops) {
            term *= 3;
        }
        sum += term;
    }
    return sum;
}

/// Lists the orders of the gluons, keeping only one of each pair that are mirror images.
constexpr WordList halfOrders(unsigned gluons) {
    return listWords(gluons, gluons - 1, 0, gluons);
}

/// Mirroring both orders leaves their product as it is, so the matrix splits into two blocks of half the size: for
/// the sums (Sign = 1) and the differences of mirrored amplitudes. This is a block's triangle.
template <unsigned Gluons, int Sign, unsigned Row, unsigned Column>
inline constexpr int kColourBlock =
    (Row == Column ? 1 : 2) *
    (colourProduct(halfOrders(Gluons).words[Row], halfOrders(Gluons).words[Column], Gluons) +
     (Sign * colourProduct(halfOrders(Gluons).words[Row], mirrored(halfOrders(Gluons).words[Column], 0, Gluons),
                           Gluons)));

/// The index of an order of gluons in a table of amplitudes. Its last gluon is left out, since the others
/// determine it.
template <unsigned Gluons>
BEAMBENCH_FOLDED constexpr unsigned flowOf(Word order) {
    return part(order, 0, Gluons - 1);
}

template <class T, unsigned Gluons>
using Flows = std::array<Quaternion<T>, wordsOf(Gluons - 1)>;

template <unsigned Gluons, int Sign, class T>
BEAMBENCH_FOLDED T sumColourBlock(const Flows<T, Gluons>& flows) {
    constexpr unsigned kSize = halfOrders(Gluons).count;
    std::array<Quaternion<T>, kSize> folded;
    unrolled<kSize>([&](auto row) {
        constexpr Word kOrder = halfOrders(Gluons).words[decltype(row)::value];
        const Quaternion<T>& mirror = flows[flowOf<Gluons>(mirrored(kOrder, 0, Gluons))];
        folded[row] = flows[flowOf<Gluons>(kOrder)] + (Sign > 0 ? mirror : -mirror);
    });
    Quaternion<T> sums{};
    unrolled<kSize>([&](auto row) {
        constexpr unsigned kRow = decltype(row)::value;
        Quaternion<T> weighted{};
        unrolled<kRow + 1>([&](auto column) {
            constexpr int kWeight = kColourBlock<Gluons, Sign, kRow, decltype(column)::value>;
            if constexpr (kWeight != 0) {
                weighted = weighted + ((T{} + float{kWeight}) * folded[column]);
            }
        });
        const Quaternion<T>& own = folded[kRow];
        sums =
            sums + Quaternion<T>{own.w * weighted.w, own.i * weighted.i, own.j * weighted.j, own.k * weighted.k};
    });
    return (sums.w + sums.i) + (sums.j + sums.k);
}

/// 6^Gluons times the sum over the colours and over the spins of the tops.
template <unsigned Gluons, class T>
BEAMBENCH_FOLDED T sumColours(const Flows<T, Gluons>& flows) {
    return sumColourBlock<Gluons, 1>(flows) + sumColourBlock<Gluons, -1>(flows);
}

}  // namespace beambench::amplitude
