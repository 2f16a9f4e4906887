#pragma once

// Helicity wavefunctions and QCD's vertices, in the chiral representation and in Feynman gauge. Couplings and
// colours are left to the caller. The extended precision lets other backends be judged where f64 loses digits.

#include <array>
#include <complex>

#include "beambench/amplitude.hpp"

namespace beambench::amplitude::reference {

using Real = long double;
using Number = std::complex<Real>;

template <class T>
struct Four : std::array<T, 4> {
    template <class Operation>
    [[nodiscard]] static Four each(Operation operation) {
        return {{operation(0U), operation(1U), operation(2U), operation(3U)}};
    }
    friend Four operator+(const Four& a, const Four& b) {
        return each([&](unsigned i) { return a[i] + b[i]; });
    }
    friend Four operator-(const Four& a, const Four& b) {
        return each([&](unsigned i) { return a[i] - b[i]; });
    }
    friend Four operator*(const T& c, const Four& a) {
        return each([&](unsigned i) { return c * a[i]; });
    }
};

/// E, x, y, z
using FourMomentum = Four<Real>;
/// A vector's contravariant components, or a spinor's: the left-handed two first.
using Wave = Four<Number>;

template <class A, class B>
[[nodiscard]] auto dot(const Four<A>& a, const Four<B>& b) {
    return (a[0] * b[0]) - (a[1] * b[1]) - (a[2] * b[2]) - (a[3] * b[3]);
}

/// The momentum with its energy computed again from the mass.
[[nodiscard]] FourMomentum onShell(const Momentum& p, Real mass);
[[nodiscard]] Wave asWave(const FourMomentum& p);

/// Helicities are 1 and -1. A polarisation has no time component; an outgoing gluon's is the opposite helicity's.
[[nodiscard]] Wave polarisation(const FourMomentum& k, int helicity);
/// The spinor u-bar, as a row.
[[nodiscard]] Wave outgoingQuark(const FourMomentum& p, Real mass, int helicity);
/// The spinor v, as a column.
[[nodiscard]] Wave outgoingAntiquark(const FourMomentum& p, Real mass, int helicity);

[[nodiscard]] Wave slash(const Wave& vector, const Wave& spinor);
/// The product of the row, the slashed vector and the column.
[[nodiscard]] Number quarkVertex(const Wave& row, const Wave& vector, const Wave& column);
/// The spinor that leaves a vertex with momentum q along the fermion's arrow.
[[nodiscard]] Wave quarkPropagator(const FourMomentum& q, Real mass, Real width, const Wave& spinor);

/// The vertex for the colour factor [A, B], with outgoing momenta. This and the four-gluon vertex lack the
/// propagator 1 / K^2.
[[nodiscard]] Wave threeGluonVertex(const Wave& a, const FourMomentum& ka, const Wave& b, const FourMomentum& kb);
/// The part of the vertex with the colour [A, [B, C]].
[[nodiscard]] Wave fourGluonVertex(const Wave& a, const Wave& b, const Wave& c);

}  // namespace beambench::amplitude::reference
