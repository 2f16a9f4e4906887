#pragma once

#include <deque>

namespace hls {

template <class T>
struct stream {
    std::deque<T> words;
    std::size_t depth = 1000;

    bool write_nb(const T& word) {
        if (words.size() == depth) {
            return false;
        }
        words.push_back(word);
        return true;
    }

    bool read_nb(T& word) {
        if (words.empty()) {
            return false;
        }
        word = words.front();
        words.pop_front();
        return true;
    }
};

}  // namespace hls
