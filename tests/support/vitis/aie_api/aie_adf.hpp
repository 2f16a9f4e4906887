#pragma once

// Like AMD's, this header is empty before C++20.
#if __cplusplus >= 202002L

#include <adf.h>
#include <aie_api/aie.hpp>

// AMD pairs a vector with a cascade of its element type, and an accumulator with a cascade of its tag. Only the
// second pair is here, since the first came after Vitis 2024.1.
// NOLINTBEGIN(readability-identifier-naming)
template <unsigned Lanes, class Tag>
aie::accum<Tag, Lanes> readincr_v(input_cascade<Tag>* in) {
    const aie::vector<float, Lanes> beat = native_floats<Lanes>{in->beats.at(0)};
    in->beats.pop_front();
    return aie::accum<Tag, Lanes>(beat);
}

template <class Tag, unsigned Lanes>
void writeincr(output_cascade<Tag>* out, const aie::accum<Tag, Lanes>& beat) {
    const aie::vector<float, Lanes> values = beat;
    out->beats.push_back(static_cast<native_floats<Lanes>>(values).lanes);
}
// NOLINTEND(readability-identifier-naming)

#endif
