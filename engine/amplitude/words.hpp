#pragma once

// A word is an ordered selection of different gluons. A word with all the gluons is a colour flow: its amplitude
// multiplies (T^a T^b ...)_ij.
//
// The words of each length are numbered. Basic words, which start with their highest gluon, come first, and then
// the others. Both kinds are sorted by their highest gluon, so the words that change with a gluon are in one
// range.

#include <algorithm>
#include <array>
#include <cstdint>

#include "engine/shared.hpp"

namespace beambench::amplitude {

inline constexpr unsigned kMaxGluons = 5;
inline constexpr unsigned kMaxFlows = 120;

/// The number of words of a length that can be made of this many gluons.
BEAMBENCH_FOLDED constexpr unsigned countWords(unsigned gluons, unsigned length) {
    unsigned count = 1;
    for (unsigned i = 0; i < length; ++i) {
        count *= gluons - i;
    }
    return count;
}

/// The number of words that are shorter than `length`, without the empty one.
BEAMBENCH_FOLDED constexpr unsigned countShorterWords(unsigned gluons, unsigned length) {
    unsigned count = 0;
    for (unsigned shorter = 1; shorter < length; ++shorter) {
        count += countWords(gluons, shorter);
    }
    return count;
}

enum class Kind : std::uint8_t { Basic, Other };

/// The number of the first word of a kind that contains the gluon `highest` or a higher one.
BEAMBENCH_FOLDED constexpr unsigned firstWord(unsigned gluons, unsigned length, Kind kind, unsigned highest) {
    const unsigned basic = countWords(highest, length) / length;
    return kind == Kind::Basic ? basic : (countWords(gluons, length) / length) + (basic * (length - 1));
}

/// A word's gluons, numbered from 0.
struct Spelling {
    std::array<unsigned, kMaxGluons> gluons{};
    unsigned length = 0;

    constexpr bool operator==(const Spelling&) const = default;
    constexpr void add(unsigned gluon) { gluons.at(length++) = gluon; }

    /// The gluons at the positions [from, to).
    [[nodiscard]] constexpr Spelling part(unsigned from, unsigned to) const {
        Spelling piece;
        for (unsigned i = from; i < to; ++i) {
            piece.add(gluons.at(i));
        }
        return piece;
    }

    /// The word with the gluons at the positions [from, to) reversed.
    [[nodiscard]] constexpr Spelling mirrored(unsigned from, unsigned to) const {
        Spelling mirror = *this;
        std::reverse(mirror.gluons.begin() + from, mirror.gluons.begin() + to);
        return mirror;
    }

    /// The set of the gluons, with a bit for each.
    [[nodiscard]] constexpr unsigned set() const {
        unsigned bits = 0;
        for (unsigned i = 0; i < length; ++i) {
            bits |= 1U << gluons.at(i);
        }
        return bits;
    }

    [[nodiscard]] constexpr unsigned placeOfHighest() const {
        return static_cast<unsigned>(std::max_element(gluons.begin(), gluons.begin() + length) - gluons.begin());
    }
};

/// All words of a number of gluons.
class Dictionary {
public:
    constexpr explicit Dictionary(unsigned gluons) : gluons_(gluons) {
        addWordsAfter({});
        for (unsigned length = 1; length < gluons; ++length) {
            for (unsigned number = 0; number < countWords(gluons, length); ++number) {
                addWordsAfter(spell(length, number));
            }
        }
    }

    [[nodiscard]] constexpr unsigned gluons() const { return gluons_; }
    [[nodiscard]] constexpr const Spelling& spell(unsigned length, unsigned number) const {
        return words_.at(length - 1).at(number);
    }
    [[nodiscard]] constexpr std::uint8_t numberOf(const Spelling& word) const {
        const auto& all = words_.at(word.length - 1);
        return static_cast<std::uint8_t>(std::ranges::find(all, word) - all.begin());
    }

private:
    /// Adds the words that are one gluon longer than `start`, and begin with it.
    constexpr void addWordsAfter(const Spelling& start) {
        for (unsigned gluon = 0; gluon < gluons_; ++gluon) {
            if ((start.set() >> gluon & 1U) != 0) {
                continue;
            }
            Spelling word = start;
            word.add(gluon);
            const unsigned place = word.placeOfHighest();
            auto& all = words_.at(word.length - 1);
            unsigned number =
                firstWord(gluons_, word.length, place == 0 ? Kind::Basic : Kind::Other, word.gluons.at(place));
            while (all.at(number).length != 0) {
                ++number;
            }
            all.at(number) = word;
        }
    }

    unsigned gluons_;
    std::array<std::array<Spelling, kMaxFlows>, kMaxGluons> words_{};
};

}  // namespace beambench::amplitude
