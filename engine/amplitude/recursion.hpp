#pragma once

// The sum over polarisations and colours that the cpu and cuda backends share, for any number of gluons.
//
// Real linear polarisations keep every gluon current real, and Berends-Giele recursion builds each current once
// for all the diagrams that hold it. Only the currents of basic words are built: the others are sums of those. A
// current is renewed only when the polarisation of one of its gluons changes.
//
// An amplitude is cut at the current that holds its middle gluon:
//
//     (the top, with up to two gluons)  (that central current)  (the antitop, with up to two gluons)
//
// Complex propagators multiply each such term as late as they can, so most of the work is on real numbers.

#include "engine/amplitude/colour_sum.hpp"
#include "engine/amplitude/kinematics.hpp"

namespace beambench::amplitude {

enum class Side : std::uint8_t { Top, Antitop };

/// The most gluons that a side has outside the central current.
constexpr unsigned mostEmitted(unsigned gluons, Side side) {
    return side == Side::Top ? gluons / 2 : (gluons - 1) / 2;
}

/// A quark after it has emitted the gluons of a word.
template <class T, unsigned Gluons, Side Which>
struct Lines {
    static constexpr unsigned kMost = mostEmitted(Gluons, Which);

    std::array<Spinor<T>, Gluons> singles;  ///< these lack their denominators
    std::array<Complex<Spinor<T>>, kMost == 2 ? countWords(Gluons, 2) : 0> pairs;
};

/// All terms with two gluons on the top's side have a common factor: that top. The sum of their other factors is a
/// tail. Each side is kept in three parts, so that their complex product takes three real ones, and not four.
template <class T, unsigned Gluons, bool Used>
struct Tails {
    struct Tail {
        Spinor<T> re;
        Spinor<T> imMinusRe;
        Spinor<T> imPlusRe;
    };

    std::array<Tail, Used ? countWords(Gluons, Gluons - 2) : 0> ofWords;
    std::array<Spinor<T>, Used ? countWords(Gluons, 2) : 0> topSums;  ///< re + im of Lines::pairs
};

/// What the recursion keeps for one choice of polarisations.
template <class T, unsigned Gluons, class Walk>
struct Tables {
    /// Workers that share an event have too little memory for tails.
    static constexpr bool kHasTails = mostEmitted(Gluons, Side::Top) == 2 && !Walk::kShared;

    std::array<Vector<T>, countShorterWords(Gluons, Gluons)> currents;  ///< in the order of Plan::words
    /// For each basic flow, the diagrams in which one current holds all the gluons.
    std::array<Quaternion<T>, countWords(Gluons - 1, Gluons - 1)> wholes;
    Lines<T, Gluons, Side::Top> tops;
    Lines<T, Gluons, Side::Antitop> antitops;
    Tails<T, Gluons, kHasTails> tails;
    Flows<T, Gluons> flows;
};

template <class T, unsigned Gluons, class Walk>
class Recursion {
public:
    BEAMBENCH_FOLDED Recursion(const Walk& walk, const Kinematics<T, Gluons>& kinematics,
                               Tables<T, Gluons, Walk>& tables)
        : walk_(walk), k_(kinematics), t_(tables) {}

    /// This worker's share of the sum over all polarisations, spins and colours.
    template <unsigned Gluon = 0>
    BEAMBENCH_FOLDED T sum() {
        T squares{};
        if constexpr (!Walk::kUnrolled) {
            for (unsigned step = 0, steps = hidden(1U << Gluons); step < steps; ++step) {
                takeStep(step);
                squares += total(sumColours<Gluons, T>(walk_, t_.flows));
            }
        } else if constexpr (Gluon < Gluons) {
            Vector<T> polarisation = k_.polarisations[Gluon][0];
            for (unsigned turns = hidden(2); turns > 0; --turns) {
                renew(Constant<Gluon>{}, [&](unsigned) { return polarisation; });
                squares += sum<Gluon + 1>();
                polarisation = k_.polarisations[Gluon][1];
            }
        } else {
            assemble();
            squares = total(sumColours<Gluons, T>(walk_, t_.flows));
        }
        return squares;
    }

