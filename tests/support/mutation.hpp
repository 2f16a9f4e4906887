#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <string>

namespace beambench::test {

inline std::size_t below(std::size_t limit) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

/// A few bytes changed, dropped, repeated or cut off, most often near the start, where the headers are.
inline std::string mutated(std::string bytes) {
    for (std::size_t changes = 1 + below(4); changes > 0 && !bytes.empty(); --changes) {
        const std::size_t at = below(below(2) == 0 ? std::min<std::size_t>(bytes.size(), 160) : bytes.size());
        switch (below(8)) {
            case 0:
                bytes.erase(at, 1 + below(40));
                break;
            case 1:
                bytes.insert(at, bytes.substr(below(bytes.size()), 1 + below(40)));
                break;
            case 2:
                bytes.resize(at);
                break;
            case 3:
                bytes.replace(at, 4, 4, below(2) == 0 ? '\xFF' : '\0');
                break;
            default:
                bytes[at] = static_cast<char>(below(256));
        }
    }
    return bytes;
}

}  // namespace beambench::test
