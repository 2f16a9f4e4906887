#pragma once

// QCD's vertices on whole wavefunctions, with the reference engine's signs. A number that they return is in all
// four places of its Vector.

#include "boards/vck190/kernels/complex.hpp"
#include "boards/vck190/kernels/tokens.hpp"

namespace beambench::vck190 {

/// A momentum in the form of a wave.
inline Vector asWave(const Vector& momentum) {
    return mul(momentum, 0x32321100, vectorOf(1, 0, 1, 0, 1, 1, 1, -1), kInOrder, 0);
}

/// 2 a.b
inline Vector twiceDot(const Vector& a, const Vector& b) {
    return total(products<kEach, 0x1032, 0x0011>(a, b));
}

inline Vector slashColumn(const Vector& vector, const Vector& spinor) {
    return addProducts<0x3232, 0x3210, 0x1100>(products<0x1001, 0x2301>(vector, spinor), vector, spinor);
}

inline Vector slashRow(const Vector& spinor, const Vector& vector) {
    return addProducts<0x2323, 0x3210, 0x0011>(products<0x0110, 0x2301>(vector, spinor), vector, spinor);
}

inline Vector quarkVertex(const Vector& row, const Vector& vector, const Vector& column) {
    return total(products<kEach, kEach>(row, slashColumn(vector, column)));
}

/// The top, off shell before it emits an external gluon. The Dirac equation has taken the mass out of its
/// numerator.
inline Vector offShellTop(const Wavefunction& top, const Wavefunction& gluon) {
    const Vector recoil = slashRow(slashRow(top.wave, gluon.wave), asWave(gluon.momentum));
    const Vector numerator =
        addProducts<kEach, kEach>(recoil, twiceDot(asWave(top.momentum), gluon.wave), top.wave);
    return products<kTopPole, kEach>(gluon.momentum, numerator);
}

inline Vector offShellAntitop(const Wavefunction& antitop, const Wavefunction& gluon) {
    const Vector recoil = slashColumn(asWave(gluon.momentum), slashColumn(gluon.wave, antitop.wave));
    const Vector numerator =
        addProducts<kEach, kEach>(recoil, twiceDot(asWave(antitop.momentum), gluon.wave), antitop.wave);
    return products<kAntitopPole, kEach>(gluon.momentum, numerator);
}

/// The vertex for the colour factor [A, B], without the propagator. Both currents must be conserved.
inline Vector threeGluonVertex(const Wavefunction& a, const Wavefunction& b) {
    const Vector ka = asWave(a.momentum);
    const Vector kb = asWave(b.momentum);
    Vector sum = products<kEach, kEach>(twiceDot(a.wave, b.wave), times(minus(ka, kb), splat(0.5F)));
    sum = addProducts<kEach, kEach>(sum, twiceDot(a.wave, kb), b.wave);
    return addProducts<kEach, kEach, 0x1111>(sum, twiceDot(b.wave, ka), a.wave);
}

/// A bit for each colour flow.
constexpr std::uint32_t kFlow123 = 1;
constexpr std::uint32_t kFlow132 = 2;
constexpr std::uint32_t kFlow213 = 4;
constexpr std::uint32_t kFlow231 = 8;
constexpr std::uint32_t kFlow312 = 16;
constexpr std::uint32_t kFlow321 = 32;

/// For four flows, the lanes of (0, 1, -1) that are their colour factors.
constexpr std::uint32_t colourLanes(std::uint32_t added, std::uint32_t subtracted) {
    std::uint32_t selection = 0;
    for (unsigned flow = 0; flow < 4; ++flow) {
        selection |= ((added >> flow & 1U) + (2 * (subtracted >> flow & 1U))) * 0x11U << (8 * flow);
    }
    return selection;
}

template <std::uint32_t Added, std::uint32_t Subtracted = 0>
void addDiagram(Flows& flows, const Vector& amplitude) {
    const Vector factors = vectorOf(0, 1, -1, 0, 0, 0, 0, 0);
    if constexpr ((Added | Subtracted) % kFlow312 != 0) {
        flows[0] = mac(flows[0], amplitude, kInOrder, factors, kFixed<colourLanes(Added, Subtracted)>, 0);
    }
    if constexpr ((Added | Subtracted) >= kFlow312) {
        flows[1] =
            mac(flows[1], amplitude, kInOrder, factors, kFixed<colourLanes(Added >> 4, Subtracted >> 4)>, 0);
    }
}

/// These three add an amplitude with the colour factor [[1, 2], 3], [[1, 3], 2] or [1, [2, 3]].
inline void addForColour12(Flows& flows, const Vector& amplitude) {
    addDiagram<kFlow123 | kFlow321, kFlow213 | kFlow312>(flows, amplitude);
}

inline void addForColour13(Flows& flows, const Vector& amplitude) {
    addDiagram<kFlow132 | kFlow231, kFlow213 | kFlow312>(flows, amplitude);
}

inline void addForColour23(Flows& flows, const Vector& amplitude) {
    addDiagram<kFlow123 | kFlow321, kFlow132 | kFlow231>(flows, amplitude);
}

}  // namespace beambench::vck190