    /// Computes the flows for the next choice of polarisations, and returns that choice. Its highest bit is the
    /// first gluon's. The steps must come in their order, from 0. They follow a Gray code, so each changes only
    /// one gluon.
    BEAMBENCH_FOLDED unsigned takeStep(unsigned step) {
        const unsigned choice = step ^ (step >> 1);
        Change change{Gluons - 1, step == 0};
        while (change.gluon > 0 && (step >> (Gluons - 1 - change.gluon) & 1U) == 0) {
            --change.gluon;
        }
        renew(change,
              [&](unsigned gluon) { return k_.polarisations[gluon][choice >> (Gluons - 1 - gluon) & 1U]; });
        assemble();
        return choice;
    }

private:
    using Amplitude = Complex<Quaternion<T>>;
    static constexpr unsigned kLeft = mostEmitted(Gluons, Side::Top);
    static constexpr unsigned kRight = mostEmitted(Gluons, Side::Antitop);
    static constexpr bool kHasTails = Tables<T, Gluons, Walk>::kHasTails;
    static constexpr unsigned kFlows = countWords(Gluons, Gluons);
    static constexpr unsigned kFirstFlow = countShorterWords(Gluons, Gluons);

    struct Change {
        unsigned gluon;
        bool isFirst;  ///< then `gluon` is 0, and all the others are new too
    };

    /// Calls work(number, word) for the words that contain a changed gluon. An unrolled walk gives a constant
    /// gluon. It takes only the words whose highest gluon that is, and reaches the others in its inner loops.
    template <unsigned Length, Kind Which, class Changed, class Work>
    BEAMBENCH_FOLDED void forChanged(Changed changed, const Work& work) const {
        constexpr unsigned kFirst = countShorterWords(Gluons, Length);
        if constexpr (Walk::kUnrolled) {
            walk_.template each<&Plan::words, kFirst + firstWord(Gluons, Length, Which, Changed::value),
                                kFirst + firstWord(Gluons, Length, Which, Changed::value + 1)>(
                [&](unsigned index, const Word& word) { work(index - kFirst, word); });
        } else {
            const unsigned set = changed.isFirst ? ~0U : 1U << changed.gluon;
            walk_.template each<&Plan::words>(kFirst + firstWord(Gluons, Length, Which, changed.gluon),
                                              kFirst + firstWord(Gluons, Length, Which, Gluons),
                                              [&](unsigned index, const Word& word) {
                                                  if ((word.set(0, Length) & set) != 0) {
                                                      work(index - kFirst, word);
                                                  }
                                              });
        }
    }

    template <unsigned Length>
    [[nodiscard]] BEAMBENCH_FOLDED Vector<T>& current(unsigned number) const {
        constexpr unsigned kFirst = countShorterWords(Gluons, Length);
        return t_.currents[kFirst + number];
    }

    /// The current of a word's gluons at the positions [From, To).
    template <unsigned From, unsigned To>
    [[nodiscard]] BEAMBENCH_FOLDED const Vector<T>& currentOf(const Word& word) const {
        return current<To - From>(word.part(From, To));
    }

    /// Builds a word's current from those of its parts, with the vertices of three and of four gluons.
    template <unsigned Length>
    [[nodiscard]] BEAMBENCH_FOLDED Vector<T> join(const Word& word) const {
        Vector<T> sum{};
        unrolled<Length - 1>([&](auto index) {
            constexpr unsigned kCut = decltype(index)::value + 1;
            const Vector<T>& a = currentOf<0, kCut>(word);
            const Vector<T>& b = currentOf<kCut, Length>(word);
            const Vector<T>& ka = k_.momenta[word.set(0, kCut)];
            const Vector<T>& kb = k_.momenta[word.set(kCut, Length)];
            sum = sum + (twiceDot(a, b) * (ka + -kb)) + ((2 * twiceDot(a, kb)) * b);
            T timesA = 2 * twiceDot(b, ka);
            unrolled<Length - kCut - 1>([&](auto inner) {
                constexpr unsigned kSecondCut = kCut + decltype(inner)::value + 1;
                const Vector<T>& c = currentOf<kCut, kSecondCut>(word);
                const Vector<T>& d = currentOf<kSecondCut, Length>(word);
                sum = sum + ((2 * twiceDot(a, d)) * c) + (-twiceDot(a, c) * d);
                timesA += twiceDot(c, d);
            });
            sum = sum + (-timesA * a);
        });
        return k_.gluonPoles[word.set(0, Length)] * sum;
    }

