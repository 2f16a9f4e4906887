#pragma once

// The sum over polarisations and colours that the cpu and cuda backends share.
//
// Real linear polarisations keep every gluon current real, and Berends-Giele recursion builds each current once
// for all the diagrams that hold it. The loops over polarisations nest, so a current is renewed only when one of
// its own gluons changes. An amplitude is cut at the current that holds its second gluon:
//
//     (the top, with no gluon or one)  (that current)  (the antitop, with up to two gluons)
//
// Complex propagators multiply each such term last, so nearly all of the work is on real numbers.

#include "engine/amplitude/colour.hpp"
#include "engine/amplitude/kinematics.hpp"

namespace beambench::amplitude {

/// If Unroll is set, every index into a table is a compile-time constant.
template <class T, unsigned Gluons, bool Unroll>
class Recursion {
public:
    BEAMBENCH_FOLDED explicit Recursion(const Kinematics<T, Gluons>& kinematics) : k_(kinematics) {}

    template <unsigned Gluon = 0>
    BEAMBENCH_FOLDED T sum() {
        if constexpr (Gluon == Gluons) {
            return square();
        } else {
            T total{};
            Vector<T> polarisation = k_.polarisations[Gluon][0];
            for (unsigned turns = hidden(2); turns > 0; --turns) {
                polarise<Gluon>(polarisation);
                total += sum<Gluon + 1>();
                polarisation = k_.polarisations[Gluon][1];
            }
            return total;
        }
    }

private:
    static constexpr unsigned kLast = Gluons - 1;

    template <unsigned Length>
    BEAMBENCH_FOLDED Vector<T>& current(Word word) {
        if constexpr (Length == 1) {
            return singles_[word];
        } else if constexpr (Length == 2) {
            return pairs_[word];
        } else {
            return triples_[word];
        }
    }

    /// Builds the current of an ordered set of gluons from shorter currents. The current of the mirrored order is
    /// (-1)^(Length - 1) times this one.
    template <unsigned Length>
    BEAMBENCH_FOLDED Vector<T> join(Word word) {
        Vector<T> sum{};
        unrolled<Length - 1>([&](auto index) {
            constexpr unsigned kCut = decltype(index)::value + 1;
            const Word rest = part(word, kCut, Length);
            const Vector<T>& a = current<kCut>(part(word, 0, kCut));
            const Vector<T>& b = current<Length - kCut>(rest);
            const Vector<T>& ka = k_.momenta[setOf(word, kCut)];
            const Vector<T>& kb = k_.momenta[setOf(rest, Length - kCut)];
            sum = sum + (twiceDot(a, b) * (ka + -kb)) + ((2 * twiceDot(a, kb)) * b) + ((-2 * twiceDot(b, ka)) * a);
            unrolled<Length - kCut - 1>([&](auto inner) {
                constexpr unsigned kMiddle = decltype(inner)::value + 1;
                const Vector<T>& c = current<kMiddle>(part(rest, 0, kMiddle));
                const Vector<T>& d = current<Length - kCut - kMiddle>(part(rest, kMiddle, Length - kCut));
                sum = sum + ((2 * twiceDot(a, d)) * c) + (-twiceDot(a, c) * d) + (-twiceDot(c, d) * a);
            });
        });
        return k_.gluonPoles[setOf(word, Length)] * sum;
    }

    /// The numerator of a quark after it emits one gluon. The terms that would cancel are removed with the Dirac
    /// equation.
    template <unsigned Gluon>
    BEAMBENCH_FOLDED Spinor<T> emit(const Vector<T>& momentum, const Leg<T>& leg) const {
        const T eikonal = twiceDot(momentum, singles_[Gluon]);
        Spinor<T> s = slash(k_.momenta[1U << Gluon], slash(singles_[Gluon], leg));
        s.up.w += eikonal;
        s.down = {s.down.w + (eikonal * leg.w), s.down.i + (eikonal * leg.i), s.down.j + (eikonal * leg.j),
                  s.down.k};
        return s;
    }

    /// The antitop after two gluons, with its propagators.
    BEAMBENCH_FOLDED Complex<Spinor<T>> emitTwo(Word word) const {
        const unsigned set = setOf(word, 2);
        const unsigned inner = part(word, 1, 2);
        const Vector<T> momentum = k_.antitop + k_.momenta[set];
        const auto propagate = [&](const Spinor<T>& s) { return slash(momentum, s) + -s; };
        const Spinor<T> apart = propagate(slash(singles_[part(word, 0, 1)], antitops_[inner]));
        const Spinor<T> joined = propagate(slash(pairs_[word], k_.v));
        const Complex<T>& pole = k_.antitopPoles[set];
        const Complex<T> both = pole * k_.antitopPoles[1U << inner];
        return {(both.re * apart) + (pole.re * joined), (both.im * apart) + (pole.im * joined)};
    }

