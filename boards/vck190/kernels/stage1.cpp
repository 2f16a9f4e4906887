// The core has no scalar float adder or multiplier, so a point is prepared with a particle, or a pair, in each
// lane. No denominator is a difference of large numbers.

#include "boards/vck190/kernels/stages.hpp"
#include "boards/vck190/kernels/vertices.hpp"
#include "drivers/wire/vck190.hpp"

namespace beambench::vck190 {
namespace {

struct Point {
    std::array<std::uint32_t, kPointWords> words{};
    std::uint32_t digest = kFirstDigest;

    /// Reads to the packet's end whatever its length, so that damage stays with one point.
    explicit Point(PacketIn* in) {
        bool last = false;
        readWord(in, last);
        for (unsigned at = 0; !last; ++at) {
            const std::uint32_t word = readWord(in, last);
            digest = vck190::digest(digest, word);
            words[at < kPointWords ? at : kPointWords - 1] = word;
        }
    }

    [[nodiscard]] float number(unsigned word) const { return sameBits<float>(words[word]); }

    /// The spare lanes repeat g3, so that they stay finite.
    [[nodiscard]] Vector component(unsigned index) const {
        const auto of = [&](unsigned particle) { return number(kMomentaWord + (4 * particle) + index); };
        return vectorOf(of(kG1), of(kG2), of(kTop), of(kAntitop), of(kG3), of(kG3), of(kG3), of(kG3));
    }
};

Vector inverses(const Vector& v) {
    return eachLane(v, inverse);
}

Vector roots(const Vector& v) {
    return eachLane(v, root);
}

/// Chooses for each lane: `ahead` for a particle that goes along +z, and `behind` for the others.
Vector bySide(const Vector& forward, const Vector& ahead, const Vector& behind) {
    return addTimes(times(forward, ahead), minus(splat(1), forward), behind);
}

struct Particles {
    explicit Particles(const Point& point)
        : energy(point.component(0)), x(point.component(1)), y(point.component(2)) {
        const float m = point.number(kMassWord);
        mass = vectorOf(0, 0, m, m, 0, 0, 0, 0);
        // On the beam's axis the azimuth is undefined, so a tiny px is added.
        const Vector nudged =
            plus(x, eachLane(addTimes(times(x, x), y, y), [](float t) { return t < 1e-28F ? 1e-12F : 0; }));
        const Vector z = point.component(3);
        const Vector acrossSquared = addTimes(times(nudged, nudged), y, y);
        const Vector across = roots(acrossSquared);
        length = roots(addTimes(acrossSquared, z, z));
        const Vector overLength = inverses(length);
        const Vector overAcross = inverses(across);
        direction = {times(nudged, overLength), times(y, overLength), times(z, overLength)};
        cosPhi = times(nudged, overAcross);
        sinPhi = times(y, overAcross);

        const Vector forward = eachLane(z, [](float value) { return value < 0 ? 0.0F : 1.0F; });
        const Vector along = eachLane(z, [](float value) { return value < 0 ? -value : value; });
        const Vector large = plus(energy, along);
        const Vector small = times(addTimes(acrossSquared, mass, mass), inverses(large));
        lightPlus = bySide(forward, large, small);
        lightMinus = bySide(forward, small, large);

        const Vector halfOverLength = times(overLength, splat(0.5F));
        const Vector wide = roots(times(plus(length, along), halfOverLength));
        const Vector narrow = times(times(across, halfOverLength), inverses(wide));
        cosHalf = bySide(forward, wide, narrow);
        sinHalf = bySide(forward, narrow, wide);
        heavy = roots(plus(energy, length));
        light = times(mass, inverses(heavy));
    }

    /// 2 p.q, with positive energies, for the pairs that two selections make.
    [[nodiscard]] Vector twiceProducts(std::uint32_t first, std::uint32_t second) const {
        const Vector lag = times(light, light);  // E - |p|
        Vector apart = splat(0);
        for (const Vector& n : direction) {
            const Vector step = add(add(splat(0), n, first, 0), n, second, 0xFF);
            apart = addTimes(apart, step, step);
        }
        const Vector parallel = mac(mul(energy, first, lag, second, 0), lag, first, length, second, 0);
        return addTimes(plus(parallel, parallel), mul(length, first, length, second, 0), apart);
    }