    /// What belongs to any word, from what belongs to the basic words of its length.
    template <unsigned Length, class Value>
    [[nodiscard]] BEAMBENCH_FOLDED Value derive(const Word& word, const Value* basic) const {
        Value sum = basic[word.sources[0]];
        walk_.template repeat<mostSources(Length) - 1>(
            word.sourceCount - 1U, [&](unsigned i) { sum = sum + basic[word.sources[i + 1]]; });
        return spread<T>(word.negated ? -1 : 1) * sum;
    }

    template <Side Which>
    [[nodiscard]] BEAMBENCH_FOLDED auto& lines() const {
        if constexpr (Which == Side::Top) {
            return t_.tops;
        } else {
            return t_.antitops;
        }
    }

    template <Side Which>
    [[nodiscard]] BEAMBENCH_FOLDED const Quark<T, Gluons>& quark() const {
        return Which == Side::Top ? k_.top : k_.antitop;
    }

    /// The numerator of a quark after it emits one gluon. The terms that would cancel are removed with the Dirac
    /// equation.
    template <Side Which>
    BEAMBENCH_FOLDED void emitOne(unsigned gluon, const Vector<T>& polarisation) const {
        const Leg<T>& leg = quark<Which>().leg;
        const T eikonal = twiceDot(quark<Which>().momentum, polarisation);
        Spinor<T> s = slash(k_.momenta[1U << gluon], slash(polarisation, leg));
        s.up.w += eikonal;
        s.down = {s.down.w + (eikonal * leg.w), s.down.i + (eikonal * leg.i), s.down.j + (eikonal * leg.j),
                  s.down.k};
        lines<Which>().singles[gluon] = s;
    }

    /// A quark after two gluons, with its propagators.
    template <Side Which>
    BEAMBENCH_FOLDED void emitTwo(unsigned number, const Word& word) const {
        if constexpr (mostEmitted(Gluons, Which) == 2) {
            constexpr unsigned kInner = Which == Side::Top ? 0 : 1;
            const Quark<T, Gluons>& own = quark<Which>();
            const unsigned inner = word.part(kInner, kInner + 1);
            const Vector<T> momentum = own.momentum + k_.momenta[word.set(0, 2)];
            const auto propagate = [&](const Spinor<T>& s) {
                return addSlash(Which == Side::Top ? s : -s, momentum, s);
            };
            const Spinor<T> apart =
                propagate(slash(currentOf<1 - kInner, 2 - kInner>(word), lines<Which>().singles[inner]));
            const Spinor<T> joined = propagate(slash(current<2>(number), own.leg));
            const Complex<T>& pole = own.poles[word.set(0, 2)];
            const Complex<T> both = pole * own.poles[1U << inner];
            lines<Which>().pairs[number] = {(both.re * apart) + (pole.re * joined),
                                            (both.im * apart) + (pole.im * joined)};
        }
    }

    BEAMBENCH_FOLDED void setTail(unsigned number, const Word& word) const {
        constexpr unsigned kLength = Gluons - 2;
        const Complex<T>& pole = k_.antitop.poles[word.set(kLength - 1, kLength)];
        const Spinor<T> afterOne =
            slash(currentOf<0, kLength - 1>(word), lineOf<Side::Antitop, kLength - 1, 1>(word));
        Complex<Spinor<T>> sum{slash(current<kLength>(number), k_.antitop.leg) + (pole.re * afterOne),
                               pole.im * afterOne};
        if constexpr (kRight == 2) {
            const Complex<Spinor<T>>& afterTwo = lineOf<Side::Antitop, kLength - 2, 2>(word);
            const Vector<T>& first = currentOf<0, kLength - 2>(word);
            sum = {addSlash(sum.re, first, afterTwo.re), addSlash(sum.im, first, afterTwo.im)};
        }
        t_.tails.ofWords[number] = {sum.re, sum.im + -sum.re, sum.im + sum.re};
    }

