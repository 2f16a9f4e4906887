#pragma once

// NOLINTBEGIN(readability-identifier-naming)
#if __cplusplus < 202002L

// Vitis compiles the graph in an older C++ than the kernels. There AMD's header has only empty classes.
namespace aie {

template <class T, unsigned Lanes>
class vector {};

template <class Tag, unsigned Lanes>
class accum {};

}  // namespace aie

#else

#include <array>
#include <cmath>

/// The intrinsics take and give the compiler's own vector types, to which aie::vector converts.
template <unsigned Lanes>
struct native_floats {
    std::array<float, Lanes> lanes;
};
using v8float = native_floats<8>;
using v16float = native_floats<16>;

namespace aie {

template <class T, unsigned Lanes>
class vector {
public:
    vector() = default;
    vector(native_floats<Lanes> native) : native_(native) {}
    template <class... Rest>
        requires(sizeof...(Rest) + 1 == Lanes)
    explicit vector(T first, Rest... rest) : native_{{first, rest...}} {}

    operator native_floats<Lanes>() const { return native_; }

    [[nodiscard]] T get(unsigned lane) const { return native_.lanes.at(lane); }

    /// The new lanes are undefined.
    template <unsigned More>
    [[nodiscard]] vector<T, More> grow() const {
        native_floats<More> wide{};
        for (unsigned lane = 0; lane < More; ++lane) {
            wide.lanes.at(lane) = lane < Lanes ? get(lane) : NAN;
        }
        return wide;
    }

private:
    native_floats<Lanes> native_;
};

/// An accumulator converts itself to a vector, but a vector does not convert itself to an accumulator.
template <class Tag, unsigned Lanes>
class accum {
public:
    explicit accum(const vector<float, Lanes>& values) : values_(values) {}

    operator vector<float, Lanes>() const { return values_; }

private:
    vector<float, Lanes> values_;
};

inline float inv(float value) {
    return 1 / value;
}
inline float sqrt(float value) {
    return std::sqrt(value);
}

}  // namespace aie

enum AddMode { fpadd_add };
enum CompareMode { fpcmp_nrm };

inline v8float fpmac_conf(v8float sum, v16float x, unsigned xStart, unsigned xs, v8float z, unsigned zStart,
                          unsigned zs, bool ones, bool absolute, AddMode /*mode*/, unsigned negated,
                          CompareMode /*compare*/) {
    for (unsigned lane = 0; lane < 8; ++lane) {
        const float product = x.lanes.at(xStart + (xs >> (4 * lane) & 15U)) *
                              (ones ? 1 : z.lanes.at(zStart + (zs >> (4 * lane) & 15U)));
        const float term = absolute ? std::abs(product) : product;
        sum.lanes.at(lane) += (negated >> lane & 1U) != 0 ? -term : term;
    }
    return sum;
}

inline v8float fpmul_conf(v16float x, unsigned xStart, unsigned xs, v8float z, unsigned zStart, unsigned zs,
                          bool ones, bool absolute, AddMode mode, unsigned negated, CompareMode compare) {
    return fpmac_conf({}, x, xStart, xs, z, zStart, zs, ones, absolute, mode, negated, compare);
}

#endif
// NOLINTEND(readability-identifier-naming)
