#pragma once

// The packets between the host, the data movers and the AI Engines, and the pipelines' places on the array. Vitis
// compiles this too, so it keeps to C++14 and needs no library.

#include <cstdint>

namespace beambench {
namespace vck190 {

constexpr unsigned kGroups = 10;  ///< each has a mover each way, a splitter and a merger
constexpr unsigned kRows = 8;     ///< the pipelines in a group
constexpr unsigned kStages = 5;
constexpr unsigned kPipelines = kGroups * kRows;
constexpr unsigned kColumns = kGroups * kStages;

/// The movers' clock, in MHz. It is the base platform's default, since link.cfg names no other.
constexpr double kMoverMhz = 312.5;

/// The column of a stage's tile. Stages are numbered from 0. The cascade runs east in even rows, and west in odd
/// ones.
constexpr unsigned columnOf(unsigned group, unsigned row, unsigned stage) {
    return (group * kStages) + (row % 2 == 0 ? stage : kStages - 1 - stage);
}

/// The words of a point after its header: a tag, three floats, and E, px, py, pz of g1, g2, t, t~ and g3.
constexpr unsigned kTagWord = 0;
constexpr unsigned kAlphaSWord = 1;
constexpr unsigned kMassWord = 2;
constexpr unsigned kWidthWord = 3;
constexpr unsigned kMomentaWord = 4;
constexpr unsigned kPointWords = 24;
/// A reply is a header, the point's tag, |M|^2, and a checksum called the seal.
constexpr unsigned kReplyWords = 4;

/// The points that the bring-up sends through one simulated pipeline.
constexpr int kSimulatedPoints = 4;

/// The source column and row in the header of a packet that comes from outside the array.
constexpr std::uint32_t kOutsideColumn = 127;
constexpr std::uint32_t kOutsideRow = 31;
constexpr unsigned kIdBits = 5;

constexpr bool hasOddParity(std::uint32_t word) {
    for (unsigned shift = 16; shift > 0; shift /= 2) {
        word ^= word >> shift;
    }
    return (word & 1U) != 0;
}

/// A packet header of type 0, in AMD's form (UG1079): the id in bits 4:0, the source's row in 20:16 and its column
/// in 27:21. Bit 31 makes the parity odd, and all other bits are 0.
constexpr std::uint32_t headerOf(std::uint32_t id, std::uint32_t column = kOutsideColumn,
                                 std::uint32_t row = kOutsideRow) {
    const std::uint32_t word = id | (row << 16) | (column << 21);
    return hasOddParity(word) ? word : word | (1U << 31);
}

constexpr std::uint32_t idOf(std::uint32_t header) {
    return header % (1U << kIdBits);
}

/// A group's ids travel as one number, with row 0 in the lowest bits.
constexpr std::uint32_t idOfRow(std::uint64_t ids, unsigned row) {
    return idOf(static_cast<std::uint32_t>(ids >> (kIdBits * row)));
}

/// Adds a word to a checksum. A change of any one word changes the sum.
constexpr std::uint32_t digest(std::uint32_t sum, std::uint32_t word) {
    return (((sum << 13) | (sum >> 19)) ^ word) * 0x9E3779B1U;
}
constexpr std::uint32_t kFirstDigest = 0x74746721;

/// A checksum of a result and of the point as its pipeline received it, so that damage in either direction shows.
constexpr std::uint32_t sealOf(std::uint32_t pointDigest, std::uint32_t value) {
    return digest(pointDigest, value);
}

}  // namespace vck190
}  // namespace beambench
