#pragma once

// The quantities of an event that do not depend on the polarisations, in units of the top's mass. Any difference
// that can lose digits is computed in f64, and only then rounded.
//
// The type Lanes chooses the numbers: Real for the amplitudes, and Wide for f64 in as many SIMD lanes. It also has
// narrow(Wide), which gives a Real, and sign(Wide), which is 1 or -1. The code has no branches.

#include <array>
#include <cmath>

#include "engine/amplitude/algebra.hpp"
#include "engine/amplitude/unrolled.hpp"

namespace beambench::amplitude {

template <class Number>
struct OneLane {
    using Real = Number;
    using Wide = double;

    BEAMBENCH_FOLDED static Real narrow(double wide) { return static_cast<Real>(wide); }
    BEAMBENCH_FOLDED static double sign(double wide) { return std::copysign(1.0, wide); }
};

struct Model {
    double inverseMass;
    double widthOverMass;
    /// The product of all factors that are the same for every event, without the powers of alpha_s.
    double factor;
    double topMassSquared;
};

template <class Wide>
struct Cartesian {
    Wide e;
    Wide x;
    Wide y;
    Wide z;
};

/// The top or the antitop.
template <class T, unsigned Gluons>
struct Quark {
    Vector<T> momentum;
    Leg<T> leg;
    /// 1 / ((momentum + K)^2 - m^2 + i m width) for the antitop, and minus that for the top. Only the sets of one
    /// or two gluons have one.
    std::array<Complex<T>, 1U << Gluons> poles;
};

/// Each table has an entry for every set of gluons. All momenta count as outgoing.
template <class T, unsigned Gluons>
struct Kinematics {
    std::array<Vector<T>, 1U << Gluons> momenta;
    std::array<std::array<Vector<T>, 2>, Gluons> polarisations;
    Quark<T, Gluons> top;
    Quark<T, Gluons> antitop;
    std::array<T, 1U << Gluons> gluonPoles;  ///< 1 / (2 K^2)

