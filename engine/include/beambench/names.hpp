#pragma once

// Names that people type. They match in any letter case, and a wrong one is refused with the nearest right one.

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "beambench/errors.hpp"

namespace beambench {

[[nodiscard]] constexpr char smallLetter(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

[[nodiscard]] inline bool sameName(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, {}, smallLetter, smallLetter);
}

/// Orders names without regard to letter case, for the keys of a map.
struct NameOrder {
    bool operator()(std::string_view a, std::string_view b) const {
        return std::ranges::lexicographical_compare(a, b, {}, smallLetter, smallLetter);
    }
};

/// The number of letters that must be added, dropped or changed to turn one name into the other.
[[nodiscard]] inline std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (smallLetter(letter) == smallLetter(b[j - 1]) ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

/// An error message that says `typed` is not among the names, and suggests the nearest. `what` is a noun, such as
/// "backend".
[[nodiscard]] inline std::string describeUnknownName(std::string_view what, std::string_view typed,
                                                     const std::vector<std::string>& names) {
    constexpr std::size_t kLongestName = 100;
    constexpr std::size_t kLongestList = 24;
    typed = typed.substr(0, kLongestName);
    std::string message = std::string("there is no ").append(what).append(" '").append(typed).append("'");
    if (!names.empty()) {
        const auto distance = [&](const std::string& name) { return editDistance(typed, name); };
        message.append("; the nearest is ").append(*std::ranges::min_element(names, {}, distance));
    }
    for (std::size_t i = 0; i < names.size() && names.size() <= kLongestList; ++i) {
        message.append(i == 0 ? ". The choices are " : ", ").append(names[i]);
    }
    return message;
}

/// Returns an iterator to the item of `all` with that name. Throws InputError, with the nearest name, if there is
/// none.
template <class Range, class NameOf = std::identity>
[[nodiscard]] auto findNamed(std::string_view what, std::string_view typed, const Range& all, NameOf nameOf = {}) {
    auto found = std::ranges::find(all, typed, nameOf);
    if (found == std::ranges::end(all)) {
        found = std::ranges::find_if(all, [&](std::string_view name) { return sameName(name, typed); }, nameOf);
    }
    if (found == std::ranges::end(all)) {
        std::vector<std::string> names;
        names.reserve(std::ranges::size(all));
        for (const auto& item : all) {
            names.emplace_back(std::invoke(nameOf, item));
        }
        throw InputError(describeUnknownName(what, typed, names));
    }
    return found;
}

}  // namespace beambench