    /// Computes again everything that contains this gluon and no later one.
    template <unsigned Gluon>
    BEAMBENCH_FOLDED void polarise(const Vector<T>& polarisation) {
        singles_[Gluon] = polarisation;
        tops_[Gluon] = emit<Gluon>(k_.top, k_.u);
        if constexpr (Gluons > 2) {
            antitops_[Gluon] = emit<Gluon>(k_.antitop, k_.v);
            forWords<Unroll, 2, Gluon, 0, 2>([&](auto word) {
                pairs_[word] = join<2>(word);
                pairs_[mirrored(word, 0, 2)] = -pairs_[word];
            });
        }
        if constexpr (Gluons > 3) {
            forWords<Unroll, 3, Gluon, 0, 3>([&](auto word) {
                triples_[word] = join<3>(word);
                triples_[mirrored(word, 0, 3)] = triples_[word];
            });
            forWords<Unroll, 2, Gluon>([&](auto word) { antitopPairs_[word] = emitTwo(word); });
        }
    }

    template <unsigned Left>
    BEAMBENCH_FOLDED const auto& topWith(Word order) const {
        if constexpr (Left == 0) {
            return k_.u;
        } else {
            return tops_[part(order, 0, 1)];
        }
    }

    /// The diagrams of one order with Left gluons before the central current, and Right after it.
    template <unsigned Left, unsigned Right>
    BEAMBENCH_FOLDED Complex<Quaternion<T>> term(Word order) {
        const Vector<T>& central = current<Gluons - Left - Right>(part(order, Left, Gluons - Right));
        const Word right = part(order, Gluons - Right, Gluons);
        const Spinor<T> left = slash(central, topWith<Left>(order));
        const Complex<T>& topPole = k_.topPoles[part(order, 0, 1)];
        if constexpr (Right == 2) {
            const Quaternion<T> re = product(left, antitopPairs_[right].re);
            const Quaternion<T> im = product(left, antitopPairs_[right].im);
            if constexpr (Left == 0) {
                return {re, im};
            } else {
                return {(topPole.re * re) + (-topPole.im * im), (topPole.re * im) + (topPole.im * re)};
            }
        } else if constexpr (Right == 1) {
            const Quaternion<T> q = product(left, antitops_[right]);
            const Complex<T> pole =
                Left == 0 ? k_.antitopPoles[1U << right] : topPole * k_.antitopPoles[1U << right];
            return {pole.re * q, pole.im * q};
        } else {
            const Quaternion<T> q = product(left, k_.v);
            return {topPole.re * q, topPole.im * q};
        }
    }

    /// Each term is also used for the order in which its central current is mirrored.
    template <unsigned Left, unsigned Right>
    BEAMBENCH_FOLDED void addTerms(Flows<T, Gluons>& re, Flows<T, Gluons>& im) {
        constexpr unsigned kLength = Gluons - Left - Right;
        forWords<Unroll, Gluons, kLast, Left, Gluons - Right>([&](auto order) {
            const Complex<Quaternion<T>> q = term<Left, Right>(order);
            const unsigned flow = flowOf<Gluons>(order);
            re[flow] = re[flow] + q.re;
            im[flow] = im[flow] + q.im;
            if constexpr (kLength > 1) {
                const unsigned mirror = flowOf<Gluons>(mirrored(order, Left, Gluons - Right));
                re[mirror] = re[mirror] + (kLength % 2 == 1 ? q.re : -q.re);
                im[mirror] = im[mirror] + (kLength % 2 == 1 ? q.im : -q.im);
            }
        });
    }

    BEAMBENCH_FOLDED T square() {
        Flows<T, Gluons> re;
        Flows<T, Gluons> im;
        forWords<Unroll, Gluons, kLast, 0, Gluons>([&](auto order) {
            const Quaternion<T> q = product(k_.u, slash(join<Gluons>(order), k_.v));
            const unsigned mirror = flowOf<Gluons>(mirrored(order, 0, Gluons));
            re[flowOf<Gluons>(order)] = q;
            re[mirror] = Gluons % 2 == 1 ? q : -q;
            im[flowOf<Gluons>(order)] = im[mirror] = Quaternion<T>{};
        });
        addTerms<1, 0>(re, im);
        unrolled<Gluons - 2>([&](auto index) {
            addTerms<0, decltype(index)::value + 1>(re, im);
            addTerms<1, decltype(index)::value + 1>(re, im);
        });
        return sumColours<Gluons>(re) + sumColours<Gluons>(im);
    }

    const Kinematics<T, Gluons>& k_;
    std::array<Vector<T>, Gluons> singles_;
    std::array<Vector<T>, wordsOf(2)> pairs_;
    std::array<Vector<T>, wordsOf(Gluons > 3 ? 3 : 0)> triples_;
    std::array<Spinor<T>, Gluons> tops_;  ///< these and antitops_ lack their denominators
    std::array<Spinor<T>, Gluons> antitops_;
    std::array<Complex<Spinor<T>>, wordsOf(Gluons > 3 ? 2 : 0)> antitopPairs_;
};

template <class T>
struct Square {
    T sum;  ///< |M|^2 is this, times Model::factor, times alpha_s for each gluon
    T condition;
};

template <class Lanes, unsigned Gluons, bool Unroll>
BEAMBENCH_FOLDED Square<typename Lanes::Real> squareOf(
    const std::array<Cartesian<typename Lanes::Wide>, Gluons + 2>& event, const Model& model) {
    using T = typename Lanes::Real;
    Kinematics<T, Gluons> k{};
    setKinematics<Lanes>(k, event, model);
    const T legs = k.top.plus * k.antitop.plus;
    return {legs * Recursion<T, Gluons, Unroll>(k).sum(), k.condition};
}

}  // namespace beambench::amplitude