    /// The sum of E E' / (2 p.p') over all pairs, in the frame without momentum along z: 1 / angle^2 for a
    /// collinear pair. Diagrams cancel by up to about this factor.
    T condition;
};

/// The smaller of E + z and E - z is taken from the mass shell, since the subtraction would lose its digits.
template <class Lanes, class Wide = typename Lanes::Wide>
BEAMBENCH_FOLDED Vector<Wide> onShell(const Cartesian<Wide>& p, double massSquared) {
    const Wide sign = Lanes::sign(p.z);
    const Wide large = p.e + (sign * p.z);
    const Wide small = ((p.x * p.x) + (p.y * p.y) + massSquared) / large;
    const Wide forward = 0.5 + (0.5 * sign);
    const Wide backward = 1 - forward;
    return {(forward * large) + (backward * small), (backward * large) + (forward * small), p.x, p.y};
}

template <class Lanes, class Wide = typename Lanes::Wide>
BEAMBENCH_FOLDED Vector<typename Lanes::Real> narrowed(const Vector<Wide>& a) {
    return {Lanes::narrow(a.plus), Lanes::narrow(a.minus), Lanes::narrow(a.x), Lanes::narrow(a.y)};
}

/// Two real unit vectors without a time component, perpendicular to a direction. They stay well defined along +z
/// and -z.
template <class T>
BEAMBENCH_FOLDED std::array<Vector<T>, 2> across(const T& x, const T& y, const T& z, const T& signOfZ) {
    const T scale = -1 / (signOfZ + z);
    const T mixed = x * y * scale;
    return {{{-x, x, signOfZ + (x * x * scale), mixed}, {-y, y, mixed, signOfZ + (y * y * scale)}}};
}

template <class T>
BEAMBENCH_FOLDED Leg<T> legOf(const Vector<T>& p, const T& signOfMass) {
    const T inverse = 1 / p.plus;
    return {signOfMass * inverse, -p.x * inverse, -p.y * inverse};
}

template <class T>
BEAMBENCH_FOLDED Complex<T> inverted(const T& re, const T& im) {
    const T scale = 1 / ((re * re) + (im * im));
    return {re * scale, -im * scale};
}

/// Twice the products of an event's momenta.
template <class Wide, unsigned Gluons>
struct Invariants {
    std::array<Wide, 1U << Gluons> gluons;   ///< K^2
    std::array<Wide, 1U << Gluons> top;      ///< 2 top.k, for single gluons
    std::array<Wide, 1U << Gluons> antitop;  ///< 2 antitop.k, for single gluons
    Wide pair;                               ///< 2 top.antitop
};

constexpr unsigned lowestOf(unsigned set) {
    return set & (~set + 1);
}

template <class Lanes, unsigned Gluons>
BEAMBENCH_FOLDED void setPoles(Kinematics<typename Lanes::Real, Gluons>& k,
                               Invariants<typename Lanes::Wide, Gluons>& s, const Model& model) {
    using T = typename Lanes::Real;
    constexpr unsigned kAll = (1U << Gluons) - 1;
    const T width = Lanes::narrow(typename Lanes::Wide{} + model.widthOverMass);
    const auto setQuarkPoles = [&](unsigned set, const auto& withTop, const auto& withAntitop) {
        k.top.poles[set] = inverted(-Lanes::narrow(withTop), -width);
        k.antitop.poles[set] = inverted(Lanes::narrow(withAntitop), width);
    };
    unrolled<Gluons>([&](auto g) { setQuarkPoles(1U << g, s.top[1U << g], s.antitop[1U << g]); });
    unrolled<kAll>([&](auto index) {
        constexpr unsigned kSet = decltype(index)::value;
        constexpr unsigned kFirst = lowestOf(kSet);
        constexpr unsigned kRest = kSet - kFirst;
        if constexpr (kRest != 0) {
            constexpr unsigned kSecond = lowestOf(kRest);
            if constexpr (kRest == kSecond) {
                setQuarkPoles(kSet, s.top[kFirst] + s.top[kRest] + s.gluons[kSet],
                              s.antitop[kFirst] + s.antitop[kRest] + s.gluons[kSet]);
            } else {
                s.gluons[kSet] = s.gluons[kRest];
                unrolled<Gluons>([&](auto g) {
                    if constexpr ((kRest >> decltype(g)::value & 1U) != 0) {
                        s.gluons[kSet] += s.gluons[kFirst + (1U << g)];
                    }
                });
            }
            k.momenta[kSet] = k.momenta[kFirst] + k.momenta[kRest];
            k.gluonPoles[kSet] = 1 / (2 * Lanes::narrow(s.gluons[kSet]));
        }
    });
    k.gluonPoles[kAll] = 1 / (2 * Lanes::narrow(s.pair + 2));
}

template <class Lanes, unsigned Gluons>
BEAMBENCH_FOLDED auto conditionOf(const Kinematics<typename Lanes::Real, Gluons>& k,
                                  const Invariants<typename Lanes::Wide, Gluons>& s) {
    using T = typename Lanes::Real;
    const Vector<T> beams = k.momenta[1] + k.momenta[2];
    // Each energy has the sign of its momentum, so that every term is positive.
    const auto energy = [&](const Vector<T>& p) { return (p.plus * beams.minus) + (p.minus * beams.plus); };
    const T top = energy(k.top.momentum);
    const T antitop = energy(k.antitop.momentum);
    T sum = top * antitop / Lanes::narrow(s.pair);
    unrolled<Gluons>([&](auto g) {
        constexpr unsigned kOwn = 1U << decltype(g)::value;
        T partners = (top / Lanes::narrow(s.top[kOwn])) + (antitop / Lanes::narrow(s.antitop[kOwn]));
        unrolled<decltype(g)::value>(
            [&](auto h) { partners += 2 * energy(k.momenta[1U << h]) * k.gluonPoles[kOwn + (1U << h)]; });
        sum += energy(k.momenta[kOwn]) * partners;
    });
    return sum / (4 * beams.plus * beams.minus);
}

/// `event` is in GeV, in the order of particlesOf().
template <class Lanes, unsigned Gluons, class Wide = typename Lanes::Wide>
BEAMBENCH_FOLDED void setKinematics(Kinematics<typename Lanes::Real, Gluons>& k,
                                    const std::array<Cartesian<Wide>, Gluons + 2>& event, const Model& model) {
    using T = typename Lanes::Real;
    const auto scaled = [&](const Cartesian<Wide>& p) {
        const double unit = model.inverseMass;
        return Cartesian<Wide>{p.e * unit, p.x * unit, p.y * unit, p.z * unit};
    };
    const Vector<Wide> top = onShell<Lanes>(scaled(event[2]), 1);
    const Vector<Wide> antitop = onShell<Lanes>(scaled(event[3]), 1);
    k.top.momentum = narrowed<Lanes>(top);
    k.antitop.momentum = narrowed<Lanes>(antitop);
    k.top.leg = legOf(k.top.momentum, spread<T>(1));
    k.antitop.leg = legOf(k.antitop.momentum, spread<T>(-1));

    Invariants<Wide, Gluons> s;
    s.pair = twiceDot(top, antitop);
    std::array<Cartesian<Wide>, Gluons> directions;  // with the outgoing energy
    unrolled<Gluons>([&](auto index) {
        constexpr unsigned kGluon = decltype(index)::value;
        constexpr bool kIncoming = kGluon < 2;
        const Cartesian<Wide> p = scaled(event[kIncoming ? kGluon : kGluon + 2]);
        const Vector<Wide> momentum = kIncoming ? -onShell<Lanes>(p, 0) : onShell<Lanes>(p, 0);
        const Wide inverse = 1 / p.e;
        const Cartesian<Wide> n{kIncoming ? -p.e : p.e, p.x * inverse, p.y * inverse, p.z * inverse};
        directions[kGluon] = n;
        k.momenta[1U << kGluon] = narrowed<Lanes>(momentum);
        k.polarisations[kGluon] =
            across(Lanes::narrow(n.x), Lanes::narrow(n.y), Lanes::narrow(n.z), Lanes::narrow(Lanes::sign(p.z)));
        s.top[1U << kGluon] = twiceDot(top, momentum);
        s.antitop[1U << kGluon] = twiceDot(antitop, momentum);
        // The distance between two directions keeps its digits at small angles, where 1 - cos does not.
        unrolled<kGluon>([&](auto other) {
            const Cartesian<Wide>& m = directions[other];
            const Cartesian<Wide> d{n.e * m.e, n.x - m.x, n.y - m.y, n.z - m.z};
            s.gluons[(1U << kGluon) + (1U << other)] = d.e * ((d.x * d.x) + (d.y * d.y) + (d.z * d.z));
        });
    });
    setPoles<Lanes>(k, s, model);
    k.condition = conditionOf<Lanes>(k, s);
}

}  // namespace beambench::amplitude