    /// Computes again the currents and quark lines that depend on a gluon's polarisation.
    template <class Changed, class Polarisation>
    BEAMBENCH_FOLDED void renew(Changed changed, const Polarisation& polarisationOf) const {
        forChanged<1, Kind::Basic>(changed, [&](unsigned gluon, const Word&) {
            const Vector<T> polarisation = polarisationOf(gluon);
            current<1>(gluon) = polarisation;
            emitOne<Side::Top>(gluon, polarisation);
            if constexpr (kRight > 0) {
                emitOne<Side::Antitop>(gluon, polarisation);
            }
        });
        walk_.meet();
        unrolled<Gluons - 2>([&](auto index) {
            constexpr unsigned kLength = decltype(index)::value + 2;
            forChanged<kLength, Kind::Basic>(changed, [&](unsigned number, const Word& word) {
                current<kLength>(number) = join<kLength>(word);
            });
            walk_.meet();
            forChanged<kLength, Kind::Other>(changed, [&](unsigned number, const Word& word) {
                current<kLength>(number) = derive<kLength>(word, &current<kLength>(0));
            });
            walk_.meet();
        });
        if constexpr (kLeft == 2) {
            const auto emit = [&](unsigned number, const Word& word) {
                emitTwo<Side::Top>(number, word);
                emitTwo<Side::Antitop>(number, word);
                if constexpr (kHasTails) {
                    t_.tails.topSums[number] = t_.tops.pairs[number].re + t_.tops.pairs[number].im;
                }
            };
            forChanged<2, Kind::Basic>(changed, emit);
            forChanged<2, Kind::Other>(changed, emit);
        }
        if constexpr (kHasTails) {
            const auto add = [&](unsigned number, const Word& word) { setTail(number, word); };
            forChanged<Gluons - 2, Kind::Basic>(changed, add);
            forChanged<Gluons - 2, Kind::Other>(changed, add);
        }
    }

    /// A quark after the Count gluons of a word that start at the position From.
    template <Side Which, unsigned From, unsigned Count>
    [[nodiscard]] BEAMBENCH_FOLDED const auto& lineOf(const Word& flow) const {
        if constexpr (Count == 0) {
            return quark<Which>().leg;
        } else if constexpr (Count == 1) {
            return lines<Which>().singles[flow.part(From, From + 1)];
        } else {
            return lines<Which>().pairs[flow.part(From, From + 2)];
        }
    }

    /// The diagrams of a flow with Left gluons before the central current, and Right after it.
    template <unsigned Left, unsigned Right>
    [[nodiscard]] BEAMBENCH_FOLDED Amplitude term(const Word& flow) const {
        const Vector<T>& central = currentOf<Left, Gluons - Right>(flow);
        const auto& top = lineOf<Side::Top, 0, Left>(flow);
        const auto& antitop = lineOf<Side::Antitop, Gluons - Right, Right>(flow);
        const auto q = [&] {
            // Either side may be slashed. A complex one would cost twice as much.
            if constexpr (Left == 2) {
                return product(top, slash(central, antitop));
            } else {
                return product(slash(central, top), antitop);
            }
        }();
        const Complex<T>& topPole = k_.top.poles[flow.set(0, 1)];
        const Complex<T>& antitopPole = k_.antitop.poles[flow.set(Gluons - 1, Gluons)];
        if constexpr (Left == 1 && Right == 1) {
            return (topPole * antitopPole) * q;
        } else if constexpr (Left == 1 || Right == 1) {
            return (Left == 1 ? topPole : antitopPole) * q;
        } else {
            return q;
        }
    }

