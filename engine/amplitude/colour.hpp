#pragma once

// The matrix of products of colour flows, split into small blocks by its symmetries.
//
// The product of two flows stays the same if both are mirrored, or if the same two gluons change places in both.
// So the flows fall into families that these symmetries turn into each other. A Hadamard transform of a family's
// amplitudes gives combinations that are even or odd under each symmetry, and only combinations that are alike in
// this have a product. For five gluons, that leaves 878 of the 14,400 entries.

#include <bit>

#include "engine/amplitude/words.hpp"

namespace beambench::amplitude {

/// The closed loops of colour that are left when the gluons of `set` join the two flows, and the others are
/// absent.
constexpr unsigned colourLoops(const Spelling& a, const Spelling& b, unsigned set) {
    std::array<unsigned, std::size_t{2} * kMaxGluons> ring{};
    unsigned size = 0;
    for (unsigned i = 0; i < 2 * a.length; ++i) {
        const unsigned gluon = i < a.length ? a.gluons.at(i) : b.gluons.at((2 * a.length) - i - 1);
        if ((set >> gluon & 1U) != 0) {
            ring.at(size++) = gluon;
        }
    }
    unsigned loops = size == 0 ? 1 : 0;
    std::array<bool, ring.size()> seen{};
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
constexpr int colourProduct(const Spelling& a, const Spelling& b) {
    int sum = 0;
    for (unsigned set = 0; set < 1U << a.length; ++set) {
        int term = 1;
        for (unsigned gluon = 0; gluon < a.length; ++gluon) {
            term *= (set >> gluon & 1U) != 0 ? 3 : -1;
        }
        for (unsigned loops = colourLoops(a, b, set); loops > 0; --loops) {
            term *= 3;
        }
        sum += term;
    }
    return sum;
}

/// How many symmetries are used, of these: mirroring, exchanging the gluons 0 and 1, and exchanging 2 and 3. More
/// would cost more in the transform than they save in the blocks.
constexpr unsigned symmetriesOf(unsigned gluons) {
    return gluons < 4 ? 1 : gluons - 2;
}

/// A family has a flow for each set of symmetries, but with five gluons two families have only half as many.
constexpr unsigned familiesOf(unsigned gluons) {
    return gluons == 5 ? 16 : countWords(gluons, gluons) >> symmetriesOf(gluons);
}

/// Applies the symmetries whose bits are set in `which`.
constexpr Spelling transformed(Spelling flow, unsigned which) {
    for (unsigned i = 0; i < flow.length; ++i) {
        flow.gluons.at(i) ^= which >> (1 + (flow.gluons.at(i) / 2)) & 1U;
    }
    return (which & 1U) != 0 ? flow.mirrored(0, flow.length) : flow;
}

struct ColourPlan {
    static constexpr unsigned kMaxMembers = 8;
    static constexpr unsigned kMaxFamilies = 16;
    static constexpr std::uint8_t kVanishes = 0xFF;

    struct Family {
        /// The flow that each set of symmetries makes of the first. A flow may be in the list twice.
        std::array<std::uint8_t, kMaxMembers> members;
        /// The flow in whose place each combination is stored. A combination's bits say where it is odd.
        std::array<std::uint8_t, kMaxMembers> places;
    };

    /// A row of a block's lower triangle, without its zeros. The weights are exact, and include the factor 2 of
    /// the tops' spins.
    struct Row {
        std::uint8_t own;
        std::uint8_t count;
        std::array<std::uint8_t, kMaxFamilies> columns;
        std::array<float, kMaxFamilies> weights;
    };

    constexpr explicit ColourPlan(const Dictionary& words) {
        const unsigned gluons = words.gluons();
        std::array<bool, kMaxFlows> seen{};
        for (unsigned flow = 0; flow < countWords(gluons, gluons); ++flow) {
            if (!seen.at(flow)) {
                for (const std::uint8_t member : addFamily(words, words.spell(gluons, flow)).members) {
                    seen.at(member) = true;
                }
            }
        }
        unsigned row = 0;
        for (unsigned odd = 0; odd < 1U << symmetriesOf(gluons); ++odd) {
            for (unsigned family = 0; family < familyCount; ++family) {
                if (families.at(family).places.at(odd) != kVanishes) {
                    rows.at(row++) = rowOf(words, family, odd);
                }
            }
        }
    }

    unsigned familyCount = 0;
    std::array<Family, kMaxFamilies> families{};
    std::array<Row, kMaxFlows> rows{};

private:
    static constexpr int signOf(unsigned odd, unsigned which) {
        return 1 - (2 * (std::popcount(odd & which) % 2));
    }

    /// How often a family lists its first flow, each time with the sign that it has in a combination.
    static constexpr int repeats(const Family& family, unsigned gluons, unsigned odd) {
        int count = 0;
        for (unsigned which = 0; which < 1U << symmetriesOf(gluons); ++which) {
            count += family.members.at(which) == family.members[0] ? signOf(odd, which) : 0;
        }
        return count;
    }

    constexpr const Family& addFamily(const Dictionary& words, const Spelling& first) {
        const unsigned size = 1U << symmetriesOf(first.length);
        Family& family = families.at(familyCount++);
        std::array<std::uint8_t, kMaxMembers> different{};
        unsigned count = 0;
        for (unsigned which = 0; which < size; ++which) {
            const std::uint8_t member = family.members.at(which) = words.numberOf(transformed(first, which));
            if (std::count(different.begin(), different.begin() + count, member) == 0) {
                different.at(count++) = member;
            }
        }
        for (unsigned odd = 0; odd < size; ++odd) {
            family.places.at(odd) = repeats(family, first.length, odd) == 0 ? kVanishes : different.at(--count);
        }
        return family;
    }

    [[nodiscard]] constexpr Row rowOf(const Dictionary& words, unsigned family, unsigned odd) const {
        const unsigned gluons = words.gluons();
        const unsigned size = 1U << symmetriesOf(gluons);
        const Family& own = families.at(family);
        Row row{own.places.at(odd), 0, {}, {}};
        for (unsigned column = 0; column <= family; ++column) {
            const Family& other = families.at(column);
            int sum = 0;
            for (unsigned which = 0; which < size; ++which) {
                sum += signOf(odd, which) * colourProduct(words.spell(gluons, own.members[0]),
                                                          words.spell(gluons, other.members.at(which)));
            }
            if (sum != 0) {
                const int divisor = static_cast<int>(size) * repeats(own, gluons, 0) * repeats(other, gluons, 0);
                row.columns.at(row.count) = other.places.at(odd);
                row.weights.at(row.count++) =
                    static_cast<float>((column == family ? 2 : 4) * sum) / static_cast<float>(divisor);
            }
        }
        return row;
    }
};

}  // namespace beambench::amplitude
