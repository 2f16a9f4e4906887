#pragma once

// All that a kernel uses of its tile. Under Vitis it is AMD's API, and otherwise the emulator.
//
//   Vector                        eight floats
//   vectorOf(a, ... h), laneOf    make a Vector, and read one of its lanes
//   mul(x, xs, z, zs, negated)    lane i is x[xs_i] z[zs_i]. The selections xs and zs have a hex digit for each
//                                 lane, and `negated` has a bit for each; lane 0's is the lowest
//   mac(sum, x, xs, z, zs, negated), add(sum, x, xs, negated)
//   inverse, root                 of a float, by the scalar unit
//   readBeat, writeBeat           one Vector on the cascade
//   readWord, beginPacket, writeWord

#if __has_include(<adf.h>)
#include "boards/vck190/kernels/tile_vitis.hpp"
#else
#include "boards/vck190/kernels/tile_emulated.hpp"
#endif

namespace beambench::vck190 {

constexpr std::uint32_t kInOrder = 0x76543210;

/// The selection of one lane for all.
constexpr std::uint32_t only(unsigned lane) {
    return lane * 0x11111111U;
}

inline Vector splat(float value) {
    return vectorOf(value, value, value, value, value, value, value, value);
}

inline Vector times(const Vector& a, const Vector& b) {
    return mul(a, kInOrder, b, kInOrder, 0);
}

inline Vector plus(const Vector& a, const Vector& b) {
    return add(a, b, kInOrder, 0);
}

inline Vector minus(const Vector& a, const Vector& b) {
    return add(a, b, kInOrder, 0xFF);
}

/// sum + a b
inline Vector addTimes(const Vector& sum, const Vector& a, const Vector& b) {
    return mac(sum, a, kInOrder, b, kInOrder, 0);
}

template <class Function>
Vector eachLane(const Vector& v, Function f) {
    return vectorOf(f(laneOf(v, 0)), f(laneOf(v, 1)), f(laneOf(v, 2)), f(laneOf(v, 3)), f(laneOf(v, 4)),
                    f(laneOf(v, 5)), f(laneOf(v, 6)), f(laneOf(v, 7)));
}

template <class To, class From>
To sameBits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to{};
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

}  // namespace beambench::vck190
