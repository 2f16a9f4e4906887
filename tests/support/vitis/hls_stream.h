#pragma once

#include <deque>

namespace hls {

/// A stream as a port of a top function. It has no write_nb, since such a port is an AXI4-Stream, which cannot
/// take back a word that it has offered (UG1399, "Non-Blocking API").
template <class T>
class stream {
public:
    stream() = default;
    stream(const stream&) = delete;
    stream& operator=(const stream&) = delete;

    void write(const T& word) { words_.push_back(word); }

    bool read_nb(T& word) {
        if (words_.empty()) {
            return false;
        }
        word = words_.front();
        words_.pop_front();
        return true;
    }

private:
    std::deque<T> words_;
};

}  // namespace hls
