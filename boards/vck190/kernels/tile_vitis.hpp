#pragma once

// tile.hpp on a first-generation AI Engine, written from UG1079 and AMD's floating-point tutorial.

#include <adf.h>
#include <aie_api/aie.hpp>
#include <aie_api/aie_adf.hpp>

#include <cstdint>

namespace beambench::vck190 {

using Vector = aie::vector<float, 8>;
using CascadeIn = input_cascade<accfloat>;
using CascadeOut = output_cascade<accfloat>;
using PacketIn = input_pktstream;
using PacketOut = output_pktstream;

inline Vector vectorOf(float a, float b, float c, float d, float e, float f, float g, float h) {
    return Vector(a, b, c, d, e, f, g, h);
}

inline float laneOf(const Vector& v, unsigned lane) {
    return v.get(lane);
}

inline Vector mul(const Vector& x, std::uint32_t xs, const Vector& z, std::uint32_t zs, std::uint32_t negated) {
    return ::fpmul_conf(x.grow<16>(), 0, xs, z, 0, zs, false, false, fpadd_add, negated, fpcmp_nrm);
}

inline Vector mac(const Vector& sum, const Vector& x, std::uint32_t xs, const Vector& z, std::uint32_t zs,
                  std::uint32_t negated) {
    return ::fpmac_conf(sum, x.grow<16>(), 0, xs, z, 0, zs, false, false, fpadd_add, negated, fpcmp_nrm);
}

inline Vector add(const Vector& sum, const Vector& x, std::uint32_t xs, std::uint32_t negated) {
    return ::fpmac_conf(sum, x.grow<16>(), 0, xs, x, 0, 0, true, false, fpadd_add, negated, fpcmp_nrm);
}

inline float inverse(float value) {
    return aie::inv(value);
}

inline float root(float value) {
    return aie::sqrt(value);
}

inline Vector readBeat(CascadeIn* in) {
    return readincr_v<8>(in);
}

inline void writeBeat(CascadeOut* out, const Vector& beat) {
    // A cascade of accfloat takes only an accumulator. Cascades of plain floats came with Vitis 2024.2.
    writeincr(out, aie::accum<accfloat, 8>(beat));
}

inline std::uint32_t readWord(PacketIn* in, bool& last) {
    return static_cast<std::uint32_t>(readincr(in, last));
}

inline void beginPacket(PacketOut* out) {
    writeHeader(out, 0, getPacketid(out, 0));
}

inline void writeWord(PacketOut* out, std::uint32_t word, bool last) {
    writeincr(out, static_cast<std::int32_t>(word), last);
}

}  // namespace beambench::vck190
