#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace beambench::bench {

/// The texts as a program takes its arguments: a pointer to each, and then a null pointer.
[[nodiscard]] inline std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    std::ranges::transform(texts, std::back_inserter(pointers), [](std::string& text) { return text.data(); });
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace beambench::bench