    Vector energy;
    Vector x;
    Vector y;
    Vector mass;
    Vector length;
    std::array<Vector, 3> direction;
    Vector lightPlus;
    Vector lightMinus;
    Vector cosPhi;
    Vector sinPhi;
    Vector cosHalf;  ///< of the polar angle
    Vector sinHalf;
    Vector heavy;  ///< sqrt(E + |p|)
    Vector light;  ///< sqrt(E - |p|)
};

/// The polarisation vectors for the helicities -1 and +1 of an incoming gluon.
std::array<Vector, 2> polarisations(const Particles& all, unsigned p) {
    const float c = laneOf(all.cosHalf, p);
    const float s = laneOf(all.sinHalf, p);
    const Vector halves = vectorOf(c, s, 0, 0, 0, 0, 0, 0);
    const Vector phases = times(vectorOf(1, 0, 1, 0, laneOf(all.cosPhi, p), laneOf(all.sinPhi, p),
                                         laneOf(all.cosPhi, p), laneOf(all.sinPhi, p)),
                                splat(1.41421356F));
    // c s, c s, c^2 and s^2
    const Vector sizes = mul(halves, 0x11000000, halves, 0x11001111, 0);
    return {mul(sizes, kInOrder, phases, kInOrder, 0x43), mul(sizes, 0x44660000, phases, kInOrder, 0x4C)};
}

/// The spinors for the helicities -1 and +1 of the top's u-bar, or of the antitop's v.
std::array<Vector, 2> spinors(const Particles& all, unsigned p) {
    const Vector turned = mul(vectorOf(laneOf(all.cosPhi, p), laneOf(all.sinPhi, p), 0, 0, 0, 0, 0, 0), kInOrder,
                              all.sinHalf, only(p), 0);
    // Pauli spinors are made of these: cos(theta / 2), and sin(theta / 2) e^(i phi).
    const Vector parts = vectorOf(laneOf(all.cosHalf, p), 0, laneOf(turned, 0), laneOf(turned, 1), 0, 0, 0, 0);
    const Vector weights = vectorOf(laneOf(all.heavy, p), laneOf(all.light, p), 0, 0, 0, 0, 0, 0);
    constexpr std::uint32_t kUp = 0x32103210;
    constexpr std::uint32_t kDown = 0x10321032;
    constexpr std::uint32_t kHeavyFirst = 0x11110000;
    constexpr std::uint32_t kLightFirst = 0x00001111;
    if (p == kTop) {
        return {mul(parts, kDown, weights, kLightFirst, 0x33), mul(parts, kUp, weights, kHeavyFirst, 0x88)};
    }
    return {mul(parts, kUp, weights, kLightFirst, 0xF0), mul(parts, kDown, weights, kHeavyFirst, 0x1E)};
}

float lowHalf(std::uint32_t word) {
    return static_cast<float>(word & 0xFFFFU);
}

float highHalf(std::uint32_t word) {
    return static_cast<float>(word >> 16);
}

}  // namespace

Stage1::Stage1(PacketIn* in) {
    const Point point(in);
    const Particles all(point);

    // The pairs 12, 13 and 23, and the two tops.
    const Vector pairs = all.twiceProducts(0x22222100, 0x33333441);
    const Vector twoMasses = times(times(all.mass, all.mass), splat(2));
    gluonPoles_ = inverses(add(mul(pairs, kInOrder, splat(1), kInOrder, 0x06), twoMasses, 0x22222000, 0));

    // g1, g2 and g3 with the top, and then with the antitop. A complex division takes one reciprocal.
    const Vector virtuality = mul(all.twiceProducts(0x44410410, 0x33333222), kInOrder, splat(1), kInOrder, 0x1B);
    const Vector massWidth = mul(all.mass, only(kTop), splat(point.number(kWidthWord)), kInOrder, 0);
    const Vector scale = inverses(addTimes(times(virtuality, virtuality), massWidth, massWidth));
    const Vector re = mul(virtuality, kInOrder, scale, kInOrder, 0x07);
    const Vector im = mul(massWidth, kInOrder, scale, kInOrder, 0xF8);

    const Vector coupling = times(splat(point.number(kAlphaSWord)), splat(12.5663706F));
    const float cubed = laneOf(times(times(coupling, coupling), coupling), 0);
    const std::uint32_t tag = point.words[kTagWord];
    for (unsigned p = 0; p < momenta_.size(); ++p) {
        const auto beat = [&](float a, float b, float c, float d) {
            return vectorOf(laneOf(all.lightPlus, p), laneOf(all.lightMinus, p), laneOf(all.x, p),
                            laneOf(all.y, p), a, b, c, d);
        };
        if (p == kTop || p == kAntitop) {
            momenta_[p] = p == kTop ? beat(laneOf(gluonPoles_, 3), 0, lowHalf(tag), highHalf(tag))
                                    : beat(cubed, 0, lowHalf(point.digest), highHalf(point.digest));
            waves_[p] = spinors(all, p);
        } else {
            const unsigned g = p == kG3 ? 2 : p;
            const Vector own = beat(laneOf(re, g), laneOf(im, g), laneOf(re, g + 3), laneOf(im, g + 3));
            const std::array<Vector, 2> both = polarisations(all, p);
            momenta_[p] = mul(own, kInOrder, splat(1), kInOrder, p == kG3 ? 0 : 0x0F);
            waves_[p] = p == kG3 ? std::array<Vector, 2>{both[1], both[0]} : both;
        }
    }
}

LongToken Stage1::make(unsigned helicity) const {
    LongToken token;
    for (unsigned p = 0; p < momenta_.size(); ++p) {
        token.externals[p] = {momenta_[p], waves_[p][helicity >> (kG3 - p) & 1U]};
    }
    for (unsigned current = 0; current < token.currents.size(); ++current) {
        const Wavefunction& a = token.externals[current == kG23 ? kG2 : kG1];
        const Wavefunction& b = token.externals[current == kG12 ? kG2 : kG3];
        token.currents[current] = {plus(a.momentum, b.momentum),
                                   scaled(threeGluonVertex(a, b), gluonPoles_, current)};
    }
    token.flows = {splat(0), splat(0)};
    return token;
}

}  // namespace beambench::vck190

void meStage1(beambench::vck190::PacketIn* in, beambench::vck190::CascadeOut* out) {
    beambench::vck190::runFirst<beambench::vck190::Stage1>(in, out);
}
