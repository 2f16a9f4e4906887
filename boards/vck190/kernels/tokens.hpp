#pragma once

// What goes down the cascade, once for each helicity.

#include <array>

#include "boards/vck190/kernels/tile.hpp"

namespace beambench::vck190 {

constexpr unsigned kHelicities = 32;

/// The indices of the external particles. A helicity's number has a bit for each, with g1's the highest. A set bit
/// is a positive helicity.
constexpr unsigned kG1 = 0;
constexpr unsigned kG2 = 1;
constexpr unsigned kTop = 2;
constexpr unsigned kAntitop = 3;
constexpr unsigned kG3 = 4;

/// The indices of the currents of two gluons.
constexpr unsigned kG12 = 0;
constexpr unsigned kG13 = 1;
constexpr unsigned kG23 = 2;

struct Wavefunction {
    /// The outgoing momentum, as E + z, E - z, x, y. For an external particle, the other four lanes hold the
    /// values below.
    Vector momentum;
    /// A spinor in the chiral representation, or a vector as t + z, t - z, x + i y, x - i y.
    Vector wave;
};

/// An external gluon's spare lanes hold two complex numbers: the propagators of the top and of the antitop that
/// have emitted it.
constexpr std::uint32_t kTopPole = 0x2222;
constexpr std::uint32_t kAntitopPole = 0x3333;
/// This lane is used in the top's momentum.
constexpr unsigned kPairPoleLane = 4;  ///< 1 / (top + antitop)^2
/// In the antitop's momentum, this lane holds g^6.
constexpr unsigned kCouplingLane = 4;
/// This lane and the next hold the two halves of a word as whole numbers, which no rounding or flush to zero can
/// change. The top carries the point's tag there, and the antitop the point's checksum.
constexpr unsigned kWordLane = 6;

/// The amplitudes of the colour flows 123, 132, 213, 231, and then 312 and 321.
using Flows = std::array<Vector, 2>;

struct ShortToken {
    std::array<Wavefunction, 5> externals;
    Flows flows;
};

struct LongToken {
    std::array<Wavefunction, 5> externals;
    std::array<Wavefunction, 3> currents;
    Flows flows;
};

template <class Token>
constexpr unsigned kBeats = sizeof(Token) / sizeof(Vector);
static_assert(kBeats<LongToken> == 18 && kBeats<ShortToken> == 12);

}  // namespace beambench::vck190
