#pragma once

// The indices that the recursion follows, worked out once for each number of gluons.

#include "engine/amplitude/colour.hpp"
#include "engine/amplitude/words.hpp"

namespace beambench::amplitude {

/// The most basic words that one current of this length is a sum of.
constexpr unsigned mostSources(unsigned length) {
    return countWords(length - 1, (length - 1) / 2) / countWords((length - 1) / 2, (length - 1) / 2);
}

struct Word {
    /// [from][length - 1] is the number of the part of that length which starts at the position `from`.
    std::array<std::array<std::uint8_t, kMaxGluons>, kMaxGluons> parts;
    /// [length] is the set of the first gluons, with a bit for each.
    std::array<std::uint8_t, kMaxGluons + 1> sets;

    /// By the Kleiss-Kuijf relations, a word's current is the sum of these basic words' currents, or minus that.
    std::array<std::uint8_t, mostSources(kMaxGluons)> sources;
    std::uint8_t sourceCount;
    bool negated;

    /// The number of the part at the positions [from, to).
    [[nodiscard]] BEAMBENCH_FOLDED constexpr unsigned part(unsigned from, unsigned to) const {
        return parts[from][to - from - 1];
    }
    [[nodiscard]] BEAMBENCH_FOLDED constexpr unsigned set(unsigned from, unsigned to) const {
        return from == 0 ? sets[to] : sets[to] ^ sets[from];
    }
};

/// Two flows that differ only by reversing some neighbouring gluons.
struct Twins {
    std::uint8_t flow;
    std::uint8_t mirror;
    Word word;  ///< that of `flow`
};

/// The most gluons that the top or the antitop emits before the central current.
inline constexpr unsigned kMaxEmitted = 2;

/// Where Plan::twins lists the flows that are reversed but for `left` gluons at the start and `right` at the end.
constexpr unsigned firstTwins(unsigned left, unsigned right) {
    return ((left * (kMaxEmitted + 1)) + right) * (kMaxFlows / 2);
}

struct Plan : ColourPlan {
    constexpr explicit Plan(const Dictionary& all) : ColourPlan(all) {
        const unsigned gluons = all.gluons();
        for (unsigned length = 1; length <= gluons; ++length) {
            for (unsigned number = 0; number < countWords(gluons, length); ++number) {
                words.at(countShorterWords(gluons, length) + number) = describe(all, all.spell(length, number));
            }
        }
        for (unsigned left = 0; left <= kMaxEmitted; ++left) {
            for (unsigned right = 0; right <= kMaxEmitted && left + right < gluons; ++right) {
                listTwins(all, left, right);
            }
        }
    }

    std::array<Word, countShorterWords(kMaxGluons, kMaxGluons + 1)> words{};  ///< shorter ones first
    std::array<Twins, firstTwins(kMaxEmitted + 1, 0)> twins{};

private:
    static constexpr Word describe(const Dictionary& all, const Spelling& spelling) {
        Word word{};
        for (unsigned to = 1; to <= spelling.length; ++to) {
            word.sets.at(to) = static_cast<std::uint8_t>(spelling.part(0, to).set());
            for (unsigned from = 0; from < to; ++from) {
                word.parts.at(from).at(to - from - 1) = all.numberOf(spelling.part(from, to));
            }
        }
        // A source starts at the highest gluon, and takes its others by stepping outwards to the left or right.
        const unsigned highest = spelling.placeOfHighest();
        word.negated = highest % 2 == 1;
        for (unsigned leftwards = 0; leftwards < 1U << (spelling.length - 1); ++leftwards) {
            if (std::popcount(leftwards) == static_cast<int>(highest)) {
                Spelling source = spelling.part(highest, highest + 1);
                for (unsigned step = 0, left = highest, right = highest; step + 1 < spelling.length; ++step) {
                    source.add(spelling.gluons.at((leftwards >> step & 1U) != 0 ? --left : ++right));
                }
                word.sources.at(word.sourceCount++) = all.numberOf(source);
            }
        }
        return word;
    }

    constexpr void listTwins(const Dictionary& all, unsigned left, unsigned right) {
        const unsigned gluons = all.gluons();
        unsigned next = firstTwins(left, right);
        for (unsigned flow = 0; flow < countWords(gluons, gluons); ++flow) {
            const std::uint8_t mirror = all.numberOf(all.spell(gluons, flow).mirrored(left, gluons - right));
            if (flow < mirror) {
                twins.at(next++) = {static_cast<std::uint8_t>(flow), mirror,
                                    words.at(countShorterWords(gluons, gluons) + flow)};
            }
        }
    }
};

/// The plan for 2 to kMaxGluons gluons. It is made when it is first asked for.
[[nodiscard]] const Plan& planOf(unsigned gluons);

}  // namespace beambench::amplitude
