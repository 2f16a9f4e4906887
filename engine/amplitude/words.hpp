#pragma once

// Orders of gluons, and loops over them that the compiler unrolls.

#include <array>
#include <type_traits>
#include <utility>

#include "engine/shared.hpp"

namespace beambench::amplitude {

/// A word is an order of up to four different gluons. Each takes two bits, and the first is in the lowest.
using Word = unsigned;

/// The size of a table with a place for each word of a length.
constexpr unsigned wordsOf(unsigned length) {
    return 1U << (2 * length);
}

/// The gluons at the positions [from, to) of a word.
BEAMBENCH_FOLDED constexpr Word part(Word word, unsigned from, unsigned to) {
    return (word >> (2 * from)) % (1U << (2 * (to - from)));
}

/// The set of a word's gluons, with a bit for each.
BEAMBENCH_FOLDED constexpr unsigned setOf(Word word, unsigned length) {
    const auto bit = [&](unsigned i) { return i < length ? 1U << part(word, i, i + 1) : 0; };
    return bit(0) | bit(1) | bit(2) | bit(3);
}

/// The word with the gluons at the positions [from, to) reversed.
BEAMBENCH_FOLDED constexpr Word mirrored(Word word, unsigned from, unsigned to) {
    const auto moved = [&](unsigned i) {
        return part(word, i, i + 1) << (2 * (i >= from && i < to ? from + to - 1 - i : i));
    };
    return moved(0) | moved(1) | moved(2) | moved(3);
}

struct WordList {
    std::array<Word, 24> words{};
    unsigned count = 0;
};

/// Lists the words of a length whose highest gluon is `highest`. Of two that differ only by reversing [from, to),
/// it lists one.
constexpr WordList listWords(unsigned length, unsigned highest, unsigned from = 0, unsigned to = 1) {
    WordList list;
    for (Word word = 0; word < wordsOf(length); ++word) {
        const unsigned set = setOf(word, length);
        const unsigned different = (set & 1U) + (set >> 1 & 1U) + (set >> 2 & 1U) + (set >> 3);
        if (different == length && set >> highest == 1 && part(word, from, from + 1) <= part(word, to - 1, to)) {
            list.words.at(list.count++) = word;
        }
    }
    return list;
}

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

/// Calls work(word) for each of listWords(...).
template <bool Unroll, unsigned Length, unsigned Highest, unsigned From = 0, unsigned To = 1, class Work>
BEAMBENCH_FOLDED void forWords(const Work& work) {
    if constexpr (Unroll) {
        unrolled<listWords(Length, Highest, From, To).count>(
            [&](auto i) { work(Constant<listWords(Length, Highest, From, To).words[decltype(i)::value]>{}); });
    } else {
        constexpr WordList kList = listWords(Length, Highest, From, To);
        for (unsigned i = 0, count = hidden(kList.count); i < count; ++i) {
            work(kList.words[i]);
        }
    }
}

}  // namespace beambench::amplitude
