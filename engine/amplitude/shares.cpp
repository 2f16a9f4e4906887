// The recursion gives amplitudes for linear polarisations, and for spins that suit the light cone. Here they are
// turned into amplitudes for helicities.

#include "engine/amplitude/shares.hpp"

#include <memory>
#include <numeric>

#include "engine/amplitude/backends.hpp"
#include "engine/amplitude/recursion.hpp"
#include "engine/amplitude/result.hpp"

namespace beambench::amplitude {
namespace {

using Amplitude = Complex<Quaternion<double>>;

/// The unit quaternion that turns a quark's spin basis from the z axis of its rest frame to its direction of
/// flight. `z` is its momentum along z, in units of its mass. `sign` is 1 for the top and -1 for the antitop.
Quaternion<double> turnToHelicity(const Vector<double>& p, double z, double sign) {
    const double along = (p.x * p.x) + (p.y * p.y) + (z * p.plus);
    const double half = std::atan2(std::hypot(p.x, p.y), along) / 2;
    const double azimuth = std::atan2(p.y, p.x);
    return {std::cos(half), -sign * std::sin(half) * std::cos(azimuth), -sign * std::sin(half) * std::sin(azimuth),
            0};
}

/// Returns the amplitudes for the helicities (-, +), (-, -), (+, +) and (+, -) of the top and the antitop, in
/// place of the four components.
Amplitude forHelicitiesOfTops(const Amplitude& a, const Quaternion<double>& top,
                              const Quaternion<double>& antitop) {
    const auto turned = [&](const Quaternion<double>& q) {
        return addProduct({}, addProduct({}, q, top), antitop);
    };
    const Quaternion<double> re = turned(a.re);
    const Quaternion<double> im = turned(a.im);
    return {{re.w - im.k, re.i - im.j, re.i + im.j, re.w + im.k},
            {im.w + re.k, im.i + re.j, im.i - re.j, im.w - re.k}};
}

/// Replaces the amplitudes for a gluon's two linear polarisations by those for the helicities - and +. `hand` is 1
/// if the helicity + has the polarisation first + i second, and -1 if it has first - i second.
void turnToHelicities(Amplitude& first, Amplitude& second, double hand) {
    const Amplitude turned = Complex<double>{0, hand} * second;
    second = first + turned;
    first = first + -turned;
}

void normalise(std::vector<double>& shares) {
    const double sum = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) {
        share = std::max(share, 0.0) / sum;
    }
}

template <unsigned Gluons>
std::vector<double> squareFlows(const std::vector<Flows<double, Gluons>>& choices) {
    const auto spelling = [](unsigned flow) {
        const Word& word = planOf(Gluons).words.at(countShorterWords(Gluons, Gluons) + flow);
        std::array<unsigned, Gluons> gluons{};
        for (unsigned i = 0; i < Gluons; ++i) {
            gluons.at(i) = word.part(i, i + 1);
        }
        return gluons;
    };
    std::array<unsigned, countWords(Gluons, Gluons)> sorted{};
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::sort(sorted, {}, spelling);
    std::vector<double> squares;
    for (const unsigned flow : sorted) {
        Quaternion<double> sums{};
        for (const Flows<double, Gluons>& flows : choices) {
            sums = addEachProduct(addEachProduct(sums, flows[flow].re, flows[flow].re), flows[flow].im,
                                  flows[flow].im);
        }
        squares.push_back(total(sums));
    }
    return squares;
}

template <unsigned Gluons>
Shares sharesWith(const Model& model, std::span<const Momentum> event) {
    const LoopedWalk<Alone> walk(planOf(Gluons));
    Kinematics<double, Gluons> k{};
    setKinematics<OneLane<double>>(k, cartesian<Gluons + 2>(event), model);
    if (!(k.condition < kConditionOfPole)) {
        return {};
    }
    const auto tables = std::make_unique<Tables<double, Gluons, LoopedWalk<Alone>>>();
    Recursion<double, Gluons, LoopedWalk<Alone>> recursion(walk, k, *tables);
    std::vector<Flows<double, Gluons>> choices(1U << Gluons);
    for (unsigned step = 0; step < choices.size(); ++step) {
        const unsigned choice = recursion.takeStep(step);
        choices[choice] = tables->flows;
    }
    Shares shares{std::vector<double>(4U << Gluons), squareFlows<Gluons>(choices)};

    for (unsigned gluon = 0; gluon < Gluons; ++gluon) {
        const double hand =
            gluon < 2 ? std::copysign(1.0, event[gluon].z) : -std::copysign(1.0, event[gluon + 2].z);
        const unsigned bit = 1U << (Gluons - 1 - gluon);
        for (unsigned choice = 0; choice < choices.size(); ++choice) {
            for (std::size_t flow = 0; (choice & bit) == 0 && flow < choices[choice].size(); ++flow) {
                turnToHelicities(choices[choice][flow], choices[choice | bit][flow], hand);
            }
        }
    }
    const Quaternion<double> top = turnToHelicity(k.top.momentum, event[2].z * model.inverseMass, 1);
    const Quaternion<double> antitop = turnToHelicity(k.antitop.momentum, event[3].z * model.inverseMass, -1);
    constexpr unsigned kOutgoing = 1U << (Gluons - 2);
    for (unsigned choice = 0; choice < choices.size(); ++choice) {
        for (Amplitude& flow : choices[choice]) {
            flow = forHelicitiesOfTops(flow, top, antitop);
        }
        const auto [w, i, j, last] = sumColours<Gluons, double>(walk, choices[choice]);
        unsigned combination = (choice / kOutgoing * 4 * kOutgoing) + (choice % kOutgoing);
        for (const double square : {w, i, j, last}) {
            shares.helicities[combination] = square;
            combination += kOutgoing;
        }
    }
    normalise(shares.helicities);
    normalise(shares.colourFlows);
    return shares;
}

}  // namespace

Shares sharesOf(const Config& config, std::span<const Momentum> event) {
    if (!isPhysical(event, config.topMass)) {
        return {};
    }
    return std::array{sharesWith<2>, sharesWith<3>, sharesWith<4>, sharesWith<5>}.at(
        static_cast<std::size_t>(config.process))(modelOf(config), event);
}

std::size_t pick(std::span<const double> shares, double random) {
    std::size_t picked = 0;
    double below = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) {
        picked = shares[i] > 0 && below <= std::max(random, 0.0) ? i : picked;
        below += shares[i];
    }
    return picked;
}

}  // namespace beambench::amplitude
