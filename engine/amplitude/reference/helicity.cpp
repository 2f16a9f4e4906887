#include "engine/amplitude/reference/helicity.hpp"

#include <cmath>

namespace beambench::amplitude::reference {
namespace {

constexpr Number kI{0, 1};

Real lengthOf(const FourMomentum& p) {
    return std::hypot(p[1], p[2], p[3]);
}

/// e^(i phi) for the momentum's azimuth phi, and 1 on the z axis.
Number azimuthOf(const FourMomentum& p) {
    const Real across = std::hypot(p[1], p[2]);
    return across > 0 ? Number(p[1], p[2]) / across : Number(1);
}

/// The spinor with its spin along or against the momentum, or along z for a particle at rest.
std::array<Number, 2> pauliSpinor(const FourMomentum& p, int helicity) {
    const Real half = std::atan2(std::hypot(p[1], p[2]), p[3]) / 2;
    if (helicity > 0) {
        return {std::cos(half), azimuthOf(p) * std::sin(half)};
    }
    return {-std::conj(azimuthOf(p)) * std::sin(half), std::cos(half)};
}

/// sqrt(E + sign |p|)
Real weightOf(const FourMomentum& p, Real mass, int sign) {
    const Real large = std::sqrt(p[0] + lengthOf(p));
    return sign > 0 ? large : mass / large;
}

}  // namespace

FourMomentum onShell(const Momentum& p, Real mass) {
    FourMomentum own{{0, p.x, p.y, p.z}};
    own[0] = std::hypot(lengthOf(own), mass);
    return own;
}

Wave asWave(const FourMomentum& p) {
    return {{p[0], p[1], p[2], p[3]}};
}

Wave polarisation(const FourMomentum& k, int helicity) {
    const Real cosine = k[3] / k[0];
    const Real sine = std::hypot(k[1], k[2]) / k[0];
    const Number phi = azimuthOf(k);
    const Wave polar = asWave({{0, cosine * phi.real(), cosine * phi.imag(), -sine}});
    const Wave azimuthal = asWave({{0, -phi.imag(), phi.real(), 0}});
    return Number(-helicity / std::sqrt(Real{2})) * (polar + (Real(helicity) * kI * azimuthal));
}

Wave outgoingQuark(const FourMomentum& p, Real mass, int helicity) {
    const auto [up, down] = pauliSpinor(p, helicity);
    const Real left = weightOf(p, mass, -helicity);
    const Real right = weightOf(p, mass, helicity);
    return {{right * std::conj(up), right * std::conj(down), left * std::conj(up), left * std::conj(down)}};
}

Wave outgoingAntiquark(const FourMomentum& p, Real mass, int helicity) {
    const auto [up, down] = pauliSpinor(p, -helicity);
    const Real left = -helicity * weightOf(p, mass, helicity);
    const Real right = helicity * weightOf(p, mass, -helicity);
    return {{left * up, left * down, right * up, right * down}};
}

Wave slash(const Wave& vector, const Wave& spinor) {
    const Number plus = vector[0] + vector[3];
    const Number minus = vector[0] - vector[3];
    const Number raised = vector[1] + (kI * vector[2]);
    const Number lowered = vector[1] - (kI * vector[2]);
    return {{(minus * spinor[2]) - (lowered * spinor[3]), (plus * spinor[3]) - (raised * spinor[2]),
             (plus * spinor[0]) + (lowered * spinor[1]), (minus * spinor[1]) + (raised * spinor[0])}};
}

Number quarkVertex(const Wave& row, const Wave& vector, const Wave& column) {
    const Wave s = slash(vector, column);
    return (row[0] * s[0]) + (row[1] * s[1]) + (row[2] * s[2]) + (row[3] * s[3]);
}

Wave quarkPropagator(const FourMomentum& q, Real mass, Real width, const Wave& spinor) {
    // The vertex and the propagator bring an i each.
    const Number pole = Real{-1} / Number(dot(q, q) - (mass * mass), mass * width);
    return pole * (slash(asWave(q), spinor) + (Number(mass) * spinor));
}

Wave threeGluonVertex(const Wave& a, const FourMomentum& ka, const Wave& b, const FourMomentum& kb) {
    return (dot(a, b) * asWave(ka - kb)) + (dot(a, ka + kb + kb) * b) - (dot(b, ka + ka + kb) * a);
}

Wave fourGluonVertex(const Wave& a, const Wave& b, const Wave& c) {
    return (dot(a, c) * b) - (dot(a, b) * c);
}

}  // namespace beambench::amplitude::reference
