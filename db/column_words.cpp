#include "db/column_words.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

#include "beambench/names.hpp"

namespace beambench::db {
namespace {

/// Returns the name in lower case, with a space for each character that is not a letter or a digit.
std::string lettersAndDigitsOf(std::string_view name) {
    std::string plain;
    for (std::size_t at = 0; at < name.size(); ++at) {
        const char c = smallLetter(name[at]);
        if (name.substr(at, 2) == "µ" || name.substr(at, 2) == "μ") {
            plain += 'u';
            ++at;
        } else {
            plain += (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ? c : ' ';
        }
    }
    return plain;
}

std::vector<std::string_view> wordsIn(std::string_view list) {
    std::vector<std::string_view> words;
    while (!list.empty()) {
        const std::string_view word = list.substr(0, list.find(' '));
        if (!word.empty()) {
            words.push_back(word);
        }
        list.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
    return words;
}

}  // namespace

bool isMadeOf(std::string_view name, std::initializer_list<std::string_view> needed, std::string_view optional) {
    constexpr std::size_t kLongestName = 100;
    if (name.size() > kLongestName) {
        return false;
    }
    // Each word maps to a bit mask of the needed lists that hold it. An optional word has the mask 0.
    std::map<std::string_view, unsigned> words{{" ", 0}};
    for (const std::string_view word : wordsIn(optional)) {
        words.emplace(word, 0);
    }
    unsigned bit = 1;
    for (const std::string_view list : needed) {
        for (const std::string_view word : wordsIn(list)) {
            words[word] |= bit;
        }
        bit *= 2;
    }
    // Each entry is a length of the name that known words cover, and the mask of their lists. The loop adds
    // entries ahead of itself.
    const std::string plain = lettersAndDigitsOf(name);
    std::set<std::pair<std::size_t, unsigned>> reached{{0, 0}};
    for (const auto& [at, lists] : reached) {
        for (const auto& [word, list] : words) {
            if (std::string_view(plain).substr(at).starts_with(word)) {
                reached.emplace(at + word.size(), lists | list);
            }
        }
    }
    return reached.contains({plain.size(), bit - 1});
}

bool hasWord(std::string_view name, std::string_view words) {
    const std::string plain = lettersAndDigitsOf(name);
    const std::vector<std::string_view> own = wordsIn(plain);
    return std::ranges::find_first_of(own, wordsIn(words)) != own.end();
}

}  // namespace beambench::db
