#pragma once

// tile.hpp on the emulator. A kernel runs through at once, and leaves a record of its transfers and of the work
// between them, which the emulator then takes through the FIFOs in time.

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

namespace beambench::vck190 {

using Vector = std::array<float, 8>;

/// How the tile rounds. AMD documents neither choice for this core.
struct Arithmetic {
    bool fused = false;  ///< a multiply-add rounds once
    bool flushesSubnormals = true;
};

struct Transfer {
    std::uint32_t vectorOps;  ///< since the kernel began
    bool isWrite;
};

/// The tile that this thread is emulating.
struct Core {
    Arithmetic arithmetic;
    std::uint32_t vectorOps = 0;
    std::vector<Transfer> transfers;
};
[[nodiscard]] Core& core();

/// Thrown through a kernel that reads what nobody has written.
struct Starved {};

/// A word of an AXI stream, with the names that Vitis HLS gives its parts.
struct StreamWord {
    std::uint32_t data = 0;
    bool last = false;
    unsigned keep = 0;
    unsigned strb = 0;
};

using CascadeIn = std::deque<Vector>;
using CascadeOut = CascadeIn;
using PacketIn = std::deque<StreamWord>;
struct PacketOut {
    std::uint32_t header = 0;
    std::vector<StreamWord> words;
};

inline Vector vectorOf(float a, float b, float c, float d, float e, float f, float g, float h) {
    return {a, b, c, d, e, f, g, h};
}

inline float laneOf(const Vector& v, unsigned lane) {
    return v[lane];
}

Vector mul(const Vector& x, std::uint32_t xs, const Vector& z, std::uint32_t zs, std::uint32_t negated);
Vector mac(const Vector& sum, const Vector& x, std::uint32_t xs, const Vector& z, std::uint32_t zs,
           std::uint32_t negated);
Vector add(const Vector& sum, const Vector& x, std::uint32_t xs, std::uint32_t negated);
float inverse(float value);
float root(float value);

Vector readBeat(CascadeIn* in);
void writeBeat(CascadeOut* out, const Vector& beat);
std::uint32_t readWord(PacketIn* in, bool& last);
void beginPacket(PacketOut* out);
void writeWord(PacketOut* out, std::uint32_t word, bool last);

}  // namespace beambench::vck190
