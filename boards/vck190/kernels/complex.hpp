#pragma once

// A Vector as four complex numbers. A Pick has a hex digit for each of the four, written from the first to the
// last, so 0x0123 leaves them as they are. In Signs, a digit of 1 negates.

#include "boards/vck190/kernels/tile.hpp"

namespace beambench::vck190 {

using Pick = std::uint32_t;
using Signs = std::uint32_t;
constexpr Pick kEach = 0x0123;

constexpr std::uint32_t digitOf(Pick pick, unsigned place) {
    return pick >> (4 * (3 - place)) & 0xFU;
}

/// The selection that feeds the real lanes with part `first` of the picked numbers, and the others with `second`.
constexpr std::uint32_t partsOf(Pick pick, unsigned first, unsigned second) {
    std::uint32_t selection = 0;
    for (unsigned place = 0; place < 4; ++place) {
        selection |= (((2 * digitOf(pick, place)) + first) | (((2 * digitOf(pick, place)) + second) << 4))
                     << (8 * place);
    }
    return selection;
}

constexpr std::uint32_t lanesOf(Signs signs) {
    return (3 * digitOf(signs, 0)) | (12 * digitOf(signs, 1)) | (48 * digitOf(signs, 2)) |
           (192 * digitOf(signs, 3));
}

/// Makes the compiler compute a selection of lanes at compile time.
template <std::uint32_t Value>
constexpr std::uint32_t kFixed = Value;

template <Pick X, Pick Z, Signs Negated>
Vector addImaginaryHalf(const Vector& sum, const Vector& x, const Vector& z) {
    return mac(sum, x, kFixed<partsOf(X, 1, 1)>, z, kFixed<partsOf(Z, 1, 0)>, kFixed < lanesOf(Negated) ^ 0x55U >);
}

/// Four complex products, in two operations.
template <Pick X, Pick Z, Signs Negated = 0>
Vector products(const Vector& x, const Vector& z) {
    return addImaginaryHalf<X, Z, Negated>(
        mul(x, kFixed<partsOf(X, 0, 0)>, z, kFixed<partsOf(Z, 0, 1)>, kFixed<lanesOf(Negated)>), x, z);
}

template <Pick X, Pick Z, Signs Negated = 0>
Vector addProducts(const Vector& sum, const Vector& x, const Vector& z) {
    return addImaginaryHalf<X, Z, Negated>(
        mac(sum, x, kFixed<partsOf(X, 0, 0)>, z, kFixed<partsOf(Z, 0, 1)>, kFixed<lanesOf(Negated)>), x, z);
}

/// The sum of the four complex numbers, in each of the four places. The core has no adder across lanes.
inline Vector total(const Vector& v) {
    const Vector halves = add(v, v, kFixed<partsOf(0x2301, 0, 1)>, 0);
    return add(halves, halves, kFixed<partsOf(0x1032, 0, 1)>, 0);
}

/// v times one real lane of `from`.
inline Vector scaled(const Vector& v, const Vector& from, unsigned lane) {
    return mul(v, kInOrder, from, only(lane), 0);
}

}  // namespace beambench::vck190