    /// The term whose central current is one gluon. With tails, this includes all other terms with Left = 2.
    [[nodiscard]] BEAMBENCH_FOLDED Amplitude outerTerm(const Word& flow) const {
        if constexpr (kHasTails) {
            const Complex<Spinor<T>>& top = t_.tops.pairs[flow.part(0, 2)];
            const auto& tail = t_.tails.ofWords[flow.part(2, Gluons)];
            const Quaternion<T> common = product(t_.tails.topSums[flow.part(0, 2)], tail.re);
            return {addProduct(common, -top.im, tail.imPlusRe), addProduct(common, top.re, tail.imMinusRe)};
        } else {
            return term<kLeft, kRight>(flow);
        }
    }

    /// Calls work(left, right) with the constants of the terms besides the outer one and the wholes.
    template <class Work>
    BEAMBENCH_FOLDED static void forInnerTerms(const Work& work) {
        unrolled<kHasTails ? (kLeft * (kRight + 1)) - 1 : ((kLeft + 1) * (kRight + 1)) - 2>([&](auto index) {
            constexpr unsigned kTerm = decltype(index)::value + 1;
            work(Constant<kTerm / (kRight + 1)>{}, Constant<kTerm % (kRight + 1)>{});
        });
    }

    /// Adds a term to all flows. It serves two flows at once, since a mirrored current differs only by a sign.
    template <unsigned Left, unsigned Right>
    BEAMBENCH_FOLDED void addToTwins() const {
        constexpr unsigned kFirst = firstTwins(Left, Right);
        walk_.template each<&Plan::twins, kFirst, kFirst + (kFlows / 2)>([&](auto, const Twins& twins) {
            const Amplitude q = term<Left, Right>(twins.word);
            t_.flows[twins.flow] = t_.flows[twins.flow] + q;
            t_.flows[twins.mirror] = t_.flows[twins.mirror] + ((Gluons - Left - Right) % 2 == 1 ? q : -q);
        });
    }

    /// Computes the flows from the currents and the quark lines.
    BEAMBENCH_FOLDED void assemble() const {
        walk_.template each<&Plan::words, kFirstFlow, kFirstFlow + (kFlows / Gluons)>(
            [&](unsigned index, const Word& flow) {
                t_.wholes[index - kFirstFlow] = product(k_.top.leg, slash(join<Gluons>(flow), k_.antitop.leg));
            });
        walk_.meet();
        walk_.template each<&Plan::words, kFirstFlow, kFirstFlow + kFlows>([&](unsigned index, const Word& flow) {
            Amplitude sum = outerTerm(flow);
            sum.re = sum.re + derive<Gluons>(flow, t_.wholes.data());
            // Workers that share an event would have to wait for each other before they add to each other's flows.
            if constexpr (Walk::kShared) {
                forInnerTerms([&](auto left, auto right) {
                    sum = sum + term<decltype(left)::value, decltype(right)::value>(flow);
                });
            }
            t_.flows[index - kFirstFlow] = sum;
        });
        if constexpr (!Walk::kShared) {
            forInnerTerms(
                [&](auto left, auto right) { addToTwins<decltype(left)::value, decltype(right)::value>(); });
        }
        walk_.meet();
    }

    Walk walk_;
    const Kinematics<T, Gluons>& k_;
    Tables<T, Gluons, Walk>& t_;
};

template <class T>
struct Square {
    T sum;  ///< |M|^2 is this, times Model::factor, times alpha_s for each gluon
    T condition;
};

/// `sum` is what the recursion gave, added up over its workers.
template <class T, unsigned Gluons>
BEAMBENCH_FOLDED Square<T> squareFrom(const T& sum, const Kinematics<T, Gluons>& k) {
    return {k.top.momentum.plus * k.antitop.momentum.plus * sum, k.condition};
}

/// Evaluates an event, or one in each SIMD lane, with a walk that is not shared.
template <class Lanes, unsigned Gluons, class Walk>
BEAMBENCH_FOLDED Square<typename Lanes::Real> squareOf(
    const Walk& walk, const std::array<Cartesian<typename Lanes::Wide>, Gluons + 2>& event, const Model& model) {
    using T = typename Lanes::Real;
    Kinematics<T, Gluons> k;
    Tables<T, Gluons, Walk> tables;
    setKinematics<Lanes>(k, event, model);
    return squareFrom(Recursion<T, Gluons, Walk>(walk, k, tables).sum(), k);
}

}  // namespace beambench::amplitude
