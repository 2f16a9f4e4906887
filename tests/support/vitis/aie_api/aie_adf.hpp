#pragma once

#include <aie_api/aie.hpp>

#include <deque>

// NOLINTBEGIN(readability-identifier-naming)
template <class T>
struct input_cascade {
    std::deque<aie::vector<float, 8>> beats;
};
template <class T>
struct output_cascade : input_cascade<T> {};

template <unsigned Lanes, class T>
aie::vector<float, Lanes> readincr_v(input_cascade<T>* in) {
    const aie::vector<float, Lanes> beat = in->beats.at(0);
    in->beats.pop_front();
    return beat;
}

template <class T>
void writeincr(output_cascade<T>* out, const aie::vector<float, 8>& beat) {
    out->beats.push_back(beat);
}
// NOLINTEND(readability-identifier-naming)
